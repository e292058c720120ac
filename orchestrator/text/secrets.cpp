#include "text/secrets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <functional>
#include <utility>

namespace matrix {
namespace {

constexpr std::string_view mask_text = "***";
constexpr std::string_view url_ends = " \t\r\n\"`<>\\";
/// Masking a shorter value would blot out ordinary words.
constexpr std::size_t shortest_secret = 7;

/// Words that mean a secret even inside a longer one, as in PGPASSWORD.
bool is_strong_word(const std::string& word) {
  return matches_any({"*token", "*tokens", "*passw*d*", "*passphrase*", "*secret*", "*apikey*", "*accesskey*",
                      "*privatekey*", "*authkey*", "*licen?ekey*"},
                     word);
}

/// "secret" and "key" of SECRET_KEY2, secret-key and secretKey.
Strings words_of(const std::string& name) {
  std::string words;
  for (const unsigned char letter : name) {
    if (std::isupper(letter) != 0 && !words.empty() &&
        std::islower(static_cast<unsigned char>(words.back())) != 0)
      words += ' ';
    words += std::isalpha(letter) != 0 ? static_cast<char>(letter) : ' ';
  }
  return split(lower(trim(words)), ' ');
}

bool names_a_secret(const std::string& name) {
  static const Strings weak{"pass",      "pwd",  "pw",     "credential", "credentials",  "creds",
                            "key",       "keys", "bearer", "jwt",        "cookie",       "webhook",
                            "signature", "sig",  "pat",    "auth",       "authorization"};
  // CI often names a version or a branch in such a key, and masking those would blot out the grid's names.
  if (matches_any({"*cache?key*", "*public?key*"}, lower(name))) return false;
  return std::ranges::any_of(
      words_of(name), [](const std::string& word) { return is_strong_word(word) || contains(weak, word); });
}

/// A path is where a secret is kept, not the secret. But one in base64 may start with a slash too.
bool is_place(const std::string& name, const std::string& value) {
  const Strings words = words_of(name);
  return value.starts_with('/') && (std::ranges::none_of(words, is_strong_word) ||
                                    contains(Strings{"file", "path", "dir"}, words.back()));
}

/// A secret part of a URL.
struct Part {
  std::string_view text;
  std::string place;  ///< The server, and where in its URLs this stands.
  bool is_user = false;

  /// What tells it from others in its place.
  std::string token() const { return std::string(is_user ? text.substr(0, text.find(':')) : text); }
};

/// Adds the secret parts of a URL that starts after its "://", in order.
void find_in_url(std::string_view url, std::vector<Part>& found) {
  const std::string_view user = user_part(url);
  url.remove_prefix(user.empty() ? 0 : user.size() + 1);
  const std::string server(url.substr(0, url.find('/')));
  if (!user.empty() && user != "git") found.push_back({user, server, true});
  // conda channels carry their token as the first two parts of the path.
  const std::string_view path = url.substr(server.size());
  if (path.starts_with("/t/"))
    found.push_back({path.substr(3, path.find_first_of("/?", 3) - 3), server + "/t"});
  for (std::size_t start = url.find('?'); start != std::string_view::npos; start = url.find('&', start + 1)) {
    const std::string_view field = url.substr(start + 1, url.find_first_of("&#'", start + 1) - start - 1);
    const std::size_t equals = field.find('=');
    if (equals != std::string_view::npos && names_a_secret(std::string(field.substr(0, equals)))) {
      found.push_back({field.substr(equals + 1), fmt::format("{}?{}", server, field.substr(0, equals))});
    }
  }
}

std::vector<Part> find_in_urls(std::string_view text) {
  std::vector<Part> found;
  for (std::size_t at = 0; (at = text.find("://", at)) != std::string_view::npos;) {
    at += 3;
    const std::string_view rest = text.substr(at, text.find("://", at) - at);
    find_in_url(rest.substr(0, rest.find_first_of(url_ends)), found);
  }
  return found;
}

template <class Change>
std::string change_parts(std::string_view text, const Change& change) {
  std::string result;
  std::size_t done = 0;
  for (const Part& part : find_in_urls(text)) {
    const auto start = static_cast<std::size_t>(part.text.data() - text.data());
    if (start < done) continue;
    result.append(text.substr(done, start - done)).append(change(part));
    done = start + part.text.size();
  }
  return result.append(text.substr(done));
}

std::string numbered_mask(std::ptrdiff_t index) {
  return fmt::format("{}{}", mask_text, index == 0 ? "" : std::to_string(index + 1));
}

}  // namespace

std::string_view user_part(std::string_view url) {
  const std::string_view authority = url.substr(0, url.find('/'));
  std::size_t at = authority.rfind('@');
  // What follows the colon is no port, so it is a password that was pasted with a slash in it.
  const std::size_t colon = authority.find(':');
  if (at == std::string_view::npos && colon != std::string_view::npos && !authority.starts_with('[') &&
      (colon + 1 == authority.size() ||
       authority.find_first_not_of("0123456789", colon + 1) != std::string_view::npos)) {
    at = url.find('@');
  }
  return at == std::string_view::npos ? std::string_view() : url.substr(0, at);
}

std::string mask_urls(std::string_view text) { return Secrets().mask_identity(text); }

std::string without_passwords(std::string_view text) { return change_parts(text, std::mem_fn(&Part::token)); }

std::string percent_decoded(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned code = 0;
    const std::string_view digits = text.substr(i + 1, 2);
    if (text[i] == '%' && digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), code, 16).ptr == digits.end()) {
      result += static_cast<char>(code);
      i += 2;
    } else {
      result += text[i];
    }
  }
  return result;
}

