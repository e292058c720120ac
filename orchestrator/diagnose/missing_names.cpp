#include "diagnose/missing_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace matrix {
namespace {

/// The dotted name in the quotes that follow `lead`; empty if the line has none.
std::string quoted_after(std::string_view line, std::string_view lead) {
  const std::size_t at = std::min(line.find(fmt::format("{}'", lead)), line.find(fmt::format("{}\"", lead)));
  if (at == std::string_view::npos) return {};
  line.remove_prefix(at + lead.size() + 1);
  const std::string_view name = line.substr(0, line.find_first_of("'\""));
  return std::ranges::all_of(name, [](char letter) { return is_alnum_or(letter, "_."); }) ? std::string(name)
                                                                                          : "";
}

/// The "path:line" of a frame, as Python, IPython or Jupyter print one; empty for any other line.
std::string frame_in(const std::string& line) {
  if (contains(line, "/importlib/")) return {};
  if (const std::size_t file = line.find("File \"");
      file != std::string::npos && contains(line, ".py\", line "))
    return fmt::format("{}:{}", line.substr(file + 6, line.find('"', file + 6) - file - 6),
                       number_after(line, "\", line "));
  const std::string text = trim(line);
  if (const std::size_t end = text.find(".py:"); text.starts_with("File ") && end != std::string::npos)
    return fmt::format("{}.py:{}", text.substr(5, end - 5), number_after(text, ".py:"));
  return {};
}

std::optional<ImportFault> fault_in(std::string_view line) {
  if (contains(line, "partially initialized")) return std::nullopt;
  if (const std::string module = quoted_after(line, "No module named "); contains(module, "."))
    return ImportFault{.kind = ImportFault::Kind::missing_module, .name = module};
  for (const auto& [module, name] :
       {std::pair(quoted_after(line, "module "), quoted_after(line, " has no attribute ")),
        std::pair(quoted_after(line, " from "), quoted_after(line, "cannot import name "))}) {
    if (!module.empty() && !name.empty()) return ImportFault{.name = fmt::format("{}.{}", module, name)};
  }
  return std::nullopt;
}

}  // namespace

std::optional<ImportFault> missing_name_in(std::string_view text) {
  std::optional<ImportFault> last;
  Strings frames;
  std::string file;
  if (!contains_any(text, {"No module named", "has no attribute", "cannot import name"})) return last;
  for (const std::string& line : lines(text)) {
    if (contains(line, "Traceback (most recent call last)")) frames.clear();
    // Older IPythons, and Colab, give a frame's file on one line and mark its line with an arrow below.
    if (const std::size_t end = line.find(".py in ");
        end != std::string::npos && contains(line.substr(0, end), "-packages")) {
      file = trim(line.substr(0, end + 3));
    } else if (trim(line).starts_with('-') && contains(line, "-> ") && !file.empty()) {
      frames.push_back(fmt::format("{}:{}", std::exchange(file, {}), number_after(line, "-> ")));
    } else if (std::string frame = frame_in(line); !frame.empty()) {
      frames.push_back(std::move(frame));
    } else if (std::optional<ImportFault> fault = fault_in(line);
               fault && (!last || last->name != fault->name)) {
      fault->reach = ImportFault::Reach::certain;
      fault->chain = frames;
      last = std::move(fault);
    }
  }
  return last;
}

}  // namespace matrix
