#include "analysis/check/arguments.hpp"

#include <cctype>

namespace matrix {

bool is_url(const std::string& argument) { return starts_with_any(argument, {"http://", "https://"}); }

bool is_path(const std::string& argument) {
  if (contains(argument, "://")) return false;
  return fs::exists(argument) || contains(argument, "/") ||
         matches_any({"*.whl", "*.so", "*.so.*"}, argument);
}

std::string torch_requirement(const std::string& argument) {
  if (argument.empty()) throw BadInput("'' is neither a path nor a requirement");
  const auto first = static_cast<unsigned char>(argument.front());
  if (std::isalpha(first) != 0) return argument;
  return (std::isdigit(first) != 0 ? "torch==" : "torch") + argument;
}

Package wheel_at(const CheckServices& services, const std::string& argument) {
  if (!is_url(argument)) return {.url = Url::of_path(fs::absolute(argument).string())};
  Package wheel{.url = Url(argument)};
  services.resolver.stamp(wheel, {});
  wheel.url = services.resolver.authorize(wheel.url, {});
  return wheel;
}

}  // namespace matrix
