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
  /// Registers a name that appears in results, such as a row's. No part of that name is taken for a secret.
  void declare(const std::string& name);
  /// Learns the credentials of the URLs in `text`, in case a program prints them bare.
  void learn_urls(std::string_view text);
  /// Learns the credentials of URLs in the variables, and the values of variables whose names suggest a
  /// secret.
  void learn(const StringMap& variables);
  /// Learns the URLs in `text` that are written with a ${NAME} of the variables. From then on they are shown
  /// as they were written, whatever the variable is called.
  void learn_references(std::string_view text, const StringMap& variables);

  /// Returns `text` with all credentials in URLs, and every learnt secret, replaced by ***.
  std::string mask(std::string_view text) const;
  /// Masks only URLs, and keeps different tokens distinct: a server's first token is ***, its second ***2.
  /// Use it for text that identifies something.
  std::string mask_identity(std::string_view text) const;
  /// Masks only the URLs of a shell command. A secret from a variable becomes ${NAME}, so the command still
  /// runs.
  std::string mask_command(std::string_view command) const;
  /// Undoes `mask_identity` for the tokens that have been learnt.
  std::string unmask_identity(std::string_view text) const;
  /// Whether masking might change a string of this JSON document.
  bool may_be_in(const std::string& json) const;

 private:
  /// One spelling of a secret.
  struct Value {
    std::string text;
    std::string variable;     ///< The variable whose whole value this is, if there is one.
    bool is_certain = false;  ///< The value is no common word, going by its length or its variable's name.
  };

  void add(const std::string& text, const std::string& variable = {});
  void learn_options(const std::string& value);
  std::string as_written(std::string_view text) const;

  std::vector<Value> values_;  ///< Longest first, or one that starts with another would keep its end.
  Strings short_secrets_;      ///< "NAME=value" for each secret that is too short to be masked by itself.
  StringMap references_;       ///< How the user wrote parts of URLs, by what those parts expand to.
  std::string urls_;           ///< All the texts with URLs that have been learnt.
  std::string names_;
  std::map<std::string, Strings> tokens_;  ///< The tokens, by server and by position in its URLs.
};

}  // namespace matrix
