#include "diagnose/explain.hpp"
#include "diagnose/rules/rules.hpp"

namespace matrix::rules {
namespace {

struct Reason {
  std::string summary;
  std::string fix;
  CauseId id = CauseId::build;
};

bool says(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return !lines_with(text, phrases).empty();
}

std::optional<Reason> standard_reason(std::string_view text) {
  for (const std::string_view year : {"20", "17", "14"}) {
    if (!says(text, {fmt::format("C++{} or later", year), fmt::format("need C++{}", year),
                     fmt::format("requires C++{}", year), fmt::format("requires at least '/std:c++{}", year),
                     fmt::format("only available from C++{}", year)})) {
      continue;
    }
    return Reason{fmt::format("The headers need C++{}, and the build asks for an older standard.", year),
                  fmt::format("Build with -std=c++{0} (for MSVC, /std:c++{0}; in CMake, "
                              "CMAKE_CXX_STANDARD={0}), or against an older torch.",
                              year)};
  }
  return std::nullopt;
}

std::optional<Reason> header_reason(std::string_view text) {
  constexpr std::string_view opening = "fatal error: ";
  for (const std::string& line : lines_with(text, {"No such file or directory", "' file not found"})) {
    const std::size_t at = line.find(opening);
    if (at == std::string::npos) continue;
    const std::size_t start = line.find_first_not_of('\'', at + opening.size());
    const std::string header = line.substr(start, line.find_first_of(":'", start) - start);
    if (header == "torch/extension.h" || header == "torch/torch.h" || header == "torch/library.h") {
      return Reason{fmt::format("The compiler does not find {}.", header),
                    "Add torch's include folders to the build."};
    }
    if (starts_with_any(header, {"TH/", "THC/", "ATen/", "c10/", "torch/", "caffe2/"})) {
      return Reason{
          fmt::format("This torch has no {}: it was removed, or came later.", header),
          "Build a commit that was written for this torch, or port the code that includes the header."};
    }
    if (header == "Python.h")
      return Reason{"Python's headers are missing.", "Install them (on Debian, python3-dev)."};
    return Reason{fmt::format("The header {} is missing.", header),
                  header.starts_with("cu")
                      ? "Install the whole CUDA toolkit, and point CUDA_HOME at it."
                      : "Install the package that has it, or fetch the project's submodules."};
  }
  return std::nullopt;
}

std::optional<Reason> cuda_reason(std::string_view text, const BuildEvidence& build) {
  const std::string toolkit = build.cuda.empty() ? "of torch's version" : build.cuda;
  if (says(text, {"mismatches the version that was used to compile"})) {
    return Reason{
        "The CUDA toolkit is not the one that torch was built with.",
        fmt::format("Point CUDA_HOME at a CUDA toolkit {}, or build against a torch for this one.", toolkit)};
  }
  if (says(text, {"CUDA_HOME environment variable is not set", "cannot find the CUDA",
                  "No CMAKE_CUDA_COMPILER", "Could NOT find CUDA"})) {
    return Reason{
        "The build needs a CUDA toolkit, and finds none.",
        fmt::format("Install a CUDA toolkit {} and set CUDA_HOME, or build against a CPU torch.", toolkit)};
  }
  if (says(text, {"unsupported GNU version", "greater than the maximum required version by CUDA"})) {
    return Reason{"The host compiler is too new for this CUDA toolkit.",
                  "Build with an older gcc, or a newer CUDA."};
  }
  if (says(text, {"Unsupported gpu architecture", "Unknown CUDA arch"})) {
    return Reason{"This CUDA toolkit or torch does not know a GPU architecture that the build asks for.",
                  "Set TORCH_CUDA_ARCH_LIST to architectures that both know."};
  }
  return std::nullopt;
}

std::optional<Reason> tool_reason(std::string_view text) {
  if (says(text, {"Compatibility with CMake < 3.5 has been removed"})) {
    return Reason{"The project is too old for CMake 4.", "Add \"cmake<4\" to the build's requirements."};
  }
  if (says(text, {"from 'pkg_resources'", "No module named 'pkg_resources'"})) {
    return Reason{"This torch's build helpers need an older setuptools.",
                  "Add \"setuptools<70\" to the build's requirements."};
  }
  if (says(text, {"No module named 'torch'"})) {
    return Reason{"The build imports torch, and cannot see it.",
                  "Install torch first, and pass --no-build-isolation.", CauseId::build_isolation};
  }
  if (says(text, {"is not a member of", "has no member named", "no member named", "no matching function",
                  "marked 'override'"}) &&
      says(text, {"c10::", "at::", "torch::", "'at'", "'c10'", "‘at’", "‘c10’", "'torch'", "‘torch’"})) {
    return Reason{"The source uses a part of torch's C++ API that this torch does not have.",
                  "Build a commit that was written for this torch, or port the code."};
  }
  return std::nullopt;
}

std::optional<Reason> find_reason(std::string_view text, const BuildEvidence& build) {
  if (!build.missing.empty()) {
    return Reason{
        fmt::format("The build ended well, but {} is not as its recipe promises.", build.missing),
        "Without a GPU, most projects leave CUDA out unless a variable such as FORCE_CUDA=1 says otherwise. "
        "Set it under the build's `variants`, or correct `produces` and `device-code`."};
  }
  for (auto reason :
       {standard_reason(text), cuda_reason(text, build), header_reason(text), tool_reason(text)}) {
    if (reason) return reason;
  }
  return std::nullopt;
}

}  // namespace

Cause build_failure(const BuildEvidence& build, std::string_view output) {
  // Later errors mostly follow from the first, so they speak only where there is no first.
  const std::string error = build.first_error.empty() ? last_lines(output, 8) : build.first_error;
  std::optional<Reason> reason = find_reason(error, build);
  if (!reason) reason = cuda_reason(output, build);
  Cause cause{.id = reason ? reason->id : CauseId::build,
              .summary = reason ? reason->summary : "The build failed.",
              .evidence = lines(error),
              .fix = reason ? reason->fix : "Mend the first error; the rest often follow from it."};
  if (!build.torch.empty()) {
    cause.evidence.push_back(fmt::format("It was building against torch {}{}", build.torch,
                                         build.compiler.empty() ? "" : " with " + build.compiler));
  }
  return cause;
}

Finding build_at_import(const Situation& situation) {
  for (const ProbeEvidence* probe : situation.failed_probes) {
    if (!probe->raised || !contains(probe->raised->message, "Error building extension")) continue;
    // In its verbose mode, torch prints the compiler's output and leaves it out of the exception.
    const std::string text = join({probe->raised->message, probe->output, situation.evidence.output}, "\n");
    const Strings errors = lines_with(
        text, {": error", ": fatal error:", "undefined reference to", "cannot find -l", "not found"});
    const std::string error = errors.empty() ? first_line(probe->actual) : errors.front();
    Cause cause = build_failure({.first_error = error,
                                 .torch = situation.evidence.torch.version,
                                 .cuda = situation.evidence.torch.cuda},
                                text);
    const bool is_known = find_reason(error, {}).has_value();
    cause.summary = "It compiles its extension when it is used, and that fails. " +
                    (is_known ? cause.summary : error.substr(0, 400));
    if (!is_known)
      cause.fix =
          "Use a release or a commit of it that compiles with this torch and compiler, or mend the first "
          "error.";
    return cause;
  }
  return {};
}

Finding build(const Situation& situation) {
  const std::optional<BuildEvidence>& build = situation.evidence.build;
  if (!build || !(build->failed || build->timed_out)) return {};
  const std::string& output = situation.evidence.output;
  if (!build->timed_out) return build_isolation_in(output).value_or(build_failure(*build, output));
  return Cause{.id = CauseId::timeout,
               .summary = "The build did not end in its time.",
               .evidence = lines(last_lines(output, 8)),
               .fix = "Raise the build's `timeout` in the recipe."};
}

}  // namespace matrix::rules
