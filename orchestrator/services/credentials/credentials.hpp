#pragma once

#include "engine/memo.hpp"
#include "packages/url.hpp"
#include "services/project_files/uv_settings.hpp"
#include "services/tools/uv.hpp"

namespace matrix {

/// Finds passwords where uv does, for the files that we fetch ourselves: in the URLs of the matrix, the
/// environment and uv.toml, in a named index's variables, in the store of `uv auth login`, and in a keyring.
/// The netrc file is left to the transfer.
class Credentials {
 public:
  Credentials(const Toolbox& tools, const UvSettings& settings) : tools_(tools), settings_(settings) {}

  /// Returns `url` with the login for its server, if a login is known.
  Url authorize(const Url& url, const Indexes& indexes);

 private:
  std::string ask_keyring(const Url& index);

  const Toolbox& tools_;
  const UvSettings& settings_;
  Memo<std::string, std::string> asked_;
};

}  // namespace matrix
