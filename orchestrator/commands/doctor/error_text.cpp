#include "commands/doctor/error_text.hpp"

#include <utility>

#include "diagnose/explain.hpp"

namespace matrix {

bool ErrorText::shows_more(const std::string& text) {
  constexpr std::size_t pieces_for_a_cause = 3;
  const Cause cause = explain_text(text).findings.front();
  std::set<std::string>& known = summaries_[cause.id];
  return known.size() < pieces_for_a_cause && known.insert(cause.summary).second;
}

void ErrorText::add(std::string piece) {
  if (!last_.empty() && shows_more(last_)) kept_ += last_;
  last_ = std::move(piece);
}

}  // namespace matrix
