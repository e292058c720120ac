#pragma once

#include "system/files/files.hpp"
#include "text/text.hpp"

namespace matrix {

/// A YAML value that knows where it stands. Scalars stay text as they were typed, so 3.10 is not 3.1. Every
/// accessor that meets the wrong shape throws BadInput with the file, the line and a caret.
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
  bool flag() const;
  double positive_number() const;
  int count() const;
  /// The items of a list; any other value is a list of itself.
  std::vector<const Node*> items() const;
  Strings texts() const;
  StringMap variables() const;

  /// Refuses anything but a map whose keys are all in `known`, naming the nearest known key.
  void allow_keys(const Strings& known) const;
  const Node* find(std::string_view key) const;
  const Node& at(std::string_view key) const;
  std::string text_of(std::string_view key, const std::string& otherwise = {}) const;
  Strings texts_of(std::string_view key) const;
  /// The one key of `choices` that the map has; empty if it has none, and an error if it has two.
  std::string one_of(const Strings& choices) const;
  /// The values of a map, each with its `key()`.
  const std::vector<Node>& members() const;
  const std::string& key() const { return key_; }

  /// "file:line"
  std::string where() const;
  [[noreturn]] void fail(const std::string& problem) const;
  /// Fails with the nearest of `known`, unless `word` is among them.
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
/// Counted with aliases expanded, as is the text.
inline constexpr std::size_t value_limit = 200'000;
inline constexpr std::size_t expanded_text_limit = 20'000'000;

/// Reads one YAML document, with anchors and merge keys applied. Repeated keys are errors.
Node parse_document(const std::string& text, const std::string& name);
Node read_document(const fs::path& file);
/// As much of the file as `parse_document` needs to read it or to refuse it.
std::string read_text(const fs::path& file);

}  // namespace matrix
