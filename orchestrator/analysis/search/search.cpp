#include "analysis/search/search.hpp"

#include <algorithm>

namespace matrix {
namespace {

/// Whether the rejection is of nothing but a torch that is older than the set's, which nobody misses.
bool is_about_older_torch(const Rejection& rejection, const Versions& set) {
  return rejection.packages.size() == 1 &&
         version_less(public_version(Requirement::lenient(rejection.packages.front()).specifier.pinned()),
                      public_version(set.at("torch")));
}

/// Gives the search the sets that uv resolves on the request's indexes, and their faults.
class IndexSets : public SetProvider {
 public:
  IndexSets(const CheckServices& services, IndexClient& client, const Request& request, Budget& budget)
      : client_(client),
        request_(request),
        resolver_(services, client, request, budget),
        judge_(services, resolver_, request, client.python().wanted, budget) {}

  ResolverAnswer resolve(const Strings& constraints, const ReleaseFaults& faults) override {
    try {
      Packages packages = resolver_.resolve(constraints, faults);
      Versions set = versions_of(packages);
      if (request_.installed_torch) set["torch"] = request_.installed_torch->name;
      sets_.try_emplace(set, std::move(packages));
      return {std::move(set)};
    } catch (const NotPublished& conflict) {
      return {.refusal = {conflict.explanation(), conflict.packages()}};
    }
  }

  ReleaseFaults judge(const Versions& set) override { return judge_.judge(sets_.at(set), set); }

  Versions newest() override {
    Strings requirements;
    for (const Requirement& one : request_.packages) {
      if (one.url.empty() && one.specifier.pinned().empty())
        requirements.push_back(one.name + one.specifier.text());
    }
    if (request_.named("torch") == nullptr && !request_.installed_torch) requirements.emplace_back("torch");
    return versions_of(resolver_.newest(requirements));
  }

  Resolution search(const std::optional<Versions>& rival) {
    SetSearch search(*this, request_.priorities(), request_.tolerated, request_.known);
    const SearchResult result = search.run(rival);
    Resolution resolution{.rejected = judge_.reasons(),
                          .refusal = result.best.refusal,
                          .is_declared_conflict = sets_.empty(),
                          .unread = judge_.unread()};
    append(resolution.unread, resolver_.unread());
    if (const std::optional<Versions>& set = result.best.set) {
      resolution.solution =
          solution_of({request_, result, search.faults(), judge_, resolver_, client_}, *set, sets_.at(*set));
      std::erase_if(resolution.rejected, [&](const Rejection& one) {
        return is_about(one, *set) || (!request_.start && is_about_older_torch(one, *set));
      });
    }
    return resolution;
  }

  const std::string& torch_without_gpu() const { return judge_.torch_without_gpu(); }

 private:
  static Versions versions_of(const Packages& packages) {
    Versions versions;
    for (const Package& package : packages) versions[package.name] = package.version;
    return versions;
  }

  IndexClient& client_;
  const Request& request_;
  SetResolver resolver_;
  SetJudge judge_;
  std::map<Versions, Packages> sets_;
};

/// The request for the builds of one variant; empty if that has no torch that the request allows.
std::optional<Request> for_variant(IndexClient& client, Request request, const std::string& variant) {
  const std::optional<Package> newest = client.newest_of_variant(request.torch().text, variant);
  const std::optional<Indexes> indexes =
      newest ? client.with_variant(request.indexes, variant) : std::nullopt;
  if (!newest || !indexes) return std::nullopt;
  request.indexes = *indexes;
  request.variant = variant;
  request.constraints.push_back("torch<=" + public_version(newest->version));
  return request;
}

bool is_better(const Solution& one, const Solution& other, const Priorities& priorities) {
  return one.severity != other.severity ? one.severity < other.severity
                                        : priorities.prefers(one.versions, other.versions);
}

}  // namespace

Resolution search_indexes(const CheckServices& services, IndexClient& client, const Request& request,
                          Budget& budget) {
  IndexSets sets(services, client, request, budget);
  Resolution best = sets.search({});
  const Requirement torch = request.torch();
  if (sets.torch_without_gpu().empty() || request.installed_torch || !torch.url.empty() ||
      !local_version(torch.specifier.pinned()).empty())
    return best;

  bool has_variant = false;
  for (const std::string& variant : client.variants_for_machine(request.indexes, sets.torch_without_gpu())) {
    const std::optional<Request> there =
        variant == request.variant ? std::nullopt : for_variant(client, request, variant);
    if (!there) continue;
    has_variant = true;
    const bool is_sound = best.solution && best.solution->severity == Severity::none;
    Resolution other = IndexSets(services, client, *there, budget)
                           .search(is_sound ? std::optional(best.solution->versions) : std::nullopt);
    best.rejected.insert(best.rejected.end(), other.rejected.begin(), other.rejected.end());
    append(best.unread, other.unread);
    if (other.solution &&
        (!best.solution || is_better(*other.solution, *best.solution, request.priorities())))
      best.solution = std::move(other.solution);
  }
  if (!has_variant && client.unreachable().empty() && !request.indexes.no_index)
    best.warnings.push_back("PyTorch's index has no build of " + torch.text +
                            " that could suit this machine's GPU and driver.");
  return best;
}

}  // namespace matrix
