#pragma once

#include <functional>

#include "model/event.hpp"
#include "text/text.hpp"

namespace matrix {

/// How to reach servers. Proxies come from the usual variables and passwords also from the netrc file.
struct Network {
  std::string certificates;  ///< A file of trusted roots in place of the system's.
  std::string netrc;         ///< The netrc file to use in place of ~/.netrc.
  int timeout = 30;          ///< Seconds without a byte before a server counts as stalled.
  bool retries = true;
  /// Gets the progress of downloads that take a while; may be empty.
  Listener listener;

  /// Reads the settings from SSL_CERT_FILE, NETRC and MATRIX_NETWORK_TIMEOUT.
  static Network from(const StringMap& variables);
};

struct HttpResponse {
  long status = 0;
  StringMap headers;  ///< Names in lower case.
};

struct HttpRequest {
  std::string url;
  bool head = false;  ///< Headers only.
  std::string range;  ///< "0-99", as in HTTP.
  /// Called before each try, so that what an earlier one delivered can be dropped.
  std::function<void()> on_start;
  /// Called in each try before its first data.
  std::function<void(const StringMap&)> on_headers;
  /// Called with each piece of the body.
  std::function<void(std::string_view)> on_data;
  std::string method;  ///< The method that sends `body`, such as "POST"; empty for GET and HEAD.
  std::string body;
  Strings headers;  ///< Lines such as "Accept: text/html". Authorization follows no redirect to another host.
};

/// Makes one request, following redirects, and tries again where that can help: a 429, a 5xx, a stalled or
/// cut connection. Anything but success is an InfrastructureError that names the URL, without its
/// credentials.
HttpResponse transfer(const Network& network, const HttpRequest& request);

/// What a server says of a file in the headers of a reply. A field that the server does not give is empty.
struct FileVersion {
  std::uint64_t size = 0;  ///< The size of the whole file, also in a reply that holds only a range.
  std::string etag;
  std::string modified;

  static FileVersion of(const StringMap& headers);
  /// Asks the server, and downloads nothing. The result is empty if the server does not answer.
  static FileVersion at(const Network& network, const std::string& url);

  /// The text for `Package::stamp`. Where the server does not say how old the file is, each call gives
  /// another.
  std::string stamp() const;
  /// Whether the ETag differs from the one with which `earlier` ends, which is a stamp or an ETag.
  bool has_other_etag(const std::string& earlier) const;
};

}  // namespace matrix
