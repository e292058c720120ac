// The output of torch.utils.collect_env, which lists the machine and those packages that its authors care
// for.

#include <fmt/format.h>

#include <algorithm>

#include "gpu/names.hpp"
#include "services/project_files/conda_names.hpp"
#include "services/project_files/listing.hpp"

namespace matrix {
namespace {

/// The version at the start of a value such as "3.12.3 (64-bit runtime)". Empty if there is none.
std::string leading_version(const std::string& value) {
  std::string word = value.substr(0, value.find_first_of(" (,"));
  return matches("[0-9]*", word) && Version::parse(word) ? word : "";
}

class CollectedEnvironment {
 public:
  CollectedEnvironment(const Strings& lines, std::string file) : file_(std::move(file)) {
    for (std::size_t i = 0; i < lines.size(); ++i) take(trim(lines[i]), fmt::format("{}:{}", file_, i + 1));
  }

  bool is_found() const {
    if (std::ranges::count(pip_, "torch", &ListedPackage::name) > 0) return true;
    return fields_.contains("pytorch version") &&
           (fields_.contains("is debug build") || fields_.contains("cuda used to build pytorch") ||
            !pip_.empty());
  }

  Listing finish() {
    listing_.is_partial = true;
    listing_.python = minor_version(leading_version(lookup(fields_, "python version")));
    read_machine();
    const std::string reported = leading_version(lookup(fields_, "pytorch version"));
    const std::string cuda = lookup(fields_, "cuda used to build pytorch");
    if (!reported.empty() && !cuda.empty()) listing_.torch_cuda = leading_version(cuda);
    add_torch(reported);
    merge_conda();
    return std::move(listing_);
  }

 private:
  void take(const std::string& line, const std::string& where) {
    if (matches_any({"[[]pip*]*", "[[]conda]*"}, line)) {
      const bool of_conda = line.starts_with("[conda]");
      std::optional<ListedPackage> row =
          read_listed_package(replace_all(line.substr(line.find(']') + 1), "==", " "));
      if (!row) return;
      row->where = where;
      if (row->from_conda() && row->channel.empty()) row->channel = "defaults";
      (of_conda ? conda_ : pip_).push_back(std::move(*row));
      return;
    }
    const std::size_t colon = line.find(':');
    if (colon == std::string::npos) return;
    const std::string key = lower(trim(line.substr(0, colon)));
    const std::string value = trim(line.substr(colon + 1));
    if (key == "gpu models and configuration" && value.starts_with("GPU ")) return take(value, where);
    if (key == "gpu models and configuration" || matches_any({"gpu [0-9]", "gpu [0-9][0-9]"}, key))
      add_gpu(value, where);
    if (fields_.emplace(key, value).second) places_[key] = where;
  }

  void add_gpu(const std::string& text, const std::string& where) {
    if (text.empty() || starts_with_any(text, {"Could not", "No CUDA", "None"})) return;
    const std::size_t amd = text.find("gfx");
    const std::string name = amd == std::string::npos
                                 ? trim(text.substr(0, text.find('(')))
                                 : text.substr(amd, text.find_first_of(":) ", amd) - amd);
    const std::optional<Gpu> gpu = find_gpu(name);
    std::vector<Gpu>& gpus = listing_.machine.gpus;
    if (!gpu) {
      listing_.warnings.push_back(
          fmt::format("{}: the GPU '{}' is not known, so nothing is judged for it; --gpu "
                      "takes its architecture",
                      where, name.substr(0, 100)));
    } else if (std::ranges::count(gpus, gpu->name, &Gpu::name) == 0) {
      gpus.push_back(*gpu);
    }
  }

