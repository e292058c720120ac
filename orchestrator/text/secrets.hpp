#pragma once

#include <map>

#include "text/text.hpp"

namespace matrix {

/// `text` with the passwords and tokens of every URL in it masked.
std::string mask_urls(std::string_view text);
/// `text` without the passwords of its URLs: a new password is the same user, and a new token may not be.
std::string without_passwords(std::string_view text);
/// The `user:password` of a URL that starts after its "://".
std::string_view user_part(std::string_view url);
/// A part of a URL with each %XX as its byte.
std::string percent_decoded(std::string_view text);

/// The passwords and tokens that a run knows of, so that they can be kept out of all that it writes.
class Secrets {
 public:
  /// Hears of a name that results go by. No part of one is learnt as a secret afterwards.
  void declare(const std::string& name) { names_ += name + '\n'; }
  /// Learns the credentials of the URLs in `text`, in case a program prints them bare.
  void learn_urls(std::string_view text);
  /// Learns those, and the values of variables whose names say that they are secret.
  void learn(const StringMap& variables);

  std::string mask(std::string_view text) const;
  /// Masks only URLs, and keeps them apart: a server's first token is ***, its second ***2.
  std::string mask_identity(std::string_view text) const;
  /// The reverse, for the tokens that have been learnt.
  std::string unmask_identity(std::string_view text) const;
  /// Whether masking might change a string of this JSON document.
  bool may_be_in(const std::string& json) const;

 private:
  void add(const std::string& value);

  Strings values_;
  std::string names_;
  std::map<std::string, Strings> tokens_;  ///< By their server and their place in its URLs.
};

}  // namespace matrix
