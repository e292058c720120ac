// The search for a set, on tables of releases in memory, against trying every set.

#include "analysis/search/set_search.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "analysis/search/request.hpp"

namespace matrix {
namespace {

using testing::ElementsAre;

/// Releases, what they declare, and the faults that only a judge sees. Every set has every package.
struct ReleaseTable {
  Strings names;
  std::map<std::string, Strings> versions;                   ///< Newest first.
  std::map<std::string, std::vector<Requirement>> declared;  ///< By pin.
  ReleaseFaults hidden;

  void add(const std::string& name, const std::string& version, const Strings& requirements = {}) {
    append_once(names, name);
    versions[name].insert(versions[name].begin(), version);
    const std::string pin = name + "==" + version;
    for (const std::string& text : requirements) declared[pin].push_back(Requirement::lenient(text));
  }

  /// The sets that meet what is declared, with the first package at its newest, then the second, and so on.
  std::vector<Versions> resolvable() const {
    std::vector<Versions> sets{{}};
    for (const std::string& name : names) {
      std::vector<Versions> longer;
      for (const Versions& set : sets) {
        for (const std::string& version : versions.at(name)) longer.emplace_back(set).emplace(name, version);
      }
      sets = std::move(longer);
    }
    std::erase_if(sets, [&](const Versions& set) {
      return std::ranges::any_of(declared, [&](const auto& release) {
        const std::string name = required_name(release.first);
        return release.first == name + "==" + set.at(name) && !meets(set, release.second);
      });
    });
    return sets;
  }

  static bool meets(const Versions& set, const std::vector<Requirement>& requirements) {
    return std::ranges::all_of(
        requirements, [&](const Requirement& one) { return one.specifier.admits(set.at(one.name)); });
  }

  Severity severity_of(const Versions& set) const {
    Severity worst = Severity::none;
    for (const ReleaseFault& fault : hidden) {
      if (fault.severity > worst && fault.holds_for(set)) worst = fault.severity;
    }
    return worst;
  }
};

/// Plays uv and the check on a table. With a `shuffle`, the resolver prefers the sets in no sensible order.
class TableSets : public SetProvider {
 public:
  explicit TableSets(ReleaseTable table, std::mt19937* shuffle = nullptr) : table_(std::move(table)) {
    if (shuffle != nullptr) std::ranges::shuffle(sets, *shuffle);
  }

  ResolverAnswer resolve(const Strings& constraints, const ReleaseFaults& faults) override {
    count_request();
    std::vector<Requirement> limits;
    for (const std::string& text : constraints) limits.push_back(Requirement::lenient(text));
    for (const Versions& set : sets) {
      const auto holds = [&](const ReleaseFault& fault) { return fault.holds_for(set); };
      if (ReleaseTable::meets(set, limits) && std::ranges::none_of(faults, holds)) return {set};
    }
    return {.refusal = {"no set within " + join(constraints, " ")}};
  }

  ReleaseFaults judge(const Versions& set) override {
    count_request();
    judged.push_back(set);
    ReleaseFaults faults = table_.hidden;
    std::erase_if(faults, [&](const ReleaseFault& fault) { return !fault.holds_for(set); });
    return faults;
  }

  Versions newest() override {
    count_request();
    Versions newest;
    for (const auto& [name, versions] : table_.versions) newest[name] = versions.front();
    return newest;
  }

 private:
  void count_request() {
    if (++requests == failing_request) throw InfrastructureError(State::unavailable, "not reachable");
  }

  ReleaseTable table_;

