#include "abi/prefix_scan.hpp"

#include <algorithm>
#include <cstring>
#include <initializer_list>

#include "abi/library_names.hpp"
#include "abi/torch_use.hpp"

namespace matrix {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t overlap = 100;
constexpr std::size_t margin = 32'000;
/// No table of names is longer.
constexpr std::size_t farthest = 16'000'000;

bool has_any(std::string_view bytes, std::initializer_list<std::string_view> marks) {
  return std::ranges::any_of(marks, [&](std::string_view mark) {
    return memmem(bytes.data(), bytes.size(), mark.data(), mark.size()) != nullptr;
  });
}

/// Whether any whole C string in the bytes is the name of a library or a symbol of torch's.
bool names_torch(std::string_view bytes) {
  // Only strings with one of these parts are looked at, since memmem finds them much faster than a walk
  // would.
  for (const std::string_view part :
       {"torch"sv, "c10"sv, "2at"sv, "@at@"sv, "caffe2"sv, "THP"sv, "libshm"sv}) {
    for (std::size_t from = 0; from < bytes.size();) {
      const void* hit = memmem(&bytes[from], bytes.size() - from, part.data(), part.size());
      if (hit == nullptr) break;
      const auto at = static_cast<std::size_t>(static_cast<const char*>(hit) - bytes.data());
      const std::size_t before = bytes.rfind('\0', at);
      from = bytes.find('\0', at);
      if (before == std::string_view::npos) continue;
      const std::string_view name = bytes.substr(before + 1, from - before - 1);
      if (is_torch_symbol(name) || is_torch_library(name)) return true;
    }
  }
  return false;
}

}  // namespace

bool PrefixScan::take(std::string_view bytes) {
  window_.erase(0, window_.size() - std::min(window_.size(), overlap)).append(bytes);
  seen_ += bytes.size();
  if (names_end_ == std::string::npos && has_any(window_, {"\0GLIBC_2."sv})) names_end_ = seen_ + margin;
  if (names_torch(window_)) {
    answer_ = Answer::uses_torch;
  } else if (whole_) {
    return true;
  } else if (seen_ > names_end_) {
    answer_ = Answer::does_not;
  } else if (names_end_ == std::string::npos &&
             (seen_ > farthest || has_any(window_, {std::string(overlap, 'X'), std::string(overlap, 'Z')}))) {
    answer_ = Answer::hidden;
  }
  return answer_ == Answer::open;
}

}  // namespace matrix
