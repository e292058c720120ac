#pragma once

// Helpers that several files of table tests share.

#include <gtest/gtest.h>

#include <functional>

#include "model/cause.hpp"
#include "model/state.hpp"

namespace matrix {

/// A cause's id as JSON and the reports spell it.
inline std::string id_text(const Cause& cause) { return to_string(cause.id); }

inline Strings id_texts(const std::vector<Cause>& causes) {
  Strings ids;
  ids.reserve(causes.size());
  for (const Cause& cause : causes) ids.push_back(id_text(cause));
  return ids;
}

/// A cause's summary, evidence and fix, each on its own lines.
inline std::string full_text(const Cause& cause) {
  return cause.summary + "\n" + join(cause.evidence, "\n") + "\n" + cause.fix;
}

/// Succeeds if `text` contains every one of `parts`.
inline testing::AssertionResult contains_all(const std::string& text, const Strings& parts) {
  for (const std::string& part : parts) {
    if (!contains(text, part)) return testing::AssertionFailure() << "'" << part << "' is not in: " << text;
  }
  return testing::AssertionSuccess();
}

/// The message of the BadInput that `work` throws. The test fails if `work` throws nothing.
inline std::string bad_input_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const BadInput& error) {
    return error.what();
  }
  ADD_FAILURE() << "the input was accepted";
  return "";
}

/// `text` as PowerShell saves it: UTF-16 with a byte order mark and CRLF. No character may be past U+00FF.
inline std::string as_windows_utf16(const std::string& text) {
  std::string bytes = "\xff\xfe";
  unsigned high_bits = 0;
  for (const unsigned char byte : replace_all(text, "\n", "\r\n")) {
    if (byte >= 0xC0) {
      high_bits = (byte & 3U) << 6U;
    } else {
      bytes += {static_cast<char>(byte < 0x80 ? byte : high_bits | (byte & 0x3FU)), '\0'};
    }
  }
  return bytes;
}

}  // namespace matrix
