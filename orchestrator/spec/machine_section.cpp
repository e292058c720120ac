#include "spec/machine_section.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/names.hpp"
#include "model/state.hpp"
#include "packages/version.hpp"

namespace matrix {
namespace {

std::string read_number(const std::string& text, const Strings& forms, std::string_view what) {
  if (matches_any(forms, text) && text.find_first_not_of("0123456789.") == std::string::npos &&
      Version::parse(text))
    return text;
  throw BadInput(fmt::format("'{}' is not {}", text, what));
}

PlatformName read_platform(const std::string& text) {
  std::string name = replace_all(lower(text), "_", "-");
  for (const auto& [alias, word] :
       StringMap{{"amd64", "x86_64"}, {"arm64", "aarch64"}, {"win-", "windows-"}, {"x86-64", "x86_64"}})
    name = replace_all(name, alias, word);
  const Strings known{"linux-x86_64", "linux-aarch64", "windows-x86_64"};
  if (contains(known, name)) return PlatformName::parse(name);
  throw BadInput(fmt::format("there is no platform '{}'; there are {}", text, join(known, ", ")));
}

MachineSpec with_words(const MachineFlags& words, MachineSpec base) {
  if (!words.gpus.empty()) base.gpus.clear();
  for (const std::string& list : words.gpus) {
    for (const std::string& name : list.empty() ? Strings{""} : split(list, ',')) {
      const Gpu gpu = require_gpu(name);
      if (std::ranges::count(base.gpus, gpu.name, &Gpu::name) == 0) base.gpus.push_back(gpu);
    }
  }
  if (!words.driver.empty()) {
    base.driver =
        read_number(words.driver, {"[1-9][0-9][0-9]", "[1-9][0-9][0-9].*"},
                    "the version of one of NVIDIA's drivers, such as 550 or 535.104.05; nvidia-smi shows it "
                    "as Driver Version");
  }
  if (!words.glibc.empty())
    base.glibc = read_number(words.glibc, {"2.[0-9]", "2.[0-9][0-9]"}, "a version of glibc, such as 2.28");
  if (!words.glibcxx.empty()) {
    base.glibcxx = read_number(replace_all(words.glibcxx, "GLIBCXX_", ""), {"3.4.[0-9]", "3.4.[0-9][0-9]"},
                               "a symbol version of libstdc++, such as 3.4.25");
  }
  if (!words.platform.empty()) base.platform = read_platform(words.platform);
  if (base.platform.system == System::windows && !base.glibc.empty()) throw BadInput("Windows has no glibc");
  if (base.platform.system == System::windows && !base.glibcxx.empty())
    throw BadInput("Windows has no libstdc++");
  return base;
}

/// A GPU that comes only with an Arm processor says which platform is meant.
MachineSpec with_platform_of_gpus(MachineSpec spec) {
  const PlatformName arm{System::gnu_linux, "aarch64"};
  const auto gpu = std::ranges::find_if(spec.gpus, needs_arm);
  if (gpu == spec.gpus.end() || spec.platform == arm) return spec;
  if (!spec.platform.empty())
    throw BadInput(fmt::format("{} comes only with an Arm processor, so its platform is {}, not {}",
                               gpu->name, arm.text(), spec.platform.text()));
  if (const auto other = std::ranges::find_if_not(spec.gpus, needs_arm); other != spec.gpus.end())
    throw BadInput(
        fmt::format("{} comes only with an Arm processor, and {} mostly without, so they take different "
                    "wheels; ask for each "
                    "apart, or give the platform {} for both",
                    gpu->name, other->name, arm.text()));
  spec.platform = arm;
  spec.detected.emplace_back("platform");
  return spec;
}

}  // namespace

MachineSpec read_machine(const MachineFlags& words, MachineSpec base) {
  // A platform that followed from the earlier GPUs is worked out again.
  if (std::erase(base.detected, "platform") > 0) base.platform = {};
  return with_platform_of_gpus(with_words(words, std::move(base)));
}

MachineSpec read_machine(const Node& map) {
  map.allow_keys({"gpu", "driver", "glibc", "glibcxx", "platform"});
  MachineSpec spec;
  for (const Node& member : map.members()) {
    const auto text_for = [&](const char* key) {
      return member.key() == key ? member.text() : std::string();
    };
    const MachineFlags words{member.key() == "gpu" ? member.texts() : Strings(), text_for("driver"),
                             text_for("glibc"), text_for("platform"), text_for("glibcxx")};
    try {
      spec = with_words(words, spec);
    } catch (const BadInput& fault) {
      member.fail(fault.what());
    }
  }
  try {
    return with_platform_of_gpus(spec);
  } catch (const BadInput& fault) {
    map.find("gpu")->fail(fault.what());
  }
}

}  // namespace matrix
