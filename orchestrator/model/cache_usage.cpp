#include "model/cache_usage.hpp"

#include <charconv>
#include <cmath>

#include "text/text.hpp"

namespace matrix {

std::optional<std::uint64_t> parse_size(const std::string& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  std::string unit = lower(trim(end));
  // A bare 20 is more likely meant as gigabytes than as bytes, and guessing wrong would empty the cache.
  if (error != std::errc() || (unit.empty() && number != 0)) return std::nullopt;
  if (unit.ends_with('b')) unit.pop_back();
  const std::size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(unit[0]) + 1;
  if (!unit.empty() && (power == 0 || (unit.size() > 1 && unit.substr(1) != "i"))) return std::nullopt;
  const double bytes = number * std::pow(unit.ends_with('i') ? 1024 : 1000, power);
  return bytes >= 0 && bytes < 1e18 ? std::optional(static_cast<std::uint64_t>(bytes)) : std::nullopt;
}

}  // namespace matrix
