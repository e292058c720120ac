#include "services/resolve/index_checker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <optional>
#include <utility>

#include "packages/requirement.hpp"
#include "services/project_files/requirements_file.hpp"
#include "services/resolve/pytorch_index.hpp"

namespace matrix {
namespace {

/// How many packages are tried in the search for one that an index lists.
constexpr std::size_t witness_limit = 20;
constexpr int forbidden = 403;

/// Each index that uv searches, alone. Pages of links are left out, since uv fails if one is refused.
std::vector<Indexes> each_index(const Indexes& indexes) {
  std::vector<Indexes> each;
  if (indexes.no_index || (indexes.exclusive && indexes.links_only)) return each;
  for (const std::string& url : indexes.urls) each.push_back({.urls = {url}, .exclusive = true});
  if (!indexes.exclusive || each.empty()) each.push_back({.default_url = indexes.default_url});
  return each;
}

/// The names of the requirements that are looked up on an index.
Strings listed_names(const Strings& requirements) {
  Strings names;
  for (const std::string& text : requirements) {
    const Requirement one = Requirement::lenient(text);
    if (one.url.empty() && !one.name.empty()) names.push_back(one.name);
  }
  return names;
}

bool names_server(const Strings& texts) { return contains_any(join(texts, " "), {"http://", "https://"}); }

/// A reply's status and the start of its body. The status is 0 if there was no reply.
std::pair<long, std::string> fetch_page(const Network& network, const Url& url) {
  constexpr std::size_t body_limit = 1'000'000;
  std::string body;
  try {
    const auto keep = [&](std::string_view bytes) { body += bytes.substr(0, body_limit - body.size()); };
    return {transfer(network, {.url = url.text(), .on_data = keep}).status, body};
  } catch (const InfrastructureError& trouble) {
    return {trouble.http_status(), ""};
  }
}

[[noreturn]] void refuse_page(const std::string& index, const std::string& name, PageState reply) {
  const char* what = reply == PageState::refused ? "was refused with 403"
                     : reply == PageState::empty ? "lists no file, and may be another page"
                                                 : "is missing, though it must be there";
  throw InfrastructureError(State::unavailable,
                            fmt::format("not reachable: the page of {} on {} {}", name,
                                        index.empty() ? "the default index" : mask_urls(index), what));
}

}  // namespace

/// One answer of uv's: its output, or the error in which it says that there is no solution.
struct IndexChecker::Reply {
  std::string text;
  std::optional<NoSolution> failure;
  std::exception_ptr thrown;

  Reply(const Ask& ask, const Indexes& indexes) {
    try {
      text = ask(indexes);
    } catch (const NoSolution& error) {
      text = error.what();
      failure = error;
      thrown = std::current_exception();
    }
  }

