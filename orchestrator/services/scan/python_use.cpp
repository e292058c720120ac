#include "services/scan/python_use.hpp"

#include <algorithm>

namespace matrix {

bool imports_torch_at_top(std::string_view source) {
  for (std::size_t at = 0; (at = source.find(" torch", at)) != std::string_view::npos; ++at) {
    const std::string_view before = source.substr(0, at);
    const std::string_view start = before.substr(before.rfind('\n') + 1);
    const std::string_view after = source.substr(at + 6);
    const bool is_import =
        start == "from" || start == "import" || (start.starts_with("import ") && start.ends_with(','));
    if (is_import && (after.empty() || !is_alnum_or(after.front(), "_"))) return true;
  }
  return false;
}

bool uses_torch_from_python(const PythonOutline& package,
                            const std::function<std::string(const std::string& path)>& read) {
  constexpr std::uint64_t small_package = 400'000;
  constexpr std::uint64_t large_package = 8'000'000;
  if (std::ranges::count(package.metadata.requirements, "torch", &Requirement::name) > 0) return true;
  if (package.bytes > (contains_any(package.description, {"torch", "Torch"}) ? large_package : small_package))
    return false;
  return std::ranges::any_of(package.sources, [&](const std::string& path) {
    return !contains_any('/' + path, {"/test", "/example", "/benchmark"}) && imports_torch_at_top(read(path));
  });
}

}  // namespace matrix
