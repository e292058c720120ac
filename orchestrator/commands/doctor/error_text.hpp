#pragma once

#include <map>
#include <set>
#include <string>

#include "model/cause.hpp"

namespace matrix {

/// Collects the text to explain, piece by piece. Of a long log, only its end and the pieces that show a cause
/// are kept, so a log of any size takes little memory.
class ErrorText {
 public:
  void add(std::string piece);
  std::string text() const { return kept_ + last_; }

 private:
  /// Whether the text shows a cause that the kept pieces do not.
  bool shows_more(const std::string& text);

  std::string kept_;
  std::string last_;
  std::map<CauseId, std::set<std::string>> summaries_;
};

}  // namespace matrix
