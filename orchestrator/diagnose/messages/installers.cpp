// What pip, uv, Poetry and the compilers that they start say of a package that does not install.

#include "diagnose/messages/messages.hpp"
#include "diagnose/rules/rules.hpp"

namespace matrix::messages {
namespace {

/// Whether a path lies in one of the environments that installers make for a build.
bool is_isolated(const std::string& path) {
  return contains_any(path, {"pip-build-env-", "/builds-v0/", "/build-env-", "/pdm-build-env-"});
}

/// A line that shows the build using a torch of its own.
std::optional<PhraseMatch> find_isolated_torch(const Paste& paste) {
  for (PhraseMatch& hit : paste.find_all({"site-packages/torch/", "site-packages\\torch\\"})) {
    if (is_isolated(plain_path(after_last(hit.lead, " "))) && !first_word(hit.after).empty()) return hit;
  }
  return std::nullopt;
}

/// A compiler's line begins with a source and a place in it, unlike argparse's "train.py: error: ".
bool is_compilers(const PhraseMatch& hit) {
  const std::string place = after_last(trim(hit.lead), " ");
  return matches("*.[chit]*[:(][0-9]*", place) ||
         contains_any(place, {"gcc", "g++", "c++", "clang", "collect2", "cc1", "nvcc", "ld.", "ninja"}) ||
         file_name(place) == "ld";
}

std::optional<PhraseMatch> find_build_error(const Paste& paste) {
  for (PhraseMatch& hit : paste.find_all({"fatal error", ": error"})) {
    const bool coded = matches(" [CL][0-9N]*:*", first_line('x' + hit.after).substr(1));
    const bool header = contains(hit.line, "fatal error: ") &&
                        contains_any(hit.line, {"No such file or directory", "' file not found"});
    hit.lead.erase(hit.lead.find_last_not_of(": ") + 1);
    if (header || coded || (hit.after.starts_with(':') && is_compilers(hit))) return hit;
  }
  return paste.find({"CMake Error", "nvcc fatal", "ptxas fatal", "ptxas error", "not supported on .target",
                     "requires .target sm_", "CUDA_HOME environment variable is not set",
                     "CUDA_HOME does not exist", "CUDA_HOME is not set",
                     "greater than the maximum required version by CUDA", "Unknown CUDA arch",
                     "Microsoft Visual C++ 14.0 or greater is required", "Error building extension '",
                     "Error compiling objects for extension"});
}

Answer read_other_toolkit(const Paste& paste) {
  const std::optional<PhraseMatch> hit = paste.find({"mismatches the version that was used to compile",
                                                     "does not match the version used to compile",
                                                     "does not match the version torch was compiled with"});
  if (!hit) return std::nullopt;
  Interpretation reading(hit->line);
  if (const std::optional<PhraseMatch> torch = find_isolated_torch(paste)) {
    reading.proves("the build used a torch of its own: " + torch->line)
        .suggests(CauseId::build_isolation,
                  "The installer gave the build the newest torch in place of yours.");
  }
  const std::string rest = hit->after.substr(0, 80);
  const std::string cuda = first_number(rest.substr(std::min(rest.find_first_of("0123456789"), rest.size())));
  return reading.suggests(
      CauseId::build, "The CUDA toolkit is not the one that torch was built with.",
      fmt::format("Point CUDA_HOME at a CUDA toolkit {}, or build against a torch for this one.",
                  contains(cuda, ".") ? cuda : "of torch's version"));
}

}  // namespace

bool shows_failed_install(const Paste& paste) {
  return paste.has({"subprocess-exited-with-error", "did not run successfully", "Command errored out",
                    "build_meta.py", "pip-build-env-", "Failed to build", "Failed building", "build backend",
                    "get_requires_for_build", "to build wheel ... error", "to build editable ... error",
                    "Backend subprocess exited", "PEP 517 build", "metadata-generation-failed",
                    "egg_info\" failed", "[end of output]", "declare it as a build dependency"});
}

Answer read_build_isolation(const Paste& paste) {
  const std::optional<PhraseMatch> hit =
      paste.find({"No module named 'torch'", "depends on `torch`, but doesn't declare",
                  "torch is required for pre-compiling", "Unable to import torch",
                  "package configuration file provided by \"Torch\"", "requires PyTorch to be installed",
                  "install PyTorch first", "install torch first"});
  if (!hit) return std::nullopt;
  if (!shows_failed_install(paste) && file_name(raising_file(*hit)) != "setup.py") return std::nullopt;
  std::string fix;
  if (paste.has({"builds-v0", "The build backend returned an error", "declare it as a build dependency"})) {
    fix =
        "Install torch, setuptools and wheel first, then run `uv pip install --no-build-isolation PACKAGE`. "
        "In a project, name the package under `no-build-isolation-package` in [tool.uv].";
  } else if (paste.has({"not a problem with poetry", "ChefBuildError"})) {
    fix =
        "Poetry always isolates a build: add a wheel of the package, or after torch is installed run "
        "`poetry run pip install --no-build-isolation PACKAGE`.";
  }
  return Interpretation(hit->line).suggests(
      CauseId::build_isolation,
      "The build imports torch, and its environment has none: it is isolated, or torch comes later.", fix);
}

Answer read_build(const Paste& paste) {
  if (Answer answer = read_other_toolkit(paste)) return answer;
  const std::optional<PhraseMatch> hit = find_build_error(paste);
  if (!hit) return std::nullopt;
  const Cause cause = rules::build_failure({.first_error = hit->line}, paste.text());
  Interpretation reading(hit->line);
  reading.suggests(cause.id, cause.summary, cause.fix);
  if (cause.id == CauseId::build && find_isolated_torch(paste))
    reading.suggests(CauseId::build_isolation, "The build used a torch that the installer chose, not yours.");
  return reading;
}

Answer read_refused_wheel(const Paste& paste) {
  constexpr const char* other_python = "The wheel is for another version of Python.";
  constexpr const char* other_system = "The wheel is for another operating system, processor or glibc.";
  if (const std::optional<PhraseMatch> hit =
          paste.find({"dependency is incompatible with the current Python"}))
    return Interpretation(hit->line).suggests(CauseId::python_abi, other_python,
                                              "Use a Python for which there is a wheel.");
  const std::optional<PhraseMatch> hit = paste.find(
      {"not a supported wheel on this platform", "dependency is incompatible with the current platform"});
  if (!hit) return std::nullopt;
  // pip does not say which tag it refused.
  constexpr const char* compare =
      "Take the wheel whose name ends in one of the tags that `pip debug --verbose` lists.";
  return Interpretation(hit->line)
      .suggests(CauseId::platform, other_system, compare)
      .suggests(CauseId::python_abi, other_python, compare);
}

}  // namespace matrix::messages
