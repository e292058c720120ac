#pragma once

#include <string>
#include <string_view>

namespace matrix {

/// Where a file, an index or a repository is. Text without a scheme is all path.
class Url {
 public:
  Url() = default;
  explicit Url(std::string_view text);
  static Url of_path(std::string_view path);

  /// Returns the whole URL, with its credentials.
  std::string text() const { return scheme_ + (user_.empty() ? "" : user_ + "@") + host_ + rest_; }
  /// Returns the whole URL without its credentials.
  std::string anonymous() const { return scheme_ + host_ + rest_; }
  /// Scheme, host and port.
  std::string origin() const { return scheme_ + host_; }
  /// `user:password`, still percent-encoded; empty if it has none.
  const std::string& credentials() const { return user_; }
  Url with_credentials(std::string credentials) const;

  bool is_local() const { return scheme_ == "file://"; }
  /// Returns the decoded path of a file:// URL.
  std::string path() const;
  /// Returns the last part of the path, decoded and without a query.
  std::string file() const;

 private:
  std::string scheme_;
  std::string user_;
  std::string host_;
  std::string rest_;
};

/// The "user:password" part of a URL, percent-encoded. With no password, it is the user alone.
std::string url_login(const std::string& user, const std::string& password);

}  // namespace matrix