 public:
  std::vector<Versions> sets = table_.resolvable();
  std::vector<Versions> judged;
  int requests = 0;
  int failing_request = 0;  ///< The request at which the index is away; 0 for none.
};

int below(std::mt19937& chance, std::size_t limit) { return static_cast<int>(chance() % limit); }

/// Three packages and torch, with four releases each.
ReleaseTable draw_table(std::mt19937& chance, bool has_last_resorts) {
  const Strings names{"a", "b", "c", "torch"};
  const Strings relations{"==", "<", ">=", "!="};
  const auto on_another = [&](const std::string& name) {
    const std::string& other = below(chance, 2) == 0 ? names.back() : names[below(chance, names.size())];
    const std::string& relation = relations[below(chance, relations.size())];
    return other == name ? "" : fmt::format("{}{}{}", other, relation, 1 + below(chance, 4));
  };
  ReleaseTable table;
  for (const std::string& name : names) {
    for (const std::string version : {"1", "2", "3", "4"}) {
      const std::string declared = below(chance, 3) == 0 ? on_another(name) : "";
      table.add(name, version, declared.empty() ? Strings() : Strings{declared});
      const Severity severity =
          has_last_resorts && below(chance, 2) == 0 ? Severity::last_resort : Severity::fails;
      if (below(chance, 3) != 0) table.hidden.push_back({name, version, on_another(name), "", severity});
    }
  }
  return table;
}

Priorities in_order(const Strings& names) {
  return {.newest_first = names, .asked_for = {names.begin(), names.end()}};
}

std::optional<Versions> by_trying_all(const ReleaseTable& table, const Priorities& priorities) {
  std::optional<Versions> best;
  for (const Versions& set : table.resolvable()) {
    if (table.severity_of(set) == Severity::none && (!best || priorities.prefers(set, *best))) best = set;
  }
  return best;
}

SearchResult searched(TableSets& provider, const Priorities& priorities) {
  return SetSearch(provider, priorities, Severity::last_resort).run();
}

TEST(SetSearch, FindsWhatTryingEverySetFinds) {
  int found = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 chance(seed);
    const ReleaseTable table = draw_table(chance, false);
    TableSets provider(table, seed % 2 == 0 ? nullptr : &chance);
    const SearchResult result = searched(provider, in_order(table.names));
    // The sets are listed best first, so the first sound one needs no comparing.
    const std::vector<Versions> all = table.resolvable();
    const auto is_sound = [&](const Versions& set) { return table.severity_of(set) == Severity::none; };
    const auto best = std::ranges::find_if(all, is_sound);
    if (best == all.end()) {
      EXPECT_EQ(result.best.set, std::nullopt);
      continue;
    }
    ++found;
    const Versions& expected = is_sound(provider.sets.front()) ? provider.sets.front() : *best;
    EXPECT_EQ(result.best.set, expected);
    Strings behind;
    std::ranges::copy_if(table.names, std::back_inserter(behind),
                         [&](const std::string& name) { return expected.at(name) != "4"; });
    Strings explained;
    for (const StepBack& step : result.steps_back) explained.push_back(step.package);
    EXPECT_EQ(explained, behind);
  }
  EXPECT_GT(found, 100);
  EXPECT_LT(found, 200);
}

TEST(SetSearch, ChangesAsLittleAsTryingEverySetDoes) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 chance(seed);
    const ReleaseTable table = draw_table(chance, false);
    // The request is to mend the set, to upgrade its torch, or to add a package.
    const Strings asked = std::vector<Strings>{{}, {"torch"}, {"a"}}.at(seed % 3);
    Request request;
    for (const std::string& text : asked) request.packages.push_back(Requirement::lenient(text));
    Versions& installed = request.start.emplace().versions;
    for (const std::string& name : table.names) installed[name] = std::to_string(1 + below(chance, 4));
    if (contains(asked, "a")) installed.erase("a");
    const Priorities priorities = request.priorities();
    TableSets provider(table, &chance);
    const Versions found = searched(provider, priorities).best.set.value_or(Versions());
    const Versions best = by_trying_all(table, priorities).value_or(Versions());
    ASSERT_EQ(found.empty(), best.empty());
    if (found.empty()) continue;
    EXPECT_EQ(table.severity_of(found), Severity::none);
    EXPECT_FALSE(priorities.prefers(best, found))
        << testing::PrintToString(found) << testing::PrintToString(best);
  }
}

