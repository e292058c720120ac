#include "system/fetch/transfer.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <utility>

#include "model/state.hpp"
#include "system/fetch/download_progress.hpp"
#include "system/signals/signals.hpp"
#include "text/secrets.hpp"

namespace matrix {
namespace {

constexpr int tries = 3;

struct Attempt {
  const HttpRequest& request;
  DownloadProgress& progress;
  HttpResponse response;
  std::exception_ptr failure;
  std::array<char, CURL_ERROR_SIZE> message{};
  long bytes_sent = 0;
  bool has_data = false;
};

std::size_t on_data(char* bytes, std::size_t /*one*/, std::size_t size, Attempt* attempt) {
  try {
    if (!std::exchange(attempt->has_data, true) && attempt->request.on_headers)
      attempt->request.on_headers(attempt->response.headers);
    if (attempt->request.on_data) attempt->request.on_data({bytes, size});
    return size;
  } catch (...) {
    attempt->failure = std::current_exception();
    return 0;
  }
}

std::size_t on_header(char* bytes, std::size_t /*one*/, std::size_t size, Attempt* attempt) {
  const std::string_view line(bytes, size);
  const std::size_t colon = line.find(':');
  if (line.starts_with("HTTP/")) {
    attempt->response.headers.clear();
  } else if (colon != std::string_view::npos) {
    attempt->response.headers[lower(trim(line.substr(0, colon)))] = trim(line.substr(colon + 1));
  }
  return size;
}

int on_progress(Attempt* attempt, curl_off_t total, curl_off_t now, curl_off_t /*up*/, curl_off_t /*sent*/) {
  constexpr curl_off_t worth_telling = 1'000'000;
  const std::string& url = attempt->request.url;
  if (std::max(total, now) >= worth_telling)
    attempt->progress.report(file_name(url.substr(0, url.find_first_of("?#"))), now, total);
  return interrupt_signal();
}

CURLcode perform(const Network& network, Attempt& attempt) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  // One handle a thread keeps its connections open from one request to the next.
  thread_local const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
  if (started != CURLE_OK || !handle) return CURLE_FAILED_INIT;
  CURL* curl = handle.get();
  const HttpRequest& request = attempt.request;
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "torch-matrix");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_NETRC, static_cast<long>(CURL_NETRC_OPTIONAL));
  if (!network.netrc.empty()) curl_easy_setopt(curl, CURLOPT_NETRC_FILE, network.netrc.c_str());
  curl_easy_setopt(curl, CURLOPT_NOBODY, request.head ? 1L : 0L);
  if (!request.range.empty()) curl_easy_setopt(curl, CURLOPT_RANGE, request.range.c_str());
  if (!request.method.empty()) {
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.c_str());
    curl_easy_setopt(curl, CURLOPT_POSTREDIR, static_cast<long>(CURL_REDIR_POST_ALL));
  }
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, curl_slist_free_all);
  for (const std::string& line : request.headers)
    headers.reset(curl_slist_append(headers.release(), line.c_str()));
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  if (!network.certificates.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, network.certificates.c_str());
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, std::min<long>(network.timeout, 10));
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, static_cast<long>(network.timeout));
  curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 256L * 1024);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, attempt.message.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &attempt);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &attempt);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &attempt);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  const CURLcode code = curl_easy_perform(curl);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &attempt.response.status);
  curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &attempt.bytes_sent);
  curl_easy_reset(curl);
  return code;
}

ErrorKind kind_of(CURLcode code, const Attempt& attempt) {
  switch (code) {
    case CURLE_HTTP_RETURNED_ERROR:
      return ErrorKind::http;
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_HTTP2_STREAM:
      return ErrorKind::connection_lost;
    case CURLE_OPERATION_TIMEDOUT:
      return attempt.bytes_sent > 0 ? ErrorKind::connection_lost : ErrorKind::unreachable;
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_PEER_FAILED_VERIFICATION:
      return ErrorKind::unreachable;
    default:
      return ErrorKind::other;
  }
}

InfrastructureError error_of(CURLcode code, const Attempt& attempt) {
  const std::string reason = attempt.message[0] != '\0' ? attempt.message.data() : curl_easy_strerror(code);
  const ErrorKind kind = kind_of(code, attempt);
  return {State::unavailable, mask_urls(fmt::format("cannot fetch {}: {}", attempt.request.url, reason)),
          kind, kind == ErrorKind::http ? static_cast<int>(attempt.response.status) : 0};
}

int whole_number(const std::string& text, int otherwise) {
  std::from_chars(text.data(), text.data() + text.size(), otherwise);
  return otherwise;
}

/// Thrown to end a transfer of which only the headers are needed.
struct HeadersArrived {
  StringMap headers;
};

StringMap headers_at(const Network& network, const std::string& url) {
  try {
    return transfer(network, {.url = url, .head = true}).headers;
  } catch (const InfrastructureError& trouble) {
    if (trouble.kind() != ErrorKind::http || trouble.is_transient()) throw;
  }
  // Some servers refuse HEAD, such as those that redirect to a signed URL.
  try {
    const auto stop = [](const StringMap& headers) { throw HeadersArrived{headers}; };
    return transfer(network, {.url = url, .range = "0-0", .on_headers = stop}).headers;
  } catch (const HeadersArrived& arrived) {
    return arrived.headers;
  }
}

}  // namespace

Network Network::from(const StringMap& variables) {
  return {lookup(variables, "SSL_CERT_FILE"), lookup(variables, "NETRC"),
          std::max(1, whole_number(lookup(variables, "MATRIX_NETWORK_TIMEOUT"), Network().timeout))};
}

HttpResponse transfer(const Network& network, const HttpRequest& request) {
  DownloadProgress progress(network.listener);
  for (int number = 1;; ++number) {
    if (request.on_start) request.on_start();
    Attempt attempt{request, progress};
    const CURLcode code = perform(network, attempt);
    check_interrupt();
    if (attempt.failure) std::rethrow_exception(attempt.failure);
    if (code == CURLE_OK) return attempt.response;
    if (number == tries || !network.retries || !error_of(code, attempt).is_transient())
      throw error_of(code, attempt);
    pause_for(std::clamp(whole_number(lookup(attempt.response.headers, "retry-after"), number), 0, 30));
  }
}

FileVersion FileVersion::of(const StringMap& headers) {
  const std::string length = file_name(lookup(headers, "content-range", lookup(headers, "content-length")));
  return {std::strtoull(length.c_str(), nullptr, 10), lookup(headers, "etag"),
          lookup(headers, "last-modified")};
}

FileVersion FileVersion::at(const Network& network, const std::string& url) {
  try {
    return of(headers_at(network, url));
  } catch (const InfrastructureError&) {
    // If the file is really out of reach, its download will say so.
    return {};
  }
}

std::string FileVersion::stamp() const {
  const std::string now = std::to_string(std::chrono::system_clock::now().time_since_epoch().count());
  return fmt::format("{} {}", size, !etag.empty() ? etag : !modified.empty() ? modified : now);
}

bool FileVersion::has_other_etag(const std::string& earlier) const {
  // An ETag is quoted, and a proxy may put "W/" before it.
  return etag.ends_with('"') && earlier.ends_with('"') && !earlier.ends_with(etag.substr(etag.find('"')));
}

}  // namespace matrix
