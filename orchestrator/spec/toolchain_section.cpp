#include "spec/toolchain_section.hpp"

#include "spec/values.hpp"

namespace matrix {

Toolchain read_toolchain(const Node& node, const fs::path& base) {
  node.allow_keys({"cc", "cxx", "cflags", "cxxflags", "ldflags", "env"});
  const auto program = [&](const char* key) {
    const std::string name = node.text_of(key);
    return contains(name, "/") && !name.starts_with('{') ? read_path(node.at(key), base) : name;
  };
  if (contains(node.key(), "/")) node.fail("a toolchain's name has no '/'");
  return {node.key(),
          program("cc"),
          program("cxx"),
          read_words(node, "cflags"),
          read_words(node, "cxxflags"),
          read_words(node, "ldflags"),
          read_env(node)};
}

}  // namespace matrix
