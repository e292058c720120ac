#include "services/build/first_error.hpp"

#include <algorithm>

#include "services/tools/shortage.hpp"

namespace matrix {
namespace {

constexpr std::size_t context_lines = 5;
constexpr std::size_t line_limit = 600;

bool is_tool_error(const std::string& line) {
  if (contains_any(line, {"collect2: error", "linker command failed", "ninja: error: rebuilding"}))
    return false;
  return contains_any(line, {": error:", ": fatal error:", "): error ", "undefined reference to",
                             "cannot find -l", "nvcc fatal", ": command not found", ": not found"}) ||
         trim(line).starts_with("CMake Error");
}

/// The last line of a Python traceback, or the "error:" that setuptools ends with.
bool is_python_error(const std::string& line) {
  const std::string head = line.substr(0, line.ends_with(':') ? line.find(':') : line.find(": "));
  const bool named =
      !contains(head, " ") && (head.ends_with("Error") || head.ends_with("Exception") || head == "error");
  return named && head.size() < line.size() &&
         !contains_any(line,
                       {"CalledProcessError", "Failed to build", "build backend returned", "Call to `"});
}

std::string with_context(const Strings& all, Strings::const_iterator first) {
  Strings kept{trim(*first)};
  auto line = first + 1;
  // An exception's message may begin on a later line.
  if (kept[0].ends_with(':') && !contains(kept[0], " ")) {
    line = std::find_if(line, all.end(), [](const std::string& one) { return !trim(one).empty(); });
    if (line != all.end()) kept[0] += " " + trim(*line++);
  }
  for (; line != all.end() && kept.size() <= context_lines; ++line) {
    if (!line->empty() && !line->starts_with(' ')) break;
    if (!trim(*line).empty()) kept.push_back(*line);
  }
  // CMake's first line only says where.
  if (kept[0].starts_with("CMake Error") && kept[0].ends_with(':') && kept.size() > 1) {
    kept[0] += " " + trim(kept[1]);
    kept.erase(kept.begin() + 1);
  }
  for (std::string& one : kept) one.resize(std::min(one.size(), line_limit));
  return join(kept, "\n");
}

}  // namespace

std::string first_error(std::string_view output) {
  const Strings all = lines(output);
  for (const auto test : {is_tool_error, is_python_error}) {
    const auto found = std::ranges::find_if(all, test);
    if (found != all.end()) return with_context(all, found);
  }
  // Otherwise the last thing said before the wheel builder's own complaint.
  const auto end =
      std::ranges::find_if(all, [](const std::string& line) { return contains(line, "Failed to build"); });
  const auto last = std::find_if(std::make_reverse_iterator(end), all.rend(),
                                 [](const std::string& line) { return !trim(line).empty(); });
  return last == all.rend() ? std::string() : trim(*last).substr(0, line_limit);
}

std::optional<NoVerdict> build_obstacle(std::string_view output) {
  for (const std::string& line : lines(output)) {
    const std::string reason = "the build was stopped: " + trim(line).substr(0, line_limit);
    if (!shortage_in(line).empty()) return NoVerdict{State::error, reason};
    if (contains_any(line, {"Could not resolve host", "Temporary failure in name resolution",
                            "Name or service not known", "Network is unreachable"})) {
      return NoVerdict{State::unavailable, reason};
    }
    if (contains_any(line, {"error: Python.h: No such file", "error: 'Python.h' file not found"})) {
      return NoVerdict{State::unavailable, "this Python has no headers; its -dev package would supply them"};
    }
    if (contains(line, "CMake was unable to find a build program"))
      return NoVerdict{State::unavailable, "CMake finds neither make nor ninja on this machine"};
  }
  return std::nullopt;
}

std::string lacking_for_torch(std::string_view output) {
  if (contains(output, "Caffe2 version uses CUDA")) return "the toolkit";
  return contains(output, "Caffe2 version uses cuDNN") ? "cuDNN" : "";
}

bool asks_for_nvcc(std::string_view output) {
  return contains_any(output, {"CUDA_HOME environment variable is not set",
                               "mismatches the version that was used", "No CMAKE_CUDA_COMPILER",
                               "Failed to find nvcc", "nvcc: not found", "nvcc: command not found"});
}

}  // namespace matrix
