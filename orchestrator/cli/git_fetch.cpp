#include "cli/command.hpp"
#include "cli/output.hpp"
#include "services/mirrors/mirrors.hpp"
#include "system/git/fetch.hpp"

namespace matrix {

Subcommand git_fetch_command() {
  auto words = std::make_shared<std::pair<std::string, std::string>>();
  const auto execute = [words] {
    const StringMap env = own_environment();
    try {
      git::fetch(words->first, lookup(env, fetch_url_variable), words->second, env,
                 Network::from(env).timeout);
      return 0;
    } catch (const InfrastructureError& trouble) {
      tell(trouble.what());
      return 3;
    }
  };
  return {
      fetch_command, "", "", {{"mirror", &words->first, "", "", true}, {"wanted", &words->second}}, execute};
}

}  // namespace matrix
