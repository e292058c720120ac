#include "services/scan/torch_recorder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "abi/library_names.hpp"
#include "engine/workers.hpp"
#include "services/scan/files.hpp"
#include "services/scan/headers.hpp"
#include "services/scan/open_wheel.hpp"
#include "services/scan/python_folders.hpp"
#include "services/scan/torch_names.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

constexpr int wheels_at_once = 2;

/// What a torch was compiled for. Its libraries also hold single kernels for other GPUs, so their targets
/// stand in only where its Python library has no list.
Strings targets_of(const PackageFacts& wheel) {
  Strings all;
  for (const auto& [path, file] : wheel.files) {
    Strings targets = file.library.object.device_code.targets();
    if (file_name(path) == "libtorch_python.so" && !targets.empty()) return targets;
    if (is_torch_library(file_name(path))) append(all, targets);
  }
  return all;
}

/// All of the summary but what only the index knows.
void summarize(TorchRecord& record) {
  const PackageFacts& first = record.wheels.front();
  const BinaryTraits& core = first.files.at("torch/lib/libc10.so").library.traits;
  TorchSummary& summary = record.summary;
  summary.version = first.metadata.version;
  summary.cpu = replace_all(core.machine, "-", "_");
  summary.commit = first.commit;
  summary.cuda = first.cuda;
  summary.compiler = core.compiler;
  summary.string_abi = core.abi == CxxAbi::old_string ? "0" : core.abi == CxxAbi::new_string ? "1" : "";
  for (const PackageFacts& wheel : record.wheels) {
    if (wheel.commit != first.commit || wheel.cuda != first.cuda)
      throw BadBinary(fmt::format("the wheels of torch {} are of different builds; add them one by one",
                                  summary.version));
    // A requirement may give the address of a file, or of an index with its password.
    for (const Requirement& one : wheel.metadata.requirements)
      append_once(summary.requirements, one.url.empty() ? one.text : one.name);
    for (const std::string& target : targets_of(wheel)) append_once(summary.device_code, target);
    for (const auto& [path, file] : wheel.files) {
      if (file_name(path) == "libtorch_python.so") summary.pybind11 = file.library.traits.pybind11;
    }
  }
  std::ranges::sort(summary.device_code, version_less);
}

}  // namespace

TorchRecorder::TorchRecorder(const Toolbox& tools, Listener listener, bool require_layouts, Installer install)
    : tools_(tools),
      listener_(std::move(listener)),
      require_layouts_(require_layouts),
      install_(std::move(install)),
      reader_(tools.cache, tools.network, listener_) {}

TorchRecord TorchRecorder::of_wheels(const Packages& wheels, const TorchDb& known) const {
  TorchRecord record{.wheels = std::vector<PackageFacts>(wheels.size())};
  // The first wheel is also read for its headers. If it has a hash to check, it is downloaded only once.
  std::optional<OpenWheel> downloaded;
  if (!wheels.front().sha256.empty() && !wheels.front().url.is_local())
    downloaded.emplace(wheels.front(), tools_.cache, tools_.network, listener_, OpenWheel::Download::whole);
  const Package& first = downloaded ? downloaded->source() : wheels.front();
  for_each_index(wheels.size(), wheels_at_once, [&](std::size_t place) {
    record.wheels[place] = reader_.whole_torch(place == 0 ? first : wheels[place]);
    std::erase_if(record.wheels[place].files,
                  [](const auto& file) { return !file.second.unreadable.empty(); });
  });
  summarize(record);
  std::string& released = record.summary.released;
  for (const Package& wheel : wheels) {
    record.summary.wheels.push_back({wheel.url.file(), reader_.identity_of(wheel)});
    if (released.empty() || (!wheel.uploaded.empty() && wheel.uploaded < released)) released = wheel.uploaded;
  }
  const Entry scratch = tools_.cache.scratch();
  add_headers(record, [&] {
    unpack_headers(first, scratch.path);
    return scratch.path / "torch/include";
  });
  add_names(
      record, known, [&] { return reader_.outline(first, true).python.files; },
      [&] { return import_torch_names(tools_, install_(first, scratch.path / "env"), {}); });
  return record;
}

