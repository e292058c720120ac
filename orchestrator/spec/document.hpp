#pragma once

#include "system/files/files.hpp"
#include "text/text.hpp"

namespace matrix {

/// A YAML value with its position in its file. Scalars stay text as they were typed, so 3.10 is not 3.1.
/// Every accessor that meets the wrong shape throws BadInput with the file, the line and a caret.
class Node {
 public:
  struct File {
    std::string name;
    Strings lines;
  };
  enum class Shape { null, scalar, list, map };

  bool is_null() const { return shape_ == Shape::null; }
  bool is_map() const { return shape_ == Shape::map; }
  bool is_list() const { return shape_ == Shape::list; }

  const std::string& text() const;
  /// Reads true/false, yes/no or on/off.
  bool flag() const;
  double positive_number() const;
  /// Reads a whole number above 0.
  int count() const;
  /// Returns the items of a list. Null gives no items, and any other value is a list of just itself.
  std::vector<const Node*> items() const;
  Strings texts() const;
  /// Reads a map of environment variables.
  StringMap variables() const;

  /// Refuses anything but a map whose keys are all in `known`, naming the nearest known key.
  void allow_keys(const Strings& known) const;
  /// Returns the value of `key` in a map, or null if the key is missing.
  const Node* find(std::string_view key) const;
  const Node& at(std::string_view key) const;
  std::string text_of(std::string_view key, const std::string& otherwise = {}) const;
  Strings texts_of(std::string_view key) const;
  /// Returns the one key of `choices` that the map has. Empty if it has none; throws if it has two.
  std::string one_of(const Strings& choices) const;
  /// The values of a map, each with its `key()`.
  const std::vector<Node>& members() const;
  const std::string& key() const { return key_; }

  /// "file:line"
  std::string where() const;
  [[noreturn]] void fail(const std::string& problem) const;
  /// Throws unless `word` is in `known`, suggesting the nearest known word. `what` says what kind of word it
  /// is.
  void require_known(const std::string& what, const std::string& word, const Strings& known) const;

 private:
  friend class DocumentReader;

  std::string subject() const;

  std::shared_ptr<const File> file_;
  int line_ = 0;
  int column_ = 0;
  Shape shape_ = Shape::null;
  std::string key_;
  std::string text_;
  std::vector<Node> children_;
};

inline constexpr std::size_t file_size_limit = 1'000'000;
inline constexpr int nesting_limit = 32;
/// The most values, and the most bytes of text, that a document may have once its aliases are expanded.
inline constexpr std::size_t value_limit = 200'000;
inline constexpr std::size_t expanded_text_limit = 20'000'000;

/// Reads one YAML document, with anchors and merge keys applied. Repeated keys are errors.
Node parse_document(const std::string& text, const std::string& name, std::size_t most_values = value_limit);
Node read_document(const fs::path& file);

}  // namespace matrix
