#include "services/tools/downloads.hpp"

#include <fmt/format.h>

#include "model/state.hpp"

namespace matrix {

void require_version(const Package& package, const FileVersion& served) {
  const bool other_size = package.size != 0 && served.size != 0 && package.size != served.size;
  if (other_size || served.has_other_etag(package.stamp)) {
    throw InfrastructureError(
        State::unavailable,
        fmt::format("the server sent another file than the {} that was resolved: the {} differs",
                    package.url.file(), other_size ? "size" : "ETag"));
  }
}

void require_hash(const Package& package, const std::string& sha256) {
  if (package.sha256.empty() || package.sha256 == sha256) return;
  throw InfrastructureError(State::error, fmt::format("{} has the hash {}, not the promised {}",
                                                      package.url.file(), sha256, package.sha256));
}

}  // namespace matrix
