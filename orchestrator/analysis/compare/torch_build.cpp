#include "analysis/compare/torch_build.hpp"

#include "abi/built_for.hpp"
#include "abi/library_names.hpp"
#include "abi/set_source.hpp"
#include "packages/version.hpp"
#include "services/scan/files.hpp"
#include "services/scan/python_folders.hpp"
#include "services/scan/torch_names.hpp"
#include "services/scan/torch_recorder.hpp"

namespace matrix {

TorchBuild::TorchBuild(const CheckServices& services, const CheckInput& input)
    : services_(services), input_(input), disk_(services.analyzer.disk()) {
  try {
    if (input.wheel) wheel_ = services.analyzer.wheels().torch(*input.wheel, services.analyzer.torches());
    set_ = input.wheel ? WheelReader::set_of(wheel_) : scan_torch(input.path);
    SetSource source(set_, disk_);
    for (const std::string& path : set_.torch.libraries) {
      const Library* library = source.open(path);
      if (library == nullptr || !is_torch_library(file_name(path))) continue;
      const FoundLibrary& found = libraries_.emplace_back(FoundLibrary{path, file_name(path), library});
      (contains_any(found.name, {"cuda", "hip", "xpu", "rocm", "_nv", "gpu"}) ? gpu_ : cpu_)
          .push_back(&found);
      if (summary_.cpu.empty()) summary_.cpu = replace_all(library->traits.machine, "-", "_");
    }
  } catch (const BadBinary& error) {
    if (!input.wheel || input.wheel->url.is_local()) throw BadInput(error.what());
    throw InfrastructureError(State::error, error.what());
  }
  summary_.version = set_.torch.version;
  summary_.commit = set_.torch.commit;
  summary_.cuda = set_.torch.cuda;
}

bool TorchBuild::has_sources_of(const TorchBuild& other) const {
  return is_build_of(summary_, other.facts());
}

void TorchBuild::read_layouts() {
  const TorchDb& database = services_.analyzer.torches();
  const TorchRelease* recorded = find_release(database.releases(summary_.cpu), facts());
  if (recorded != nullptr) {
    release_ = recorded;
    return;
  }
  const TorchRecorder recorder(services_.tools, services_.listener, false, {});
  const TorchRecord record = input_.wheel ? recorder.headers_of_wheel(summary_, *input_.wheel)
                                          : recorder.headers_of_folder(summary_, facts().folder);
  compiled_.layouts = record.layouts;
  compiled_.landmarks = record.landmarks;
  services_.analyzer.add_layouts(compiled_);
}

imports::Distribution TorchBuild::read_python(Strings& modules) const {
  imports::Distribution torch{.name = "torch", .version = facts().version, .own_version = facts().version};
  if (const std::optional<RecordedNames> names = services_.analyzer.torches().names_for(summary_)) {
    modules = names->names->modules();
    torch.recorded = [recorded = *names](std::string_view module) { return recorded.find(module); };
    torch.same_build = names->summary->version == summary_.version && names->summary->cpu == summary_.cpu &&
                       is_build_of(*names->summary, facts()) && names->summary->cuda == summary_.cuda;
    return torch;
  }
  std::shared_ptr<const imports::PythonFiles> files = wheel_.python.files;
  if (const fs::path folder = facts().folder; !input_.wheel && fs::exists(folder / "__init__.py"))
    files = python_files_in(folder.parent_path(), module_paths(folder));
  if (!files) return torch;
  const auto names = std::make_shared<const imports::NamesByModule>(torch_names(*files, {}));
  for (const auto& [module, ignored] : *names) modules.push_back(module);
  torch.recorded = [names](std::string_view module) {
    const auto found = names->find(module);
    return found == names->end() ? nullptr : &found->second;
  };
  return torch;
}

}  // namespace matrix
