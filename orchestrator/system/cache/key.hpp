#pragma once

#include "text/text.hpp"

namespace matrix {

/// The name of a cached thing: a hash of all its inputs, each under a label, so that two keys can say where
/// they differ.
class Key {
 public:
  static constexpr std::size_t hash_length = 24;

  /// `kind` names the cache's subfolder for such things. Raise `format` when their layout, or the way they
  /// are made, changes.
  Key(std::string kind, int format);

  Key& add(std::string_view label, std::string_view value);
  Key& add(std::string_view label, const Strings& values);
  /// Adds environment variables. Only hashes of their values are recorded, since the values may be secret.
  Key& add(std::string_view label, const StringMap& variables);
  Key& add(std::string_view label, const Key& other) { return add(label, other.hash()); }
  /// Takes over the inputs of another key, each under its own label.
  Key& include(const Key& other);

  const std::string& kind() const { return kind_; }
  /// Returns the inputs as "label: value" lines, which are the text that is hashed.
  const std::string& transcript() const { return transcript_; }
  std::string hash() const;

 private:
  std::string kind_;
  std::string transcript_;
};

/// The labels whose values differ between two transcripts.
Strings changed_labels(std::string_view before, std::string_view after);

}  // namespace matrix
