#pragma once

#include <map>

#include "text/text.hpp"

namespace matrix {

/// `text` with the passwords and tokens of every URL in it masked.
std::string mask_urls(std::string_view text);
/// Returns `text` without the passwords of its URLs, for cache keys. A token with no password stays, since
/// another token may mean another user.
std::string without_passwords(std::string_view text);
/// Returns the `user:password` of a URL that is given from after its "://". Empty if it has none.
std::string_view user_part(std::string_view url);
/// A part of a URL with each %XX as its byte.
std::string percent_decoded(std::string_view text);

/// The passwords and tokens that a run knows of, so that they can be kept out of all that it writes.
class Secrets {
 public:
  /// Registers a name that appears in results, such as a row's. No part of that name is later taken for a
  /// secret.
  void declare(const std::string& name) { names_ += name + '\n'; }
  /// Learns the credentials of the URLs in `text`, in case a program prints them bare.
  void learn_urls(std::string_view text);
  /// Learns the credentials of URLs in the variables, and the values of variables whose names suggest a
  /// secret.
  void learn(const StringMap& variables);

  /// Returns `text` with all credentials in URLs, and every learnt secret, replaced by ***.
  std::string mask(std::string_view text) const;
  /// Masks only URLs, and keeps different tokens distinct: a server's first token is ***, its second ***2.
  /// Use it for text that identifies something.
  std::string mask_identity(std::string_view text) const;
  /// Undoes `mask_identity` for the tokens that have been learnt.
  std::string unmask_identity(std::string_view text) const;
  /// Whether masking might change a string of this JSON document.
  bool may_be_in(const std::string& json) const;

 private:
  void add(const std::string& value);

  Strings values_;
  std::string names_;
  std::map<std::string, Strings> tokens_;  ///< The tokens, by server and by position in its URLs.
};

}  // namespace matrix
