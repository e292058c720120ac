// Any bytes are a Python module whose import can be followed, or one that is listed as not followed.

#include "imports/follow.hpp"
#include "input.hpp"
#include "system/parser/python_parser.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace matrix;
  const std::shared_ptr<const imports::Syntax> syntax = parse_python(std::string(as_text(data, size)));
  const auto files = [&](const Strings& paths) {
    return std::make_shared<const imports::PythonFiles>(paths, [&](const std::string&) { return syntax; });
  };
  const imports::ImportSet set{.packages = {{.name = "app",
                                             .version = "1",
                                             .files = files({"app/__init__.py", "app/a.py"}),
                                             .followed = true,
                                             .is_users_code = size % 2 == 0},
                                            {.name = "torch",
                                             .version = "2.8.0",
                                             .files = files({"torch/__init__.py"}),
                                             .own_version = "2.8.0"}},
                               .platform = {.python = "3.12"},
                               .complete = true};
  follow_code(set, set.packages.front());
  return 0;
}
