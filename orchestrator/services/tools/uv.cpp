#include "services/tools/uv.hpp"

#include <fmt/format.h>

#include "services/tools/shortage.hpp"
#include "services/tools/uv_downloads.hpp"

namespace matrix {
namespace {

constexpr double resolve_timeout = 1800;

/// uv splits a path at its spaces.
std::string as_url(const std::string& place) {
  return place.starts_with('/') ? Url::of_path(place).text() : place;
}

}  // namespace

Indexes Indexes::after(const Sources& sources) const {
  Indexes all{urls, sources.find_links};
  if (!sources.index.empty() && !contains(urls, sources.index))
    all.urls.insert(all.urls.begin(), sources.index);
  append(all.find_links, find_links);
  all.public_only = public_only && all.urls == urls;
  return all;
}

Strings Indexes::arguments() const {
  Strings words;
  for (const std::string& url : urls) words.push_back("--index=" + as_url(url));
  if (exclusive && !urls.empty()) words.push_back("--default-index=" + as_url(urls.front()));
  if (!default_url.empty() && (!exclusive || urls.empty()))
    words.push_back("--default-index=" + as_url(default_url));
  if (no_index || (exclusive && links_only)) words.emplace_back("--no-index");
  // PyTorch's index answers 403 for what it lacks, which ends uv's usual search.
  if (!exclusive && !urls.empty())
    words.emplace_back(newest_wins ? "--index-strategy=unsafe-best-match"
                                   : "--index-strategy=unsafe-first-match");
  if (refresh || no_cache) words.emplace_back(no_cache ? "--no-cache" : "--refresh");
  for (const std::string& name : refreshed) words.push_back("--refresh-package=" + name);
  for (const std::string& link : find_links) words.push_back("--find-links=" + as_url(link));
  return words;
}

Command Indexes::command(const Toolbox& tools, const Strings& words) const {
  Command command = uv_command(tools, words);
  append(command.words, arguments());
  command.timeout = resolve_timeout;
  if (exclusive && (links_only || !urls.empty())) {
    for (const char* name : {"UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"})
      command.env.erase(name);
  }
  return command;
}

Command uv_command(const Toolbox& tools, const Strings& arguments) {
  const fs::path program =
      find_program(lookup(tools.own, "MATRIX_UV", "uv"),
                   own_program().parent_path().string() + ":" + tools.scrubbed.at("PATH"));
  if (program.empty())
    throw InfrastructureError(State::unavailable, "uv is not installed; `pip install uv` supplies it");
  Command command{.words = {fs::absolute(program)}, .env = tools.installer, .folder = uv_folder};
  append(command.words, arguments);
  // uv links the files of its cache into environments, so an edit in one of the user's changes their cache.
  command.env["UV_CACHE_DIR"] = tools.cache.downloads("uv");
  command.env.emplace("UV_SYSTEM_CERTS", "1");
  command.env.emplace("UV_HTTP_TIMEOUT", std::to_string(tools.network.timeout));
  for (const char* name : {"UV_NO_PROGRESS", "UV_NO_WRAP", "NO_COLOR"}) command.env[name] = "1";
  return command;
}

void clear_uv_cache(const Toolbox& tools) {
  for (const fs::path& folder : tools.cache.all_downloads("uv")) {
    if (!fs::exists(folder / "CACHEDIR.TAG")) continue;
    Command command = uv_command(tools, {"cache", "clean", "--cache-dir", folder});
    command.env["UV_LOCK_TIMEOUT"] = "5";
    tools.runner.run(command);
  }
}

Outcome run_uv(const Toolbox& tools, Command command) {
  // uv's three retries take ten seconds to give up on a server that is not there. Only one that answers
  // badly gets them.
  const bool hurried = command.env.emplace("UV_HTTP_RETRIES", "1").second;
  UvDownloads downloads(tools.network.listener);
  command.on_output = [&](std::string_view output) { downloads.read(output); };
  Outcome outcome = tools.runner.run(command);
  if (!outcome.ok() && hurried && uv_network_error(outcome).is_transient()) {
    command.env.erase("UV_HTTP_RETRIES");
    outcome = tools.runner.run(command);
  }
  if (outcome.ok()) return outcome;

  if (outcome.timed_out) {
    throw InfrastructureError(State::unavailable,
                              "not reachable: no answer within " + duration_text(command.timeout),
                              ErrorKind::unreachable);
  }
  rule_out_shortage(tools, outcome);
  if (const InfrastructureError refusal = uv_network_error(outcome); refusal.http_status() == 401) {
    for (const auto& [name, value] : command.env) {
      const std::string password = replace_all(name, "_USERNAME", "_PASSWORD");
      if (matches("UV_INDEX_*_USERNAME", name) && lookup(command.env, password).empty())
        throw InfrastructureError(refusal.state(), fmt::format("{} is not set; {}", password, refusal.what()),
                                  refusal.kind(), refusal.http_status());
    }
  }
  throw_uv_error(outcome);
}

}  // namespace matrix
