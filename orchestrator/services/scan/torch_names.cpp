#include "services/scan/torch_names.hpp"

#include <stdexcept>
#include <thread>

#include "engine/workers.hpp"
#include "text/embedded.hpp"

namespace matrix {

const EmbeddedFiles& scan_scripts();

namespace {

using imports::ModuleNames;
using imports::NamesByModule;

/// Adds the folders that are packages without having a file of their own.
void add_parents(NamesByModule& names) {
  for (const auto& [module, ignored] : NamesByModule(names)) {
    for (std::size_t dot = module.find('.'); dot != std::string::npos; dot = module.find('.', dot + 1))
      names.try_emplace(module.substr(0, dot));
  }
}

/// What an import showed takes the place of what the source leaves open. The source adds what other builds,
/// Pythons and systems may have.
void add_imported(NamesByModule& names, std::string_view imported) {
  NamesByModule seen;
  for (const std::string& line : lines(imported))
    seen[line.substr(0, line.find(' '))].add(line.substr(line.find(' ') + 1));
  for (auto& [module, found] : seen) {
    ModuleNames& known = names[module];
    for (const auto& [name, ignored] : known.names) found.names.try_emplace(name);
    known = std::move(found);
  }
}

}  // namespace

std::string import_torch_names(const Toolbox& tools, const fs::path& python, const std::string& site) {
  constexpr const char* script = "matrix_torch_names.py";
  const Entry scratch = tools.cache.scratch();
  write_file(scratch.path / script, scan_scripts().at(script));
  const Outcome outcome =
      tools.runner.run({.words = {python, script, "names"},
                        .env = overlaid(tools.scrubbed, {{"PYTHONPATH", site},
                                                         {"PYTHONDONTWRITEBYTECODE", "1"},
                                                         {"PYTHONNOUSERSITE", "1"},
                                                         {"TORCH_DEVICE_BACKEND_AUTOLOAD", "0"}}),
                        .folder = scratch.path});
  if (!outcome.ok()) throw std::invalid_argument(last_lines(trim(outcome.tail), 1));
  return read_file(scratch.path / "names");
}

NamesByModule torch_names(const imports::PythonFiles& files, std::string_view imported) {
  NamesByModule names;
  std::multimap<std::string, std::string> assigned;
  std::mutex mutex;
  for_each_index(
      files.paths().size(), static_cast<int>(std::thread::hardware_concurrency()), [&](std::size_t place) {
        const std::string& path = files.paths()[place];
        const std::string module = imports::PythonFiles::module_of(path);
        const std::optional<imports::ModuleFile> file = files.find(module);
        if (module.empty() || !file || file->path != path || contains(path, "/lib/")) return;
        // The trees of all of torch's files would take a gigabyte, so none is kept.
        const auto syntax = path.ends_with(".py") ? files.parse(path) : nullptr;
        ModuleNames found =
            syntax ? ModuleNames::of_source(*syntax, module, imports::PythonFiles::package_of(path))
                   : ModuleNames{.open = true, .compiled = true};
        const std::scoped_lock lock(mutex);
        names[module] = std::move(found);
        if (!syntax) return;
        for (const std::string& name : syntax->effects.assigned)
          assigned.emplace(name.substr(0, name.find('.')), name.substr(name.find('.') + 1));
      });
  add_parents(names);
  add_imported(names, imported);
  // One module may set a name in another, at its import or later.
  for (auto& [module, known] : names) {
    const auto [first, last] = assigned.equal_range(module.substr(module.rfind('.') + 1));
    for (auto one = first; one != last; ++one) {
      if (one->second != "*") known.names.try_emplace(one->second);
    }
  }
  return names;
}

}  // namespace matrix
