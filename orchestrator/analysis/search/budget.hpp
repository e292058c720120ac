#pragma once

#include <cstdint>
#include <limits>
#include <set>
#include <stdexcept>
#include <string>

namespace matrix {

/// A search would cost more than it may.
class OverBudget : public std::runtime_error {
 public:
  OverBudget() : std::runtime_error("the search would take too many requests or bytes") {}
};

/// What a search that nobody asked for may cost. What the cache has counts too, so the answer is the same on
/// every machine. By default there is no limit.
struct Budget {
  static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t requests = unlimited;  ///< How many more sets uv may be asked for.
  std::uint64_t bytes = unlimited;     ///< How many more bytes of wheels with binaries may be read.
  bool reads_torches = true;           ///< Whether a torch may be read that the database lacks.
  std::set<std::string> paid;          ///< The pins of the wheels that have been read, and cost nothing more.

  void spend_request() { take(requests, 1); }
  void spend_bytes(std::uint64_t count) { take(bytes, count); }

 private:
  static void take(std::uint64_t& left, std::uint64_t count) {
    if (left == unlimited) return;
    if (count > left) throw OverBudget();
    left -= count;
  }
};

}  // namespace matrix
