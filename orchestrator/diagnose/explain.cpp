#include "diagnose/explain.hpp"

#include <algorithm>

#include "diagnose/messages/messages.hpp"
#include "diagnose/pasted_text.hpp"

namespace matrix {
namespace {

using namespace messages;

Answer first_answer(const Paste& paste, std::initializer_list<Answer (*)(const Paste&)> readers) {
  for (const auto read : readers) {
    if (Answer answer = read(paste)) return answer;
  }
  return std::nullopt;
}

Answer read_loaders(std::string_view text, const Paste& paste, const ReleasesWith& releases_with) {
  if (Answer answer = read_glibc(text, paste, releases_with)) return answer;
  if (Answer answer = read_dyld(paste, releases_with)) return answer;
  if (Answer answer = read_musl(paste, releases_with)) return answer;
  return read_windows(paste);
}

/// Whether the line tells of a failed load that its program lives with: a warning, TensorFlow's search for a
/// GPU, or a try at one of several versions of FFmpeg.
bool is_harmless_load_error(const std::string& line) {
  static const Strings complaints{
      "undefined symbol: ", "cannot open shared object file", "Symbol not found: ", "Library not loaded: ",
      "[WinError ",         "Could not find module",          "DLL load failed"};
  static const Strings marks{"Warning: ", "WARNING", "dlerror: ", "Failed to load image Python",
                             " libav",    "/libav"};
  return contains_any(line, complaints) && contains_any(line, marks);
}

/// The text without its lines about harmless load failures. Empty if the text has no such lines.
std::optional<std::string> without_harmless_load_errors(std::string_view text) {
  Strings kept = lines(text);
  if (std::erase_if(kept, is_harmless_load_error) == 0) return std::nullopt;
  return join(kept, "\n");
}

/// Tries the readers in order: what stopped the program comes before warnings, and a reason before the errors
/// that follow from it.
Answer read(std::string_view text, const ReleasesWith& releases_with) {
  const Paste paste(text);
  if (const Answer skipped = read_skipped_binaries(paste)) {
    // That warning explains the text only if its other lines tell of nothing.
    Strings others = lines(text);
    const auto is_the_warning = [](const std::string& line) {
      return read_skipped_binaries(Paste(line)).has_value();
    };
    const Answer answer =
        std::erase_if(others, is_the_warning) > 0 ? read(join(others, "\n"), releases_with) : std::nullopt;
    return answer && answer->likeliest().id != CauseId::unknown ? answer : skipped;
  }
  if (Answer answer = read_tagged_build(paste)) return answer;
  const std::optional<std::string> rest = without_harmless_load_errors(text);
  if (Answer answer =
          rest ? read_loaders(*rest, Paste(*rest), releases_with) : read_loaders(text, paste, releases_with))
    return answer;
  if (Answer answer =
          first_answer(paste, {read_build_isolation, read_refused_module, read_run_time_compiler, read_build,
                               read_missing_release, read_conflict, read_refused_wheel, read_missing_kernel,
                               read_cuda_libraries, read_driver, read_cpu_only, read_pybind11}))
    return answer;
  if (Answer answer = rest ? read_loaders(text, paste, releases_with) : std::nullopt) return answer;
  if (Answer answer = first_answer(paste, {read_gpu_warning, read_replaced_torch, read_guard,
                                           read_version_test, read_numpy, read_secondary_error}))
    return answer;
  if (Answer answer = read_missing_name(text, releases_with)) return answer;
  return first_answer(paste, {read_absent_module, read_absent_gpu, read_ordinary_error, read_crash,
                              read_cpp_frames, read_replaced_package});
}

std::optional<Cause> first_cause(const Answer& answer) {
  return answer ? std::optional(answer->likeliest()) : std::nullopt;
}

}  // namespace

Findings explain_text(std::string_view text, const ReleasesWith& releases_with) {
  if (const Answer answer = read(text, releases_with)) return answer->finish();
  return Interpretation("")
      .suggests(CauseId::unknown, "Nothing in the text points to a mismatch of binaries.")
      .finish();
}

std::optional<Cause> gpu_cause_in(std::string_view error) {
  return first_cause(
      first_answer(Paste(error), {read_missing_kernel, read_cuda_libraries, read_driver, read_cpu_only}));
}

std::optional<Cause> build_isolation_in(std::string_view log) {
  std::optional<Cause> cause = first_cause(first_answer(Paste(log), {read_build_isolation, read_build}));
  return cause && cause->id == CauseId::build_isolation ? cause : std::nullopt;
}

std::string binary_named_in(std::string_view text) {
  const std::optional<std::string> rest = without_harmless_load_errors(text);
  std::optional<LoaderError> error = rest ? find_loader_error(unwrap_loader_error(*rest)) : std::nullopt;
  if (!error) error = find_loader_error(unwrap_loader_error(text));
  return error ? error->file : std::string();
}

Findings merge_findings(const Findings& from_text, Findings from_environment) {
  const auto is_suggested = [&](const Cause& cause) {
    return std::ranges::count(from_text.findings, cause.id, &Cause::id) > 0;
  };
  std::vector<Cause>& found = from_environment.findings;
  // What is only a risk to `doctor` has happened, if the text shows it.
  for (auto warning = from_environment.warnings.begin(); warning != from_environment.warnings.end();
       ++warning) {
    if ((warning->id != CauseId::pybind11_abi && !traits_of(warning->id).beyond_import) ||
        !is_suggested(*warning))
      continue;
    found.push_back(*warning);
    from_environment.warnings.erase(warning);
    break;
  }
  const bool confirmed = std::ranges::stable_partition(found, is_suggested).begin() != found.begin();
  if (const Cause& likeliest = from_text.findings.front(); traits_of(likeliest.id).beyond_import) {
    // An environment that imports well does not rule out this cause.
    const auto same = std::ranges::find(found, likeliest.id, &Cause::id);
    if (same != found.end()) {
      std::rotate(found.begin(), same, same + 1);
    } else {
      found.insert(found.begin(), from_text.findings.begin(),
                   confirmed ? from_text.findings.begin() + 1 : from_text.findings.end());
    }
    return from_environment;
  }
  if (confirmed || (!found.empty() && from_text.findings.front().id == CauseId::unknown))
    return from_environment;
  const std::size_t first = found.size();
  found.insert(found.end(), from_text.findings.begin(), from_text.findings.end());
  found[first].evidence.emplace_back(
      "The environment that was examined does not show this; the error may be from another");
  return from_environment;
}

}  // namespace matrix
