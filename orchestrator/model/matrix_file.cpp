#include "model/matrix_file.hpp"

namespace matrix {

bool CellPattern::covers(const std::string& extension, const std::string& torch,
                         const std::string& python) const {
  const auto fits = [](const Strings& patterns, const std::string& name) {
    return patterns.empty() || matches_any(patterns, name);
  };
  return fits(extensions, extension) && fits(torches, torch) && fits(pythons, python);
}

StringMap placeholders(const std::string& variant, const std::string& python, const std::string& cuda) {
  StringMap values{{"variant", variant}, {"python", python}, {"cuda", cuda}};
  if (cuda.empty() && (matches("cu[0-9][0-9]", variant) || matches("cu[0-9][0-9][0-9]", variant))) {
    values["cuda"] = variant.substr(2, variant.size() - 3) + "." + variant.back();
  }
  return values;
}

StringMap cell_variables(const Row& row, const Column& column) {
  return overlaid(column.settings.env, overlaid(row.recipe->env, row.settings.env));
}

Settings expand(Settings settings, const StringMap& values) {
  settings.requirements = expand(settings.requirements, values);
  settings.env = expand(settings.env, values);
  settings.toolchain = expand(settings.toolchain, values);
  settings.sources.index = expand(settings.sources.index, values);
  settings.sources.find_links = expand(settings.sources.find_links, values);
  settings.sources.channels = expand(settings.sources.channels, values);
  return settings;
}

Toolchain expand(Toolchain toolchain, const StringMap& values) {
  toolchain.cc = expand(toolchain.cc, values);
  toolchain.cxx = expand(toolchain.cxx, values);
  toolchain.python = expand(toolchain.python, values);
  for (Strings* list :
       {&toolchain.cflags, &toolchain.cxxflags, &toolchain.ldflags, &toolchain.conda, &toolchain.channels})
    *list = expand(*list, values);
  for (Strings& group : toolchain.wrapper) group = expand(group, values);
  toolchain.env = expand(toolchain.env, values);
  return toolchain;
}

}  // namespace matrix
