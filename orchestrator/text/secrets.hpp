#pragma once

#include "text/text.hpp"

namespace matrix {

/// `text` with the passwords and tokens of every URL in it masked.
std::string mask_urls(std::string_view text);
/// The URL without its `user:password@`.
std::string without_credentials(const std::string& url);
/// The URL's `user:password`, still percent-encoded; empty if it has none.
std::string credentials_of(const std::string& url);
/// A part of a URL with each %XX as its byte.
std::string percent_decoded(std::string_view text);
/// The URL's scheme, host and port.
std::string origin_of(const std::string& url);

/// The passwords and tokens that a run knows of, so that they can be kept out of all that it writes.
class Secrets {
 public:
  /// Learns the credentials of the URLs in `text`, in case a program prints them bare.
  void learn_urls(std::string_view text);
  /// Learns those, and the values of variables whose names say that they are secret.
  void learn(const StringMap& variables);

  std::string mask(std::string_view text) const;
  /// Whether masking might change a string of this JSON document.
  bool may_be_in(const std::string& json) const;

 private:
  void add(const std::string& value);

  Strings values_;
};

}  // namespace matrix