  /// Whether uv has failed, and not because of the files that it saw of the package.
  bool may_lack_page(const Strings& names) const {
    return failure && (names.size() != 1 || failure->page_of(names.front()) != PageState::listed);
  }
  std::string get() const {
    if (thrown) std::rethrow_exception(thrown);
    return text;
  }
};

std::string IndexChecker::url_of(const Indexes& index) const {
  if (!index.urls.empty()) return index.urls.front();
  if (!index.default_url.empty()) return index.default_url;
  return lookup(tools_.installer, "UV_DEFAULT_INDEX", lookup(tools_.installer, "UV_INDEX_URL"));
}

bool IndexChecker::is_public(const Indexes& indexes) const {
  return indexes.arguments().empty() && !settings_.changes_resolution;
}

bool IndexChecker::has_one_place(const Indexes& indexes) const {
  const bool settings_add_places = settings_.indexes.size() > (url_of({}).empty() ? 0 : 1);
  return !settings_add_places && each_index(indexes).size() + indexes.find_links.size() <= 1;
}

bool IndexChecker::is_refreshed(const Question& question) {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(question.requirements, [&](const std::string& text) {
    return refreshed_.contains(
        {question.indexes.arguments(), required_name(text), question.with_dependencies});
  });
}

void IndexChecker::mark_refreshed(const Question& question) {
  const std::scoped_lock lock(mutex_);
  for (const std::string& text : question.requirements)
    refreshed_.emplace(question.indexes.arguments(), required_name(text), question.with_dependencies);
}

IndexChecker::Reply IndexChecker::first_reply(const Question& question, const Ask& ask) {
  // Only the public index never replaces a file, so a page that uv has kept of another may be out of date.
  if (is_public(question.indexes) || settings_.offline || question.with_dependencies ||
      question.requirements.size() > 1 || is_refreshed(question))
    return {ask, question.indexes};
  Indexes indexes = question.indexes;
  indexes.refreshed = listed_names(question.requirements);
  Reply reply(ask, indexes);
  mark_refreshed(question);
  return reply;
}

std::string IndexChecker::answer(const Question& question, const Ask& ask) {
  const Indexes& indexes = question.indexes;
  const Reply first = first_reply(question, ask);
  const Strings names = listed_names(question.requirements);
  const std::vector<Indexes> each = each_index(indexes);
  const bool has_urls = names_server(question.requirements);
  if (settings_.offline || (each.empty() && !names_server(indexes.find_links) && !has_urls))
    return first.get();
  // If uv has read only one page for each package, then whatever it found there shows that the page came.
  if (!question.with_dependencies && !has_urls && has_one_place(indexes) && !first.may_lack_page(names)) {
    const std::scoped_lock lock(mutex_);
    if (!each.empty() && names.size() == 1 && !first.text.empty())
      pages_[each.front().arguments()][names.front()] = PageState::listed;
    return first.get();
  }

  const Indexes repeated = for_repeat(question);
  Reply last(ask, repeated);
  if (repeated.refresh) mark_refreshed(question);
  if (last.text != first.text) {
    const Reply second = std::exchange(last, Reply(ask, repeated));
    // uv need not explain a conflict in the same words each time.
    const bool all_fail = first.failure && second.failure && last.failure;
    if (last.text != first.text && last.text != second.text && !all_fail) {
      throw InfrastructureError(State::unavailable,
                                "not reachable: the indexes gave three different answers for " +
                                    mask_urls(join(question.requirements, ", ")).substr(0, 200));
    }
  }
  require_answers(question, last.failure ? &*last.failure : nullptr);
  return last.get();
}

Indexes IndexChecker::for_repeat(const Question& question) {
  Indexes indexes = question.indexes;
  // A wrong page stays in uv's cache if the right one forbids caching, so every repeat has to pass it by.
  if (!question.with_dependencies) {
    indexes.refreshed = listed_names(question.requirements);
    indexes.refresh = indexes.refresh || names_server(question.requirements);
    return indexes;
  }
  // uv never asks PyTorch's index again for a wheel's metadata, not even with --refresh. But release
  // candidates and nightlies are replaced under their names.
  indexes.no_cache = std::ranges::any_of(each_index(indexes), [&](const Indexes& index) {
    return cpu_index_beside(tools_, url_of(index)).has_value();
  });
  // A search resolves the same packages many times. The public index's pages are cached, so one refresh
  // serves.
  indexes.refresh = indexes.refresh || !is_public(question.indexes) || !is_refreshed(question);
  return indexes;
}

void IndexChecker::require_answers(const Question& question, const NoSolution* failure) {
  const Strings names = listed_names(question.requirements);
  Strings unseen;
  if (failure != nullptr) {
    std::ranges::copy_if(failure->packages(), std::back_inserter(unseen), [&](const std::string& name) {
      const std::optional<PageState> page = failure->page_of(name);
      return page ? page != PageState::listed : contains(names, name);
    });
  }
  for (const std::string& url : question.indexes.find_links) require_links(url);
  for (const Indexes& index : each_index(question.indexes)) {
    for (const std::string& name : unseen) {
      // A search meets many conflicts, and those say nothing against the pages of their packages.
      const bool anew = !question.with_dependencies || failure->page_of(name).has_value();
      require_page(name, {index, question.python, anew}, names);
    }
    // With several places, uv passes over one that refuses everything.
    if (unseen.empty() && !names.empty() && !has_one_place(question.indexes))
      require_page(names.front(), {index, question.python}, names);
  }
}

void IndexChecker::require_answer(const std::string& name, const Indexes& index, const fs::path& python) {
  require_page(name, {index, python}, {});
  for (const std::string& url : index.find_links) require_links(url);
}

void IndexChecker::require_links(const std::string& url) {
  if (const std::scoped_lock lock(mutex_);
      settings_.offline || !names_server({url}) || checked_links_.contains(url))
    return;
  const auto fetch = [&](const std::string& page) {
    return fetch_page(tools_.network, credentials_.authorize(Url(page), {}));
  };
  // A page may be empty, but a login page also comes for an address at which there can be none.
  const auto [status, body] = fetch(url);
  if (status == 200 && !contains_any(body, {".whl", ".tar.", ".zip"}) && fetch(url + "-/-").first == 200) {
    throw InfrastructureError(
        State::unavailable,
        fmt::format("not reachable: {} lists no file, and may be another page", mask_urls(url)));
  }
  const std::scoped_lock lock(mutex_);
  checked_links_.insert(url);
}

void IndexChecker::require_page(const std::string& name, const Visit& visit, const Strings& others) {
  const PageState page = page_of(name, visit);
  if (page == PageState::listed || visit.index.links_only) return;
  const std::string url = url_of(visit.index);
  if (const std::scoped_lock lock(mutex_); pages_[visit.index.arguments()][name] == PageState::listed)
    refuse_page(url, name, page);
  // PyTorch's index answers 403 for what it lacks, as does a proxy that forbids the host.
  if (const std::optional<std::string> cpu = cpu_index_beside(tools_, url); cpu && page != PageState::empty) {
    if (name != "torch" && page_of("torch", visit) == PageState::listed) return;
    const PageState of_cpu =
        page_of("torch", {{.urls = {*cpu}, .exclusive = true}, visit.python, visit.anew});
    if (of_cpu != PageState::listed) refuse_page(*cpu, "torch", of_cpu);
  } else if (page != PageState::absent && !means_absent(page, name, visit, others)) {
    refuse_page(url, name, page);
  }
}

bool IndexChecker::means_absent(PageState reply, const std::string& name, const Visit& visit,
                                Strings others) {
  const std::string url = url_of(visit.index);
  if (!names_server({url})) return !url.empty();
  const auto fetch = [&](const std::string& page) {
    const Url whole(url + (url.ends_with('/') ? "" : "/") + page);
    return fetch_page(tools_.network, credentials_.authorize(whole, visit.index));
  };
  if (reply == PageState::empty && contains(lower(fetch(name + "/").second), "links for")) return true;
  // No package can have this name, so the reply shows what the index says of packages that it lacks.
  if (fetch("-/").first != (reply == PageState::refused ? forbidden : 200)) return false;
  // It says the same of everything unless some page does come.
  if (reply == PageState::refused && fetch("").first == 200) return true;
  {
    const std::scoped_lock lock(mutex_);
    if (witnesses_.contains(url)) others.insert(others.begin(), witnesses_.at(url));
    for (const auto& [known, page] : pages_[visit.index.arguments()]) {
      if (page == PageState::listed) others.insert(others.begin(), known);
    }
  }
  others.resize(std::min(others.size(), witness_limit));
  return std::ranges::any_of(others, [&](const std::string& other) {
    return other != name && page_of(other, visit) == PageState::listed;
  });
}

void IndexChecker::add_witness(const std::string& name, const Indexes& indexes) {
  const std::scoped_lock lock(mutex_);
  witnesses_[url_of(indexes)] = name;
}

bool IndexChecker::lists(const std::string& name, const Indexes& index, const fs::path& python) {
  return page_of(name, {index, python}) == PageState::listed ||
         page_of(name, {index, python, true}) == PageState::listed;
}

PageState IndexChecker::page_of(const std::string& name, const Visit& visit) {
  const Strings key = visit.index.arguments();
  if (const std::scoped_lock lock(mutex_); !visit.anew && pages_[key].contains(name))
    return pages_[key][name];
  Indexes index = visit.index;
  if (!settings_.offline) index.refreshed = {name};
  const ScratchFolder folder;
  PageState page = PageState::listed;
  try {
    run_uv(tools_, index.command(tools_, {"pip", "compile", write_requirements(folder, "in.txt", {name}),
                                          "--python", visit.python, "--no-deps", "--no-build"}));
  } catch (const NoSolution& failure) {
    page = failure.page_of(name).value_or(PageState::listed);
  }
  const std::scoped_lock lock(mutex_);
  PageState& known = pages_[key].try_emplace(name, page).first->second;
  if (known != PageState::listed) known = page;
  return page;
}

}  // namespace matrix
