#include "analysis/search/install_line.hpp"

namespace matrix {

Installer installer_on_path(const Toolbox& tools) {
  const std::string path = lookup(tools.own, "PATH");
  const std::string active = lookup(tools.own, "VIRTUAL_ENV");
  const bool has_pip = !find_program("pip", active.empty() ? path : active + "/bin").empty();
  return {!has_pip && !find_program("uv", path).empty() ? Installer::Program::uv : Installer::Program::pip};
}

Installer installer_of(const fs::path& python, const PythonFacts& facts) {
  std::error_code ignored;
  return {fs::exists(fs::path(facts.site_packages) / "pip", ignored) ? Installer::Program::pip
                                                                     : Installer::Program::uv,
          python};
}

IndexOptions options_of(const Indexes& indexes) {
  return {indexes.default_url, indexes.urls, indexes.find_links, indexes.no_index};
}

}  // namespace matrix
