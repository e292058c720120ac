#include "spec/document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "model/state.hpp"
#include "text/secrets.hpp"

namespace matrix {

std::string Node::where() const { return fmt::format("{}:{}", file_->name, line_ + 1); }

void Node::fail(const std::string& problem) const {
  std::string message = fmt::format("{}: {}", where(), problem);
  if (line_ >= 0 && static_cast<std::size_t>(line_) < file_->lines.size()) {
    const std::string& line = file_->lines[line_];
    const std::size_t indent = mask_urls(line.substr(0, std::max(column_, 0))).size();
    // A line that may set a secret is not shown.
    const bool shown =
        line.size() < 200 && !contains(line, std::string_view("\0", 1)) &&
        !contains_any(lower(line), {"token", "pass", "secret", "_key", "_pat", "_pwd", "auth", "credential"});
    if (shown) message += fmt::format("\n  {}\n  {}^", line, std::string(indent, ' '));
  }
  throw BadInput(mask_urls(message));
}

void Node::require_known(const std::string& what, const std::string& word, const Strings& known) const {
  if (contains(known, word)) return;
  if (known.empty()) fail(fmt::format("unknown {} '{}'; none is defined", what, word));
  fail(fmt::format("unknown {} '{}'; did you mean '{}'? (valid here: {})", what, word,
                   nearest(word.substr(0, 100), known), join(known, ", ")));
}

std::string Node::subject() const { return key_.empty() ? "this" : fmt::format("'{}'", key_); }

const std::string& Node::text() const {
  if (shape_ == Shape::null) fail(subject() + " has no value");
  if (shape_ == Shape::map)
    fail(subject() + " must be text; put quotes around text with a '{' or ': ' in it");
  if (shape_ == Shape::list) fail(subject() + " must be one value, not a list");
  return text_;
}

bool Node::flag() const {
  const std::string word = lower(text());
  if (contains(Strings{"true", "yes", "on"}, word)) return true;
  if (!contains(Strings{"false", "no", "off"}, word)) fail(subject() + " must be true or false");
  return false;
}

double Node::positive_number() const {
  const std::string& digits = text();
  double number = 0;
  const char* end = digits.data() + digits.size();
  const bool valid = std::from_chars(digits.data(), end, number).ptr == end && number > 0 && number <= 1e6;
  if (!valid)
    fail(fmt::format("{} must be a number above 0 and at most 1000000, not '{}'", subject(), digits));
  return number;
}

int Node::count() const {
  const double number = positive_number();
  if (number != static_cast<int>(number)) fail(subject() + " must be a whole number");
  return static_cast<int>(number);
}

std::vector<const Node*> Node::items() const {
  if (shape_ != Shape::list && shape_ != Shape::null) return {this};
  std::vector<const Node*> result;
  result.reserve(children_.size());
  for (const Node& child : children_) result.push_back(&child);
  return result;
}

Strings Node::texts() const {
  Strings result;
  for (const Node* item : items()) result.push_back(item->text());
  return result;
}

const std::vector<Node>& Node::members() const {
  if (shape_ != Shape::map && shape_ != Shape::null) fail(subject() + " must be a map of 'key: value' pairs");
  return children_;
}

StringMap Node::variables() const {
  StringMap result;
  for (const Node& member : members()) {
    if (member.key_.empty() || contains(member.key_, "=")) member.fail("this cannot be a variable's name");
    result[member.key_] = member.is_null() ? "" : member.text();
  }
  return result;
}

void Node::allow_keys(const Strings& known) const {
  for (const Node& member : members()) member.require_known("key", member.key_, known);
}

const Node* Node::find(std::string_view key) const {
  const auto found = std::ranges::find(members(), key, &Node::key_);
  return found == children_.end() ? nullptr : &*found;
}

const Node& Node::at(std::string_view key) const {
  const Node* found = find(key);
  if (found == nullptr) fail(fmt::format("the key '{}' is missing", key));
  return *found;
}

std::string Node::text_of(std::string_view key, const std::string& otherwise) const {
  const Node* found = find(key);
  return found != nullptr ? found->text() : otherwise;
}

Strings Node::texts_of(std::string_view key) const {
  const Node* found = find(key);
  return found != nullptr ? found->texts() : Strings();
}

std::string Node::one_of(const Strings& choices) const {
  std::string chosen;
  for (const Node& member : members()) {
    if (!contains(choices, member.key_)) continue;
    if (!chosen.empty())
      member.fail(fmt::format("'{}' and '{}' cannot stand in one entry", chosen, member.key_));
    chosen = member.key_;
  }
  return chosen;
}

}  // namespace matrix
