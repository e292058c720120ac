#include "fixes/install.hpp"

#include "packages/url.hpp"
#include "text/secrets.hpp"

namespace matrix {
namespace {

using Program = Installer::Program;

Strings opening_words(const Installer& installer, const std::string& verb) {
  const std::string& python = installer.python;
  const std::string usual = installer.program == Program::conda ? "conda" : "uv";
  const std::string& program = installer.executable.empty() ? usual : installer.executable;
  if (installer.program == Program::conda)
    return python.empty() ? Strings{program, verb} : Strings{program, verb, "-y", "-p", python};
  if (installer.program == Program::pip)
    return python.empty() ? Strings{"pip", verb} : Strings{python, "-m", "pip", verb};
  return python.empty() ? Strings{program, "pip", verb} : Strings{program, "pip", verb, "--python", python};
}

Strings pip_options(const Install& install) {
  Strings words;
  if (install.upgrade) words.emplace_back("-U");
  if (install.reinstall) words.emplace_back("--force-reinstall");
  if (install.no_deps) words.emplace_back("--no-deps");
  if (install.builds_in_place) words.emplace_back("--no-build-isolation");
  if (!install.no_binary.empty()) append(words, {"--no-binary", install.no_binary});
  return words;
}

Strings index_options(const IndexOptions& from, Program program) {
  Strings words;
  const auto add_index = [&](const char* option, const std::string& url) {
    append(words, {option, (url.starts_with('/') ? Url::of_path(url) : Url(url)).anonymous()});
  };
  if (from.no_index) words.emplace_back("--no-index");
  if (!from.index.empty()) add_index("--index-url", from.index);
  for (const std::string& url : from.extra_indexes) add_index("--extra-index-url", url);
  for (const std::string& link : from.find_links) append(words, {"--find-links", Url(link).anonymous()});
  // pip looks at every index, and uv by itself only at the first that has the name.
  if (program == Program::uv && !from.extra_indexes.empty())
    append(words, {"--index-strategy", "unsafe-best-match"});
  return words;
}

}  // namespace

std::string Installer::command(const Install& install) const {
  Strings words = opening_words(*this, "install");
  if (program == Program::conda) {
    for (const std::string& channel :
         install.from.channels.empty() ? Strings{"conda-forge"} : install.from.channels)
      append(words, {"-c", Url(channel).anonymous()});
  } else {
    append(words, pip_options(install));
  }
  for (const std::string& requirement : install.requirements) words.push_back(mask_urls(requirement));
  if (program != Program::conda) append(words, index_options(install.from, program));
  Strings parts = install.variables;
  parts.push_back(shell_command(words));
  return join(parts, " ");
}

std::string Installer::command_for_all(const std::vector<Install>& installs) const {
  Strings commands;
  for (const Install& install : installs) commands.push_back(command(install));
  return join(commands, " && ");
}

std::string Installer::remove_command(const std::string& package) const {
  Strings words = opening_words(*this, "uninstall");
  if (program != Program::uv) words.emplace_back("-y");
  words.push_back(package);
  return shell_command(words);
}

}  // namespace matrix
