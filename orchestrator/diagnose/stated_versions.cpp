#include "diagnose/stated_versions.hpp"

#include <algorithm>

#include "diagnose/messages/paste.hpp"
#include "diagnose/pasted_text.hpp"
#include "gpu/names.hpp"
#include "packages/requirement.hpp"
#include "packages/wheel_name.hpp"
#include "text/secrets.hpp"

namespace matrix {
namespace {

using messages::after_last;
using messages::first_number;
using messages::first_word;

/// A longer line is no statement of a version, unless an installer lists its packages there.
constexpr std::size_t longest_statement = 600;
constexpr std::size_t most_packages = 2000;

/// How surely a line tells what is installed now.
enum class Certainty { named, reported, installed };

/// Reports list these with their versions too, and none is meant as a package of Python's.
bool is_no_package(const std::string& name) {
  static const Strings others = split(
      "version cuda cudnn nvcc nccl gcc g-- clang cmake msvc driver nvidia nvidia-smi rocm hip os system "
      "kernel linux ubuntu "
      "debian centos windows macos glibc libc python python3 conda mamba pip uv poetry docker git node "
      "comfyui api release "
      "build platform cuda-runtime cuda-toolkit runtime library package app frontend ffmpeg",
      ' ');
  return contains(others, name);
}

class VersionCollector {
 public:
  void read(const std::string& whole) {
    if (const std::size_t at = whole.find("Successfully installed "); at != std::string::npos) {
      for (const std::string& word : split(whole.substr(at + 23), ' '))
        add(word.substr(0, word.rfind('-')), after_last(word, "-"), Certainty::installed);
    }
    result_.is_macos =
        result_.is_macos || (whole.size() <= longest_statement &&
                             matches_any({"*os: mac*", "*system: mac*", "*platform: mac*"}, lower(whole)));
    if (whole.size() > longest_statement || whole.find_first_of("0123456789") == std::string::npos) return;
    const std::string line = trim(whole);
    read_installer(line);
    read_paths(line);
    read_phrases(line);
    read_field(line);
  }

  StatedVersions finish() {
    if (result_.python.empty()) result_.python = python_of_paths_;
    MachineSpec& machine = result_.machine;
    // The GPUs are all that the machine has, and need not all be meant for torch.
    if (!machine.gpus.empty()) machine.detected.emplace_back("gpu");
    if (!machine.driver.empty()) machine.detected.emplace_back("driver");
    if (!machine.platform.empty()) machine.detected.emplace_back("platform");
    return std::move(result_);
  }

 private:
  void add(const std::string& given, const std::string& version, Certainty certainty) {
    std::string name = normal_name(given);
    if (name == "pytorch") name = "torch";
    const std::optional<Requirement> parsed = Requirement::parse(name);
    // "2.1" may mean any release of 2.1.
    if (!parsed || parsed->name != name || is_no_package(name) ||
        !matches(name == "torch" ? "[0-9]*.[0-9]*.[0-9]*" : "[0-9]*.[0-9]*", version) ||
        !Version::parse(version) || certainties_.size() == most_packages)
      return;
    if (const auto [known, is_new] = certainties_.try_emplace(name, certainty); certainty >= known->second) {
      known->second = certainty;
      result_.packages[name] = version;
    }
  }

  void read_installer(const std::string& line) {
    if (const std::size_t at = line.find("Requirement already satisfied: ");
        at != std::string::npos && line.ends_with(')'))
      add(required_name(line.substr(at + 31)), first_word(after_last(line, "("), ".+!"), Certainty::reported);
    if (matches("+ *==[0-9]*", line))
      add(required_name(line.substr(2)), first_word(after_last(line, "=="), ".+!"), Certainty::installed);
    const std::size_t have = line.find(", but you have ");
    const Strings user = split(line.substr(0, line.find(" requires ")), ' ');
    if (have == std::string::npos || user.size() < 2) return;
    const Strings installed = split(line.substr(have + 15), ' ');
    add(user[user.size() - 2], user.back(), Certainty::reported);
    if (installed.size() > 1)
      add(installed[0], installed[1].substr(0, installed[1].find_last_not_of('.') + 1), Certainty::installed);
  }

  void read_paths(const std::string& line) {
    const std::string path = messages::plain_path(line);
    if (const std::size_t at = path.find("/python3."); at != std::string::npos && contains(path, "-packages"))
      python_of_paths_ = minor_version(first_number(path.substr(at + 7)));
    if (const std::size_t at = path.find("/python3"); matches("*/python3[0-9][0-9]/lib/*", path))
      python_of_paths_ = "3." + path.substr(at + 8, 2);
    if (contains_any(lower(line), {"\\lib\\site-packages", "c:\\users\\", "\\python.exe", "win_amd64.whl"}))
      result_.machine.platform = {System::windows, "x86_64"};
    result_.is_macos = result_.is_macos || contains_any(line, {"\"/Users/", " /Users/", ".dylib",
                                                               "/opt/homebrew/", "macosx_", "macOS-"});
    for (const std::string& word : contains(line, ".whl") ? split(line, ' ') : Strings()) {
      const auto wheel =
          WheelName::parse(percent_decoded(file_name(word.substr(0, word.find(".whl")))) + ".whl");
      // An installer also downloads the wheels that it goes on to reject, but these are picked by hand.
      if (wheel && !torch_in_local_version(wheel->version).empty())
        add(wheel->name, wheel->version, Certainty::named);
    }
  }