TorchRecord TorchRecorder::of_folder(const fs::path& path, const TorchDb& known) const {
  const TorchFacts torch = scan_torch(path).torch;
  if (torch.version.empty()) throw BadBinary(torch.folder + " has no version.py to say which torch it is");
  PackageFacts facts{.metadata = {"torch", torch.version}, .cuda = torch.cuda, .commit = torch.commit};
  std::string hashes;
  for (const std::string& library : shared_libraries_in(torch.folder + "/lib")) {
    PackageFacts::File& file = facts.files["torch" + library.substr(torch.folder.size())];
    file.library.unread = true;
    if (!is_torch_library(file_name(library))) continue;
    file = {.library = read_library(library, library)};
    hashes += tools_.cache.file_hash(library);
  }
  TorchRecord record{.summary = {.wheels = {{"", sha256(hashes)}}}, .wheels = {std::move(facts)}};
  summarize(record);
  add_headers(record, [&] { return fs::path(torch.folder) / "include"; });
  const fs::path site = fs::path(torch.folder).parent_path();
  const auto files = [&] {
    Strings paths;
    for (const char* top : {"torch", "torchgen", "functorch"}) append(paths, module_paths(site / top));
    return python_files_in(site, std::move(paths));
  };
  add_names(record, known, files, [&] {
    const fs::path python = site.parent_path().parent_path().parent_path() / "bin/python";
    if (!fs::exists(python)) throw std::invalid_argument(torch.folder + " lies in no environment");
    return import_torch_names(tools_, python, site);
  });
  return record;
}

TorchRecord TorchRecorder::headers_of_wheel(TorchSummary summary, const Package& wheel) const {
  summary.wheels = {{wheel.url.file(), reader_.identity_of(wheel)}};
  TorchRecord record{.summary = std::move(summary)};
  const Entry scratch = tools_.cache.scratch();
  add_headers(record, [&] {
    unpack_headers(wheel, scratch.path);
    return scratch.path / "torch/include";
  });
  return record;
}

TorchRecord TorchRecorder::headers_of_folder(TorchSummary summary, const fs::path& folder) const {
  const fs::path include = folder / "include";
  std::string hashes = summary.cpu;
  for (const std::string& name : fs::exists(include) ? list_files(include) : Strings())
    hashes += name + sha256(read_file(include / name));
  summary.wheels = {{"", sha256(hashes)}};
  TorchRecord record{.summary = std::move(summary)};
  add_headers(record, [&] { return fs::path(include); });
  return record;
}

void TorchRecorder::add_names(TorchRecord& record, const TorchDb& known,
                              const std::function<std::shared_ptr<const imports::PythonFiles>()>& files,
                              const std::function<std::string()>& import) const {
  const TorchSummary& summary = record.summary;
  // A record of the user's own may be deleted, so another one relies on it only within a chain.
  const std::optional<RecordedNames> other = known.names_for(summary);
  if (other && other->find("torch")->imported && (other->summary->source.empty() || require_layouts_)) return;
  listener_(Event::note(fmt::format("importing torch {} for its Python names", summary.version)));
  std::string imported;
  try {
    imported = import();
  } catch (const std::invalid_argument& error) {
    listener_(
        Event::note(fmt::format("warning: the record will lack the names that torch defines in C, since it "
                                "cannot be imported here: {}",
                                error.what())));
  }
  record.python = torch_names(*files(), imported);
}

void TorchRecorder::unpack_headers(const Package& wheel, const fs::path& folder) const {
  constexpr std::size_t header_limit = 20'000'000;
  OpenWheel open(wheel, tools_.cache, tools_.network, listener_);
  std::vector<const Archive::Member*> headers;
  std::uint64_t bytes = 0;
  for (const Archive::Member& member : open.archive().members()) {
    if (!is_inside(member.name, "torch/include")) continue;
    headers.push_back(&member);
    bytes += member.packed + member.name.size() + 100;
  }
  open.read_ahead(bytes);
  for (const Archive::Member* member : headers)
    write_file(folder / member->name, open.archive().read(*member, header_limit));
  open.report();
}

void TorchRecorder::add_headers(TorchRecord& record, const std::function<fs::path()>& fetch) const {
  const TorchSummary& summary = record.summary;
  const auto key = [&](const char* what) { return Key("notes", 1).add(what, summary.wheels.front().sha256); };
  std::optional<std::string> landmarks = tools_.cache.read_note(key("landmarks"));
  std::optional<std::string> layouts = tools_.cache.read_note(key("layouts"));
  if (!landmarks || !layouts) {
    const fs::path include = fetch();
    if (!fs::exists(include))
      return listener_(
          Event::note(fmt::format("note: torch {} has no headers, and so no layouts", summary.version)));
    tools_.cache.write_note(key("landmarks"), landmarks.emplace(join(find_landmarks(include), "\n")));
    listener_(
        Event::note(fmt::format("compiling the headers of torch {} for {}", summary.version, summary.cpu)));
    try {
      layouts = join(compile_layouts(tools_, include, summary.version, summary.cpu), "\n");
      tools_.cache.write_note(key("layouts"), *layouts);
    } catch (const InfrastructureError& trouble) {
      if (require_layouts_) throw;
      listener_(Event::note(
          fmt::format("warning: torch {} will have no layouts: {}", summary.version, trouble.what())));
    }
  }
  record.landmarks = SymbolSet(lines(*landmarks));
  record.layouts = SymbolSet(lines(layouts.value_or("")));
}

}  // namespace matrix
