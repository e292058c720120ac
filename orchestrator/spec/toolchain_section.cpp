#include "spec/toolchain_section.hpp"

#include "spec/values.hpp"

namespace matrix {
namespace {

/// Makes a program's path absolute. A bare name, or a path that starts with a placeholder, stays as it is.
std::string read_program(const Node& node, const fs::path& base) {
  const std::string& name = node.text();
  return contains(name, "/") && !name.starts_with('{') ? read_path(node, base) : name;
}

std::vector<Strings> read_wrapper(const Node& node, const fs::path& base) {
  if (!node.is_list() || node.items().empty()) {
    node.fail("'wrapper' is a list of the words that go before each command, such as [nice, -n, 5]");
  }
  const Node& first = *node.items().front();
  if (first.is_list() || trim(first.text()).empty() || contains(first.text(), "{path}"))
    first.fail("a wrapper starts with the name of a program");
  std::vector<Strings> groups;
  for (const Node* item : node.items()) groups.push_back(item->texts());
  groups.front() = {read_program(first, base)};
  return groups;
}

}  // namespace

Toolchain read_toolchain(const Node& node, const fs::path& base) {
  node.allow_keys({"cc", "cxx", "cflags", "cxxflags", "ldflags", "env", "conda", "channels", "wrapper",
                   "python", "cuda"});
  if (contains(node.key(), "/")) node.fail("a toolchain's name has no '/'");
  Toolchain toolchain{.name = node.key(),
                      .cflags = read_words(node, "cflags"),
                      .cxxflags = read_words(node, "cxxflags"),
                      .ldflags = read_words(node, "ldflags"),
                      .env = read_env(node),
                      .conda = read_arguments(node, "conda"),
                      .channels = read_settings(node, base).sources.channels};
  if (const Node* cc = node.find("cc")) toolchain.cc = read_program(*cc, base);
  if (const Node* cxx = node.find("cxx")) toolchain.cxx = read_program(*cxx, base);
  if (const Node* wrapper = node.find("wrapper")) toolchain.wrapper = read_wrapper(*wrapper, base);
  if (const Node* cuda = node.find("cuda")) toolchain.cuda = cuda->flag();
  if (const Node* python = node.find("python")) {
    toolchain.python = python->text();
    if (toolchain.wrapper.empty()) python->fail("'python' only goes with 'wrapper'");
    if (!toolchain.python.starts_with('/'))
      python->fail("'python' is the interpreter's absolute path inside the wrapper");
  }
  if (const Node* channels = node.find("channels"); channels != nullptr && toolchain.conda.empty())
    channels->fail("'channels' only goes with 'conda'");
  return toolchain;
}

}  // namespace matrix