  /// Sentences of torch and its extensions that give what is installed.
  void read_phrases(const std::string& line) {
    const auto version_after = [&](std::string_view lead) {
      const std::size_t at = line.find(lead);
      return at == std::string::npos ? "" : first_word(line.substr(at + lead.size()), ".+");
    };
    if (line.starts_with("PyTorch ")) add("torch", version_after("(you have "), Certainty::reported);
    if (contains(line, " as it may crash"))
      add("numpy", first_number(after_last(line.substr(0, line.find(" as it may crash")), "NumPy ")),
          Certainty::reported);
    if (matches("* Python-3.* torch-[0-9]*", line))
      add("torch", version_after(" torch-"), Certainty::reported);
    if (const std::size_t at = line.find(" for ");
        at != std::string::npos && contains(line, "incompatible torch version ")) {
      add("torch", version_after("torch version "), Certainty::reported);
      add(first_word(line.substr(at + 5), "_-"),
          first_word(after_last(line.substr(0, line.find("  ", at)), " version "), ".+"),
          Certainty::reported);
    }
    if (const std::string driver = first_number(after_last(lower(line), "driver version"));
        matches("[1-9][0-9][0-9].[0-9]*", driver))
      result_.machine.driver = driver;
    if (const std::size_t at = line.find(" with CUDA capability sm_"); at != std::string::npos)
      add_gpu(first_word(line.substr(at + 22)));
    if (matches("*Device: cuda:[0-9] *", line))
      add_gpu(after_last(line.substr(0, line.find(" : ")), "NVIDIA "));
  }

  /// A line such as "- `transformers` version: 4.40.0", "PyTorch: 2.1.0" or "torch==2.1.0".
  void read_field(std::string line) {
    std::erase_if(
        line, [](char letter) { return letter == '`' || letter == '*' || letter == '"' || letter == '\''; });
    line.erase(0, line.find_first_not_of("-• \t"));
    std::size_t end = line.find_first_of(":=");
    if (end == std::string::npos && contains(lower(line), "torch")) end = line.find_first_of(" \t");
    if (end == std::string::npos) return;
    std::string key = lower(line.substr(0, std::min(end, line.find(" ("))));
    for (const char* word : {".__version__", "_version", " version"}) key = trim(replace_all(key, word, ""));
    const std::string value = trim(line.substr(std::min(line.find_first_not_of(":= \t", end), line.size())));
    const std::string version = first_word(value.starts_with('v') ? value.substr(1) : value, ".+");
    if (matches_any({"gpu", "gpu [0-9]*", "gpu type", "gpu model", "gpu name", "accelerator"}, key))
      return add_gpu(value.substr(0, value.find_first_of("(,")));
    if (key == "python" && matches("3.[0-9]*", version)) result_.python = minor_version(version);
    // A measure such as "loss: 0.25" has two numbers, and nearly every release three.
    if (std::ranges::count(version, '.') >= 2 &&
        (value.size() <= version.size() + 1 || value[version.size()] == ' ' || value[version.size()] == ','))
      add(key, version, Certainty::named);
  }

  void add_gpu(const std::string& name) {
    std::vector<Gpu>& gpus = result_.machine.gpus;
    // A bare number here is a count or a size more often than a compute capability.
    const std::optional<Gpu> gpu = Version::parse(trim(name)) ? std::nullopt : find_gpu(trim(name));
    if (gpu && std::ranges::count(gpus, gpu->architecture, &Gpu::architecture) == 0) gpus.push_back(*gpu);
  }

  StatedVersions result_;
  std::map<std::string, Certainty> certainties_;
  std::string python_of_paths_;
};

}  // namespace

StatedVersions stated_versions(std::string_view text) {
  VersionCollector collector;
  for (const std::string& line : plain_lines(text)) collector.read(line);
  return collector.finish();
}

std::string torch_in_local_version(const std::string& version) {
  const std::string local = local_version(version);
  if (matches("pt[0-9][0-9]*", local)) return local.substr(2, 1) + '.' + first_number(local.substr(3));
  const std::string number = contains(local, "torch") ? first_number(after_last(local, "torch")) : "";
  return contains(number, ".") ? minor_version(number) : "";
}

}  // namespace matrix