void Secrets::add(const std::string& value) {
  if (value.size() < shortest_secret || contains(values_, value) || contains(names_, value)) return;
  // Longest first, or one that starts with another would keep its end.
  values_.insert(std::ranges::upper_bound(values_, value.size(), std::greater(), &std::string::size), value);
}

void Secrets::learn_urls(std::string_view text) {
  for (const Part& part : find_in_urls(text)) {
    append_once(tokens_[part.place], part.token());
    std::string_view secret = part.text;
    const std::size_t colon = secret.find(':');
    // With no password to speak of, the user's name is the token.
    if (colon != std::string_view::npos) {
      const std::string_view password = secret.substr(colon + 1);
      secret = password.empty() || password == "x-oauth-basic" ? secret.substr(0, colon) : password;
    }
    add(std::string(secret));
    add(percent_decoded(secret));
  }
}

void Secrets::learn(const StringMap& variables) {
  for (const auto& [name, value] : variables) {
    learn_urls(value);
    if (!names_a_secret(name) || is_place(name, value)) continue;
    for (const std::string& line : lines(value)) add(line);
  }
}

std::string Secrets::mask(std::string_view text) const {
  std::string result = mask_urls(text);
  for (const std::string& value : values_) result = replace_all(std::move(result), value, mask_text);
  return result;
}

std::string Secrets::mask_identity(std::string_view text) const {
  std::string result = change_parts(text, [this](const Part& part) {
    if (matches_any({"[*][*][*][0-9]", "[*][*][*][0-9][0-9]"}, std::string(part.text)))
      return std::string(part.text);
    const auto known = tokens_.find(part.place);
    if (known == tokens_.end() || !contains(known->second, part.token())) return numbered_mask(0);
    return numbered_mask(std::ranges::find(known->second, part.token()) - known->second.begin());
  });
  // Some servers take a token as a folder's name. No common word is that long.
  for (const std::string& value : values_) {
    if (value.size() >= 16 && contains(result, "://"))
      result = replace_all(std::move(result), fmt::format("/{}/", value), "/***/");
  }
  return result;
}

std::string Secrets::unmask_identity(std::string_view text) const {
  return change_parts(text, [this](const Part& part) {
    const auto known = tokens_.find(part.place);
    for (std::ptrdiff_t i = 0; known != tokens_.end() && i < std::ssize(known->second); ++i) {
      if (part.text == numbered_mask(i)) return known->second[i];
    }
    return std::string(part.text);
  });
}

bool Secrets::may_be_in(const std::string& json) const {
  // JSON escapes quotes and backslashes, so a value with one would not be found in the text.
  return mask(json) != json || std::ranges::any_of(values_, [](const std::string& value) {
           return value.find_first_of("\"\\") != std::string::npos;
         });
}

}  // namespace matrix