  void read_machine() {
    MachineSpec& machine = listing_.machine;
    const std::string system = lower(lookup(fields_, "os") + ' ' + lookup(fields_, "python platform"));
    if (contains_any(system, {"macos", "mac os", "darwin"}))
      throw BadInput(file_ + " lists an environment on macOS, whose binaries cannot be judged");
    if (contains(system, "windows") && !contains(system, "linux")) {
      machine.platform = {System::windows, "x86_64"};
    } else if (contains_any(system, {"x86_64", "aarch64"})) {
      machine.platform = {System::gnu_linux, contains(system, "x86_64") ? "x86_64" : "aarch64"};
    }
    const std::string libc = lookup(fields_, "libc version");
    if (matches("glibc-2.[0-9][0-9]", libc) && machine.platform.system != System::windows)
      machine.glibc = libc.substr(6);
    const std::string driver = leading_version(lookup(fields_, "nvidia driver version"));
    if (matches("[1-9][0-9][0-9].*", driver)) machine.driver = driver;
    // The GPUs are all that the machine has, and need not all be meant for torch.
    machine.detected = {"platform"};
    if (!machine.gpus.empty()) machine.detected.emplace_back("gpu");
    if (!machine.driver.empty()) machine.detected.emplace_back("driver");
  }

  /// The torch that was imported counts, even where pip lists another or none.
  void add_torch(const std::string& reported) {
    if (reported.empty()) return;
    const auto listed = std::ranges::find(pip_, "torch", &ListedPackage::name);
    if (listed == pip_.end()) {
      pip_.push_back({.name = "torch", .version = reported, .where = places_["pytorch version"]});
    } else if (!is_same_release(listed->version, reported)) {
      listed->version = reported;
    }
  }

  /// conda's builds add to a version, as in "1.12.0.post2" and "0.14.1a0+b69fce3".
  static bool is_same_release(const std::string& one, const std::string& other) {
    const auto numbers = [](const std::string& version) {
      std::string start = version.substr(0, version.find_first_not_of("0123456789."));
      if (start.ends_with('.')) start.pop_back();
      return Version::parse(start);
    };
    return numbers(one) == numbers(other);
  }

  /// pip lists conda's packages too, and conda's list may be that of another environment than Python's.
  void merge_conda() {
    std::vector<ListedPackage> of_conda;
    std::vector<ListedPackage> of_pip = pip_;
    bool uses_conda = false;
    for (const ListedPackage& row : conda_) {
      const auto is_twin = [&](const ListedPackage& other) {
        return distribution_of_conda(other.name) == distribution_of_conda(row.name);
      };
      const auto twin = std::ranges::find_if(of_pip, is_twin);
      const bool is_replaced = std::ranges::any_of(
          conda_, [&](const ListedPackage& other) { return !other.from_conda() && is_twin(other); });
      if (!row.from_conda() && twin == of_pip.end() && pip_.size() <= 1) of_pip.push_back(row);
      if (is_replaced || (twin != of_pip.end() && !is_same_release(twin->version, row.version))) continue;
      if (twin == of_pip.end() && distribution_of_conda(row.name) == "torch" && !uses_conda) continue;
      uses_conda = uses_conda || (contains(row.name, "torch") && (twin != of_pip.end() || pip_.size() <= 1));
      if (twin != of_pip.end()) of_pip.erase(twin);
      of_conda.push_back(row);
    }
    const bool has_torch_of_conda = std::ranges::count(of_pip, "torch", &ListedPackage::name) == 0;
    if (!uses_conda && !has_torch_of_conda) {
      // Nothing of conda's bears on torch, so conda need not be asked.
      std::erase_if(of_pip, [&](const ListedPackage& row) {
        return std::ranges::count(pip_, row.name, &ListedPackage::name) > 0;
      });
      of_pip.insert(of_pip.end(), pip_.begin(), pip_.end());
      of_conda.clear();
    }
    listing_.packages = std::move(of_pip);
    listing_.packages.insert(listing_.packages.end(), of_conda.begin(), of_conda.end());
  }

  std::string file_;
  StringMap fields_;  ///< The first value under each key, which is in lower case.
  StringMap places_;  ///< The "file:line" of each field.
  std::vector<ListedPackage> pip_;
  std::vector<ListedPackage> conda_;
  Listing listing_;
};

}  // namespace

std::optional<Listing> read_collect_env(const Strings& lines, const std::string& file) {
  CollectedEnvironment collected(lines, file);
  return collected.is_found() ? std::optional(collected.finish()) : std::nullopt;
}

}  // namespace matrix
