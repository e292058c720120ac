#include "text/secrets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <functional>
#include <ranges>
#include <utility>

namespace matrix {
namespace {

constexpr std::string_view mask_text = "***";
constexpr std::string_view url_ends = " \t\r\n\"`<>\\";
/// Masking a shorter value would blot out ordinary words.
constexpr std::size_t shortest_secret = 7;
/// No common word has this many letters.
constexpr std::size_t longest_word = 16;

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
  // ccache's remote storage takes its options after bars.
  for (std::size_t start = url.find_first_of("?|"); start != std::string_view::npos;
       start = url.find_first_of("&|", start + 1)) {
    const std::string_view field = url.substr(start + 1, url.find_first_of("&|#'", start + 1) - start - 1);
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
  std::erase_if(found, [](const Part& part) {
    return part.text.empty() || (part.text.starts_with("${") && part.text.ends_with('}'));
  });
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

/// The letters that `text` has inside any longer base64, where `offset` bytes of a group of three precede it.
std::string base64_inside(std::string_view text, std::size_t offset) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string letters;
  for (std::size_t bit = 2 * (3 - offset) % 6; bit + 6 <= 8 * text.size(); bit += 6) {
    const auto byte = [&](std::size_t at) {
      return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
    };
    letters += digits[(byte(bit / 8) << 8 | byte(bit / 8 + 1)) >> (10 - bit % 8) & 63];
  }
  return letters;
}

/// The ways in which programs print a value: in a URL, in quotes, or in an Authorization header.
Strings other_spellings(const std::string& value) {
  const std::string escaped = replace_all(value, "\\", "\\\\");
  return {percent_encoded(value, "._-~"),   replace_all(escaped, "\"", "\\\""),
          replace_all(escaped, "'", "\\'"), replace_all(value, "'", "'\\''"),
          base64_inside(value, 0),          base64_inside(value, 1),
          base64_inside(value, 2)};
}

std::string reference_to(const std::string& variable) { return fmt::format("${{{}}}", variable); }

std::string with_values(std::string text, const StringMap& variables) {
  for (const auto& [name, value] : variables) text = replace_all(std::move(text), reference_to(name), value);
  return text;
}

/// `url` without the login of its first URL.
std::string without_login(std::string url) {
  const std::size_t start = url.find("://");
  const std::size_t size =
      start == std::string::npos ? 0 : user_part(std::string_view(url).substr(start + 3)).size();
  return size == 0 ? url : url.erase(start + 3, size + 1);
}

/// Takes each ${NAME} out of the single quotes of a shell command, so that the shell expands it.
std::string unquoted(std::string_view command) {
  Strings parts = split(command, '\'');
  bool quoted = false;
  for (std::string& part : parts) {
    const bool escapes_quote = !quoted && part.ends_with('\\');
    for (std::size_t at = 0; quoted && (at = part.find("${", at)) != std::string::npos;) {
      const std::size_t end = part.find('}', at);
      if (end == std::string::npos ||
          !std::ranges::all_of(part.substr(at + 2, end - at - 2),
                               [](char letter) { return is_alnum_or(letter, "_"); }))
        break;
      part.insert(end + 1, "\"'").insert(at, "'\"");
      at = end + 5;
    }
    if (!escapes_quote) quoted = !quoted;
  }
  return join(parts, "'");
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

void Secrets::declare(const std::string& name) {
  names_ += name + '\n';
  std::erase_if(values_, [&](const Value& value) { return contains(name, value.text); });
}

void Secrets::add(const std::string& text, const std::string& variable) {
  if (text.size() < shortest_secret || contains(names_, text)) return;
  const auto insert = [this](Value value) {
    const auto known = std::ranges::find(values_, value.text, &Value::text);
    if (known == values_.end()) {
      const auto size = [](const Value& one) { return one.text.size(); };
      values_.insert(std::ranges::upper_bound(values_, size(value), std::greater(), size), std::move(value));
    } else if (!value.variable.empty()) {
      known->variable = value.variable;
      known->is_certain = known->is_certain || value.is_certain;
    }
  };
  insert({text, variable,
          text.size() >= longest_word || std::ranges::any_of(words_of(variable), is_strong_word)});
  for (std::string& spelling : other_spellings(text)) insert({std::move(spelling)});
}

void Secrets::learn_urls(std::string_view text) {
  if (contains(text, "://")) urls_.append(text) += '\n';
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

void Secrets::learn_options(const std::string& value) {
  std::string spaced = value;
  std::ranges::replace_if(spaced, [](char letter) { return contains("|;,&\"'{}\t\n", {&letter, 1}); }, ' ');
  Strings words = split(spaced, ' ');
  std::erase_if(words, [](const std::string& word) { return word.empty() || word == ":"; });
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string name = words[i].substr(0, words[i].find('='));
    const bool is_secret = !contains(name, "/") && std::ranges::any_of(words_of(name), is_strong_word);
    if (is_secret && name != words[i]) {
      if (const std::string given = words[i].substr(name.size() + 1); !is_place(name, given)) add(given);
    } else if (i + 1 < words.size() && !is_place(name, words[i + 1]) &&
               ((is_secret && (name.starts_with("--") || name.ends_with(':') || value.starts_with('{'))) ||
                matches_any({"Bearer", "*[=:]Bearer", "Basic", "*[=:]Basic"}, words[i]))) {
      add(words[i + 1]);
    }
  }
}

void Secrets::learn(const StringMap& variables) {
  for (const auto& [name, value] : variables) {
    learn_urls(value);
    learn_options(value);
    if (!names_a_secret(name) || is_place(name, value)) continue;
    for (const std::string& line : lines(value)) add(line, line == value ? name : "");
    if (!value.empty() && value.size() < shortest_secret &&
        matches_any({"*passw*d*", "*passphrase*", "*secret", "*token"}, lower(name)))
      append_once(short_secrets_, fmt::format("{}={}", name, value));
  }
}

void Secrets::learn_references(std::string_view text, const StringMap& variables) {
  for (const std::string& word : split(text, ' ')) {
    const std::size_t first = word.find("${");
    const std::size_t last = word.rfind('}');
    if (first == std::string::npos || last == std::string::npos || last < first) continue;
    // What leads up to a variable keeps a short value from being replaced anywhere else.
    const std::size_t start = std::min(word.find("://"), first);
    const std::string written = word.substr(start, last + 1 - start);
    const std::string expanded = with_values(written, variables);
    if (!contains(expanded, "://") || expanded == written) continue;
    references_[expanded] = written;
    const std::string plain = without_login(word.substr(start));
    if (contains(plain, "${")) {
      const std::string rest = plain.substr(0, plain.rfind('}') + 1);
      references_[without_login(with_values(rest, variables))] = rest;
    }
    for (const auto& [name, value] : variables) {
      if (value.size() >= longest_word && contains(written, reference_to(name))) add(value, name);
    }
  }
}

std::string Secrets::as_written(std::string_view text) const {
  std::string result(text);
  // In reverse order, a part comes before any shorter part that it starts with.
  for (const auto& [expanded, written] : std::views::reverse(references_))
    result = replace_all(std::move(result), expanded, written);
  return result;
}

std::string Secrets::mask(std::string_view text) const {
  std::string result = mask_urls(as_written(text));
  for (const Value& value : values_) result = replace_all(std::move(result), value.text, mask_text);
  for (const std::string& one : short_secrets_)
    result =
        replace_all(std::move(result), one, fmt::format("{}={}", one.substr(0, one.find('=')), mask_text));
  return result;
}

std::string Secrets::mask_command(std::string_view command) const {
  Strings words = split(as_written(command), ' ');
  for (std::string& word : words) {
    const std::size_t url = word.find("://");
    for (const Value& value : values_) {
      if (url == std::string::npos || !value.is_certain) continue;
      word = word.substr(0, url) +
             replace_all(word.substr(url), value.text,
                         value.variable.empty() ? std::string(mask_text) : reference_to(value.variable));
    }
  }
  const std::string masked = mask_identity(join(words, " "));
  return masked == command ? masked : unquoted(masked);
}

std::string Secrets::mask_identity(std::string_view text) const {
  std::string result = change_parts(as_written(text), [this](const Part& part) {
    if (matches_any({"[*][*][*][0-9]", "[*][*][*][0-9][0-9]"}, std::string(part.text)))
      return std::string(part.text);
    const auto known = tokens_.find(part.place);
    if (known == tokens_.end() || !contains(known->second, part.token())) return numbered_mask(0);
    return numbered_mask(std::ranges::find(known->second, part.token()) - known->second.begin());
  });
  // Some servers take a token as a folder's name.
  for (const Value& value : values_) {
    if (value.is_certain && contains(result, "://"))
      result = replace_all(std::move(result), fmt::format("/{}/", value.text), "/***/");
  }
  return result;
}

std::string Secrets::unmask_identity(std::string_view text) const {
  std::string url(text);
  if (const std::size_t at = url.find("/***/"); at != std::string::npos) {
    const std::string start = url.substr(0, at + 1);
    const auto fits = [&](const Value& value) {
      return value.is_certain && contains(urls_, start + value.text + "/");
    };
    if (std::ranges::count_if(values_, fits) == 1)
      url.replace(at + 1, mask_text.size(), std::ranges::find_if(values_, fits)->text);
  }
  return change_parts(url, [this](const Part& part) {
    const auto known = tokens_.find(part.place);
    for (std::ptrdiff_t i = 0; known != tokens_.end() && i < std::ssize(known->second); ++i) {
      if (part.text == numbered_mask(i)) return known->second[i];
    }
    return std::string(part.text);
  });
}

bool Secrets::may_be_in(const std::string& json) const {
  // The spellings of a value include the one that JSON gives it.
  return mask(json) != json;
}

}  // namespace matrix
