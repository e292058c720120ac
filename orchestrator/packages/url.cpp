#include "packages/url.hpp"

#include "text/secrets.hpp"

namespace matrix {

Url::Url(std::string_view text) {
  if (const std::size_t end = text.find("://"); end != std::string_view::npos) {
    scheme_ = text.substr(0, end + 3);
    user_ = user_part(text.substr(scheme_.size()));
    text.remove_prefix(scheme_.size() + user_.size() + (user_.empty() ? 0 : 1));
    host_ = text.substr(0, text.find('/'));
  }
  rest_ = text.substr(host_.size());
}

Url Url::of_path(std::string_view path) { return Url("file://" + percent_encoded(path, "/._-")); }

Url Url::with_credentials(std::string credentials) const {
  Url url = *this;
  url.user_ = std::move(credentials);
  return url;
}

std::string Url::path() const { return percent_decoded(host_ + rest_); }

std::string Url::file() const {
  return file_name(percent_decoded(file_name(rest_.substr(0, rest_.find_first_of("?#")))));
}

std::string url_login(const std::string& user, const std::string& password) {
  return percent_encoded(user) + (password.empty() ? "" : ":" + percent_encoded(password));
}

}  // namespace matrix
