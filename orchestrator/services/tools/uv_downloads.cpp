#include "services/tools/uv_downloads.hpp"

#include <algorithm>
#include <cstdlib>

namespace matrix {
namespace {

/// The bytes that a size such as "(16.1MiB)" stands for.
std::uint64_t bytes_in_brackets(const std::string& word) {
  constexpr double mebibyte = 1 << 20;
  const double unit = contains(word, "GiB") ? 1024 * mebibyte : contains(word, "MiB") ? mebibyte : 0;
  return static_cast<std::uint64_t>(std::strtod(word.c_str() + 1, nullptr) * unit);
}

}  // namespace

void UvDownloads::read(std::string_view output) {
  unread_ += output;
  const std::size_t whole = unread_.rfind('\n') + 1;
  for (const std::string& line : lines(unread_.substr(0, whole))) {
    const Strings words = split(trim(line), ' ');
    if (words.size() == 3 && words[0] == "Downloading" && words[2].starts_with('(')) {
      running_[words[1]] = bytes_in_brackets(words[2]);
    } else if (words.size() == 2 && words[0] == "Downloaded" && running_.contains(words[1])) {
      received_ += running_.extract(words[1]).mapped();
    }
  }
  unread_.erase(0, whole);
  if (running_.empty()) return;
  Strings names;
  std::uint64_t total = received_;
  for (const auto& [name, size] : running_) {
    names.push_back(name);
    total += size;
  }
  std::ranges::stable_sort(names, std::greater(), [&](const std::string& name) { return running_.at(name); });
  const std::string others = names.size() == 1 ? "" : " and " + counted(names.size() - 1, "more file");
  progress_.report(names.front() + others, received_, total);
}

}  // namespace matrix
