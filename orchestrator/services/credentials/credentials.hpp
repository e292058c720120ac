#pragma once

#include "engine/memo.hpp"
#include "packages/url.hpp"
#include "services/tools/uv.hpp"

namespace matrix {

/// Finds passwords where uv does, for the files that we fetch ourselves: in the URLs of the matrix, the
/// environment and uv.toml, in a named index's variables, in the store of `uv auth login`, and in a keyring.
/// The netrc file is left to the transfer.
class Credentials {
 public:
  explicit Credentials(const Toolbox& tools) : tools_(tools) {}

  /// `url` with what is known for its server.
  Url authorize(const Url& url, const Indexes& indexes);

  /// Whether the user's settings name any index or page of links.
  bool has_own_indexes();

 private:
  struct Settings {
    std::vector<Url> indexes;  ///< With what the variables of their names add.
    std::vector<Url> logins;
    bool keyring = false;
  };
  Settings read_settings() const;
  std::string ask_keyring(const Url& index);

  const Toolbox& tools_;
  Memo<int, Settings> settings_;
  Memo<std::string, std::string> asked_;
};

}  // namespace matrix
