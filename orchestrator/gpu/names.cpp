#include "gpu/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "gpu/coverage.hpp"
#include "model/state.hpp"
#include "text/table.hpp"

namespace matrix {

const EmbeddedFiles& gpu_tables();

namespace {

constexpr std::string_view digits = "0123456789";

/// The words of a name, less those of its maker and its brand.
Strings words_of(const std::string& name) {
  std::string text = lower(name);
  std::ranges::replace_if(text, [](char letter) { return !is_alnum_or(letter, ""); }, ' ');
  for (const char* brand : {"rtx", "gtx", "rx"}) text = replace_all(text, brand, fmt::format("{} ", brand));
  Strings words = split(replace_all(text + ' ', "0ti ", "0 "), ' ');
  std::erase_if(words, [](const std::string& word) {
    return contains(
        Strings{"", "nvidia", "geforce", "tesla", "amd", "radeon", "instinct", "rtx", "gtx", "rx"}, word);
  });
  return words;
}

/// Whether a word tells only of memory, of the board or of a faster cut of the same chip.
bool is_variant(const std::string& word) {
  return matches_any({"[0-9]*gb", "hbm*",    "sxm*",   "pcie",   "nvl",        "ti",        "super",
                      "xt",       "xtx",     "gre",    "d",      "laptop",     "mobile",    "gpu",
                      "with",     "max",     "q",      "design", "generation", "blackwell", "workstation",
                      "server",   "edition", "series", "sff",    "nvl[0-9]*",  "superchip", "graphics"},
                     word);
}

const std::vector<Gpu>& all_gpus() {
  static const std::vector<Gpu> gpus = [] {
    std::vector<Gpu> found;
    for (const Strings& row : read_table(gpu_tables(), "gpus.tsv")) {
      for (const std::string& name : split(row.at(1), ',')) found.push_back({trim(name), row[0]});
    }
    return found;
  }();
  return gpus;
}

/// Whether gpus.tsv gives `mark` to this GPU, or for a bare architecture to all of its GPUs.
bool is_marked(const Gpu& gpu, std::string_view mark) {
  static const std::vector<Strings> rows = read_table(gpu_tables(), "gpus.tsv");
  bool is_listed = false;
  for (const Strings& row : rows) {
    if (row[0] != gpu.architecture) continue;
    if (gpu.name != gpu.architecture && !contains(", " + row[1] + ',', ", " + gpu.name + ',')) continue;
    if (row.back() != mark) return false;
    is_listed = true;
  }
  return is_listed;
}

/// The GPUs of the maker that the text names, or all if it names none. Both makers have sold a "780M".
std::vector<Gpu> gpus_of_maker(const std::string& text) {
  const bool amd = contains_any(lower(text), {"amd", "radeon", "instinct", "ryzen", "rx"});
  const bool nvidia = contains_any(lower(text), {"nvidia", "geforce", "tesla", "quadro", "rtx", "gt"});
  std::vector<Gpu> gpus = all_gpus();
  std::erase_if(gpus, [&](const Gpu& gpu) { return amd != nvidia && is_amd(gpu.architecture) != amd; });
  return gpus;
}

/// "sm_90" of "sm_90a", "sm90" or "9.0"; "gfx90a" of "gfx90a:xnack-". Empty for anything else.
std::string architecture_in(const std::string& text) {
  std::string target = text.substr(0, text.find(':'));
  if (matches_any({"gfx[89][0-9][0-9a-f]", "gfx1[0-9][0-9][0-9a-f]"}, target)) return target;
  for (const char* form :
       {"sm_[3-9][0-9]", "sm_1[0-9][0-9]", "sm[3-9][0-9]", "sm1[0-9][0-9]", "[3-9].[0-9]", "1[0-9].[0-9]"}) {
    if (!matches_any({form, form + std::string("[af]")}, text)) continue;
    std::string number = text;
    std::erase_if(number, [](char letter) { return digits.find(letter) == std::string_view::npos; });
    return "sm_" + number;
  }
  return {};
}

}  // namespace

std::optional<Gpu> find_gpu(const std::string& text) {
  if (const std::string named = architecture_in(lower(trim(text))); !named.empty()) return Gpu{named, named};
  Strings words = words_of(text);
  std::erase_if(words, is_variant);
  const std::vector<Gpu> gpus = gpus_of_maker(text);
  for (int round = 0; round < 2; ++round, std::erase(words, "quadro")) {
    for (const Gpu& gpu : gpus) {
      // Without its brand, a series is a bare number.
      const bool is_series = matches("[GR]TX [0-9][0-9]", gpu.name);
      if (join(words, "") == join(words_of(gpu.name), "") && (!is_series || contains(lower(text), "tx")))
        return gpu;
    }
  }
  return std::nullopt;
}

Gpu require_gpu(const std::string& text) {
  if (std::optional<Gpu> gpu = find_gpu(text)) return *gpu;
  if (const Strings words = words_of(text); std::ranges::any_of(words, [](const std::string& word) {
        return matches_any({"intel", "arc", "iris", "xpu", "gaudi*", "apple", "mps"}, word);
      }))
    throw BadInput(
        fmt::format("'{}' cannot be judged: matrix reads the GPU code of NVIDIA and AMD only", text));
  StringMap names;
  Strings keys;
  for (const Gpu& gpu : gpus_of_maker(text)) {
    keys.push_back(join(words_of(gpu.name), ""));
    names[keys.back()] = fmt::format("{} ({})", gpu.name, gpu.architecture);
  }
  const std::string wanted = join(words_of(text.substr(0, 100)), "");
  Strings close;
  for (const std::string& key : keys) {
    if (wanted.size() > 2 && contains(key, wanted) && close.size() < 4) close.push_back(names[key]);
  }
  while (close.size() < 3) {
    const std::string key = nearest(wanted, keys);
    append_once(close, names[key]);
    std::erase(keys, key);
  }
  throw BadInput(fmt::format(
      "there is no GPU called '{}'; the nearest in spelling are {}. Or give its architecture, as "
      "sm_90, 9.0 or gfx942, which `nvidia-smi --query-gpu=compute_cap --format=csv` or `rocminfo` shows",
      text, join(close, ", ")));
}

bool needs_arm(const Gpu& gpu) { return is_marked(gpu, "arm"); }

bool is_integrated(const Gpu& gpu) { return is_marked(gpu, "integrated"); }

const std::vector<Gpu>& known_gpus() {
  static const std::vector<Gpu> gpus = [] {
    std::vector<Gpu> first = all_gpus();
    const auto rest = std::ranges::unique(first, {}, &Gpu::architecture);
    first.erase(rest.begin(), rest.end());
    return first;
  }();
  return gpus;
}

std::string architecture_ranges(const Strings& architectures) {
  Strings ranges;
  Strings left = architectures;
  // Jetsons lie between the others, and would break up every range.
  std::vector<Gpu> gpus = known_gpus();
  std::erase_if(gpus, [](const Gpu& gpu) {
    return gpu.name.starts_with("Jetson") || gpu.architecture.starts_with("gfx");
  });
  for (std::size_t first = 0, end = 0; first < gpus.size(); first = end + 1) {
    for (end = first; end < gpus.size() && std::erase(left, gpus[end].architecture) > 0;) ++end;
    if (end == first) continue;
    const Gpu& oldest = gpus[first];
    const Gpu& newest = gpus[end - 1];
    ranges.push_back(end == first + 1 ? fmt::format("{} ({})", oldest.architecture, oldest.name)
                                      : fmt::format("{} to {} ({} to {})", oldest.architecture,
                                                    newest.architecture, oldest.name, newest.name));
  }
  for (const std::string& architecture : left) {
    const auto gpu = std::ranges::find(known_gpus(), architecture, &Gpu::architecture);
    ranges.push_back(gpu == known_gpus().end() ? architecture
                                               : fmt::format("{} ({})", architecture, gpu->name));
  }
  return join(ranges, ", ");
}

}  // namespace matrix
