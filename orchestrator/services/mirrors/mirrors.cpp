#include "services/mirrors/mirrors.hpp"

#include <fmt/format.h>

#include <csignal>
#include <optional>

#include "services/tools/shortage.hpp"
#include "system/git/repository.hpp"

namespace matrix {

const fs::path& Mirrors::mirror(const std::string& url) {
  const auto make = [&] {
    return tools_.cache.obtain(Key("mirrors", 1).add("url", Url(url).anonymous()), git::init_mirror);
  };
  return mirrors_.get(url, make).path;
}

void Mirrors::fetch(const std::string& url, const std::string& wanted) {
  fetched_.get({url, wanted}, [&] {
    const FileLock turn(mirror(url) / "fetching", FileLock::Mode::exclusive);
    Command command{
        .words = {own_program(), fetch_command, mirror(url)}, .env = tools_.own, .timeout = 4 * 3600};
    if (!wanted.empty()) command.words.push_back(wanted);
    command.env[fetch_url_variable] = url;
    const Outcome outcome = tools_.runner.run(command);
    if (outcome.ok()) return true;
    if (outcome.signal == SIGALRM) {
      throw InfrastructureError(State::unavailable,
                                fmt::format("cannot fetch {}: the server does not answer", mask_urls(url)));
    }
    rule_out_shortage(tools_, outcome);
    const bool ours = outcome.signal != 0;
    const std::string reason = trim(outcome.tail);
    throw InfrastructureError(ours ? State::error : State::unavailable,
                              reason.empty() ? outcome.describe() : reason);
  });
}

std::string Mirrors::look_up(const std::string& url, const std::string& ref) {
  const fs::path& folder = mirror(url);
  if (const auto known = git::is_full_id(ref) ? git::find_commit(folder, ref) : std::nullopt) return *known;
  fetch(url, "");
  if (ref.starts_with("refs/") && !starts_with_any(ref, {"refs/heads/", "refs/tags/"})) fetch(url, ref);
  std::string refusal;
  if (git::is_full_id(ref) && !git::find_commit(folder, ref)) {
    // No branch or tag leads to it, but a willing server hands it over by its id.
    try {
      fetch(url, lower(ref));
    } catch (const InfrastructureError& trouble) {
      refusal = fmt::format(" ({})", trouble.what());
    }
  }
  if (const auto found = git::find_commit(folder, ref)) return *found;
  throw InfrastructureError(
      State::unavailable, fmt::format("{} has no tag, branch or commit {}{}", mask_urls(url), ref, refusal));
}

std::string Mirrors::pin(const std::string& url, const std::string& ref) {
  const auto ask = [&] { return Pin{.commit = look_up(url, ref)}; };
  return pins_.get({LockQuery::Kind::commit, {ref}, Url(url).anonymous()}, std::nullopt, ask).commit;
}

fs::path Mirrors::mirror_with(const std::string& url, const std::string& commit) {
  look_up(url, commit);
  return mirror(url);
}

git::History Mirrors::tagged_history(const std::string& url, const std::string& commit) {
  try {
    // The mirror may have the commit from before it was tagged.
    fetch(url, "");
  } catch (const InfrastructureError&) {
    if (!git::find_commit(mirror(url), commit)) throw;
  }
  return git::history_of(mirror_with(url, commit), commit);
}

git::History Mirrors::history(const std::string& url, const std::string& ref) {
  return tagged_history(url, pin(url, ref));
}

void Mirrors::check_out(const std::string& url, const git::History& history, const fs::path& folder,
                        bool submodules) {
  for (const git::Submodule& module : git::check_out(mirror(url), url, history, folder)) {
    if (!submodules) return;
    check_out(module.url, tagged_history(module.url, module.commit), folder / module.path, true);
  }
}

}  // namespace matrix
