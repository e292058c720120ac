#include <fmt/format.h>

#include "packages/wheel_name.hpp"
#include "reports/printable.hpp"
#include "reports/torches.hpp"

namespace matrix {
namespace {

std::string pythons_of(const Strings& wheels) {
  Strings pythons;
  for (const std::string& file : wheels) {
    const std::optional<WheelName> name = WheelName::parse(file);
    const std::string python = name ? name->tag.only_python() : "";
    append_once(pythons, python.empty() ? "any" : python);
  }
  return join(pythons, " ");
}

std::string table_of(const std::vector<TorchSummary>& records) {
  std::size_t width = 5;
  for (const TorchSummary& record : records) width = std::max(width, record.version.size());
  const auto line = [&](const auto&... texts) {
    return trim(fmt::format("{1:<{0}}  {2:<7}  {3:<10}  {4:<4}  {5:<9}  {6:<19}  {7}", width, texts...)) +
           "\n";
  };
  std::string text = line("torch", "cpu", "released", "CUDA", "C++11 ABI", "Pythons", "");
  for (const TorchSummary& record : records) {
    Strings wheels;
    for (const KnownWheel& wheel : record.wheels) wheels.push_back(wheel.file);
    text += line(record.version, record.cpu, record.released, record.cuda, record.string_abi,
                 pythons_of(wheels), record.source);
  }
  return text;
}

std::string describe(const TorchDetails& details) {
  const TorchSummary& summary = details.summary;
  std::string text = table_of({summary}) + "\n";
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, std::string>>{
           {"commit", summary.commit},
           {"pybind11", summary.pybind11},
           {"GPU code", join(summary.device_code, " ")},
           {"shims", std::to_string(details.shims.size())},
           {"layouts", counted(details.layouts.size(), "type") + "; --json lists them"},
           {"Python", details.python_modules == 0
                          ? "no names are recorded"
                          : fmt::format("{} in {}", counted(details.python_names, "name"),
                                        counted(details.python_modules, "module"))},
           {"requires", join(summary.requirements, "\n            ")}}) {
    if (!value.empty()) text += fmt::format("  {:<10}{}\n", name, value);
  }
  text += "\n";
  for (const KnownLibrary& library : details.libraries) {
    if (!library.read) continue;
    text += fmt::format("  {:<44}{:>7} exports", library.path, library.exports);
    text += library.wheels.size() == summary.wheels.size()
                ? "\n"
                : fmt::format(", for Python {}\n", pythons_of(library.wheels));
  }
  return text;
}

}  // namespace

std::string torches_report(const TorchListing& listing) {
  if (listing.records.empty()) return "No records.\n";
  Strings parts;
  for (const TorchDetails& details : listing.details) parts.push_back(describe(details));
  return printable(parts.empty() ? table_of(listing.records) : join(parts, "\n"));
}

}  // namespace matrix
