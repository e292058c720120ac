#pragma once

#include "text/text.hpp"

namespace matrix {

/// The name of a cached thing: a hash of all its inputs, each under a label, so that two keys can say where
/// they differ.
class Key {
 public:
  static constexpr std::size_t hash_length = 24;

  /// `kind` is the cache's folder for such things. Raise `format` when their layout or making changes.
  Key(std::string kind, int format);

  Key& add(std::string_view label, std::string_view value);
  Key& add(std::string_view label, const Strings& values);
  /// The values enter as hashes: they may be secret.
  Key& add(std::string_view label, const StringMap& variables);
  Key& add(std::string_view label, const Key& other) { return add(label, other.hash()); }
  /// Takes over the inputs of another key, each under its own label.
  Key& include(const Key& other);

  const std::string& kind() const { return kind_; }
  /// "label: value" lines.
  const std::string& transcript() const { return transcript_; }
  std::string hash() const;

 private:
  std::string kind_;
  std::string transcript_;
};

/// The labels whose values differ between two transcripts.
Strings changed_labels(std::string_view before, std::string_view after);

}  // namespace matrix
