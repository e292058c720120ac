#include "services/build/ccache.hpp"

#include "system/cache/hash.hpp"

namespace matrix {

bool Ccache::serves(const Compiler& compiler) const {
  // Inside a wrapper the host's ccache need not run. A script that stands for a compiler may take flags from
  // anywhere, and ccache would not see them change.
  return !program_.empty() && compiler.shell.wrapper.empty() && is_elf(compiler.cc) && is_elf(compiler.cxx);
}

StringMap Ccache::variables(const Compiler& compiler, const fs::path& scratch,
                            const fs::path& programs) const {
  // ccache splits this setting at spaces.
  const bool has_plain_path = !contains_any(scratch.string(), {" ", "\t", "\n", "$"});
  const fs::path script = (has_plain_path ? scratch : programs) / "matrix-preprocess";
  write_file(script, build_scripts().at("preprocess.sh"));
  fs::permissions(script, fs::perms::owner_exec, fs::perm_options::add);
  return {{"CCACHE_PREFIX_CPP", has_plain_path ? script : script.filename()},
          // The compiler's date, which ccache goes by, differs between machines that have the same one.
          {"CCACHE_COMPILERCHECK", lookup(tools_.installer, "CCACHE_COMPILERCHECK",
                                          "string:" + sha256(compiler.identity + compiler.nvcc_version))},
          // The direct and depend modes know only the headers that an earlier compile found. They miss a new
          // header that hides one of those, so every file is preprocessed.
          {"CCACHE_NODIRECT", "1"}};
}

Strings Ccache::storage(const StringMap& env) const {
  if (program_.empty()) return {};
  const Outcome settings = tools_.runner.run(
      {.words = {program_, "--show-config"}, .env = overlaid(tools_.installer, env), .capture = true});
  Strings folders;
  // Each line reads "(origin) name = value".
  for (const std::string& line : lines(settings.captured)) {
    if (!contains(line, " = ")) continue;
    const std::string value = line.substr(line.find(" = ") + 3);
    if (contains_any(line, {") cache_dir = /", ") temporary_dir = /"})) folders.push_back(value);
    if (!contains_any(line, {") remote_storage = ", ") secondary_storage = "})) continue;
    for (const std::string& place : split(value, ' ')) {
      if (place.starts_with("file:/")) folders.push_back(split(place, '|').front().substr(place.find('/')));
    }
  }
  return folders;
}

}  // namespace matrix