TEST(SetSearch, TakesALastResortOnlyForAPackageThatHasNothingElse) {
  int last_resorts = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 chance(seed);
    const ReleaseTable table = draw_table(chance, true);
    TableSets provider(table);
    const SearchResult result = searched(provider, in_order(table.names));
    Severity least = Severity::fails;
    for (const Versions& set : provider.sets) least = std::min(least, table.severity_of(set));
    ASSERT_EQ(result.best.set.has_value(), least != Severity::fails);
    if (!result.best.set) continue;
    EXPECT_EQ(table.severity_of(*result.best.set), least);
    EXPECT_EQ(result.severity, least);
    last_resorts += least == Severity::last_resort ? 1 : 0;
  }
  EXPECT_GT(last_resorts, 2);

  ReleaseTable table;
  for (const char* name : {"a", "b"}) {
    for (const char* version : {"1", "2"}) table.add(name, version);
  }
  table.hidden = {
      {"a", "1"}, {"a", "2", "", "", Severity::last_resort}, {"b", "2", "", "", Severity::last_resort}};
  TableSets provider(table);
  EXPECT_EQ(searched(provider, in_order(table.names)).best.set, (Versions{{"a", "2"}, {"b", "1"}}));
}

TEST(SetSearch, TroubleAtAnyRequestGivesNoAnswer) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 chance(seed);
    const ReleaseTable table = draw_table(chance, true);
    TableSets provider(table);
    searched(provider, in_order(table.names));
    const int requests = provider.requests;
    for (provider.failing_request = 1; provider.failing_request <= requests; ++provider.failing_request) {
      provider.requests = 0;
      EXPECT_THROW(searched(provider, in_order(table.names)), InfrastructureError) << seed;
    }
  }
}

TEST(SetSearch, TheResolversSoundAnswerIsTheOnlyOneJudged) {
  ReleaseTable table;
  table.add("a", "1");
  table.add("a", "2", {"b<2"});
  for (const char* version : {"1", "2"}) table.add("b", version);
  TableSets provider(table);
  // uv may decide a later package first, where the two have conflicted often.
  std::ranges::swap(provider.sets[0], provider.sets[1]);
  const SearchResult result = searched(provider, in_order(table.names));
  EXPECT_THAT(provider.judged, ElementsAre(Versions{{"a", "1"}, {"b", "2"}}));
  ASSERT_EQ(result.steps_back.size(), 1);
  EXPECT_EQ(result.steps_back.front().newer.set, (Versions{{"a", "2"}, {"b", "1"}}));
}

TEST(SetSearch, ReleasesThatWerePresumedUnfitAreReadWhereNothingElseWorks) {
  ReleaseTable table;
  for (const char* version : {"1", "2"}) table.add("a", version);
  table.hidden = {{"a", "2"}};
  TableSets provider(table);
  const SearchResult result =
      SetSearch(provider, in_order({"a"}), Severity::mild, {{"a", "1", "", "", Severity::unread}}).run();
  EXPECT_EQ(result.best.set, (Versions{{"a", "1"}}));
  EXPECT_EQ(result.severity, Severity::none);
}

TEST(SetSearch, TorchComesLastUnlessItIsNamed) {
  const auto order_for = [](const Strings& requirements, const Versions& installed) {
    Request request;
    for (const std::string& text : requirements) request.packages.push_back(Requirement::lenient(text));
    if (!installed.empty()) request.start = {installed};
    const Priorities order = request.priorities();
    return fmt::format("{} | {} | {}", join(order.newest_first, " "), order.kept_first,
                       join(order.newest_then, " "));
  };
  const Versions had{{"torch", "2.7.1"}, {"a", "1"}};
  EXPECT_EQ(order_for({"b", "a"}, {}), "b a torch |  | ");
  EXPECT_EQ(order_for({"torch>=2", "a"}, {}), "torch a |  | ");
  EXPECT_EQ(order_for({"a", "b"}, had), " | torch | b torch");
  EXPECT_EQ(order_for({"torch>=2"}, had), " | torch | torch");
  EXPECT_EQ(order_for({"torch>=2.8", "b"}, had), "torch |  | b");
  EXPECT_EQ(order_for({"torch"}, had), "torch |  | ");
}

}  // namespace
}  // namespace matrix
