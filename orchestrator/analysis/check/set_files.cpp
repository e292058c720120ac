#include "analysis/check/set_files.hpp"

#include <fmt/format.h>

#include "services/host/machine.hpp"
#include "services/project_files/set_forms.hpp"
#include "services/trees/stored_environment.hpp"
#include "system/files/text_file.hpp"

namespace matrix {
namespace {

std::string text_of_set_file(const std::string& file) {
  const fs::path path = file == "-" ? "/dev/stdin" : file;
  try {
    return read_text_file(path, set_file_limit);
  } catch (const BadInput& fault) {
    std::error_code ignored;
    const std::string start = fs::is_regular_file(path, ignored) ? read_file(path, 65536) : "";
    if (!contains(decode_text(start), std::string_view("\0", 1))) throw;
    throw unknown_form(file, "it is no tar archive, and neither UTF-8, nor UTF-16 with a byte order mark");
  }
}

void read_installed(const std::string& argument, const CheckRequest& request, const std::string& cache,
                    const Listener& listener, SetFiles& files) {
  MachineSpec& stated = files.machine;
  const std::string cpu = stated.platform.empty() ? detect_machine().cpu : stated.platform.cpu;
  files.installed = read_stored_environment(argument, {request.python, cpu}, Toolbox(cache).cache, listener);
  if (!files.installed) {
    std::error_code ignored;
    const bool is_project = fs::exists(fs::path(argument) / "pyproject.toml", ignored);
    throw unknown_form(argument, is_project ? "it is a project; name its pyproject.toml or its lock"
                                            : "it holds no Python environment");
  }
  const MachineSpec& own = files.installed->machine;
  if (files.installed->is_system && !stated.glibc.empty() && stated.glibc != own.glibc)
    throw BadInput(fmt::format("{} has a glibc of its own, so --glibc does not apply", argument));
  if (files.installed->is_system && !stated.glibcxx.empty())
    throw BadInput(fmt::format("{} has a libstdc++ of its own, so --glibcxx does not apply", argument));
  if (!stated.platform.empty() && !own.platform.empty() && stated.platform != own.platform)
    throw BadInput(fmt::format("{} is for {}, and the machine is {}", argument, own.platform.text(),
                               stated.platform.text()));
  stated = with_defaults(stated, own);
}

}  // namespace

SetFiles read_set_files(const CheckRequest& request, const MachineSpec& stated, const std::string& cache,
                        const Listener& listener) {
  SetFiles files{.name = join(request.set_files, ", "), .machine = stated};
  files.requirements.take(own_pip_settings());
  for (const std::string& file : request.set_files) {
    if (is_stored_environment(file)) {
      if (request.set_files.size() + request.extensions.size() > 1)
        throw BadInput(file + " is a whole set; name nothing beside it");
      read_installed(file, request, cache, listener, files);
      continue;
    }
    const std::string text = text_of_set_file(file);
    SetFormPointer form = read_set_form(text, file, own_environment(), files.requirements);
    if (!form) continue;
    if (files.form) throw BadInput(file + " is a whole set; name nothing beside it");
    files.machine = with_defaults(stated, form->machine());
    files.form = std::move(form);
    for (const std::string& line : lines(text)) {
      if (contains(line, "://") && contains_any(line, {"@", "$", "/t/", "?"}))
        files.addresses.push_back(line);
    }
  }
  for (const std::string& argument : request.extensions) files.requirements.add(argument, "the command line");
  append(files.addresses, files.requirements.addresses());
  return files;
}

MachineSpec with_defaults(MachineSpec stated, const MachineSpec& defaults) {
  const auto fill = [&](auto& field, const auto& value, const std::string& name) {
    if (!field.empty() || value.empty()) return;
    field = value;
    if (contains(defaults.detected, name)) stated.detected.push_back(name);
  };
  // This host's own platform need not be said.
  if (!contains(defaults.detected, "platform") || defaults.platform != detect_machine().platform())
    fill(stated.platform, defaults.platform, "platform");
  if (stated.platform.system == System::gnu_linux) {
    fill(stated.glibc, defaults.glibc, "glibc");
    fill(stated.glibcxx, defaults.glibcxx, "glibcxx");
  }
  // A listing's driver was that of its own GPUs.
  if (stated.gpus.empty()) fill(stated.driver, defaults.driver, "driver");
  fill(stated.gpus, defaults.gpus, "gpu");
  return stated;
}

}  // namespace matrix
