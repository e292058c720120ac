#include "history/bisection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

namespace matrix {
namespace {

bool has_cause(const Cell& cell, std::optional<CauseId> id) {
  return is_failure(cell.state) &&
         (cell.cause_id() == id || std::ranges::count(cell.also, id, &Cause::id) > 0);
}

State probe_state(const Cell& cell, const std::string& name) {
  const auto found = std::ranges::find(cell.probes, name, &ProbeResult::name);
  return found == cell.probes.end() ? State::not_run : found->state;
}

Strings failed_tests(const Cell& cell) {
  Strings tests;
  for (const ProbeResult& probe : cell.probes) append(tests, probe.failed_tests);
  return tests;
}

bool passes(const Cell& cell, const std::string& test) {
  return std::ranges::any_of(cell.probes,
                             [&](const ProbeResult& probe) { return lookup(probe.tests, test) == "passed"; });
}

/// What sets the bad end apart from the good one.
class Fault {
 public:
  Fault(const Cell& good, const Cell& bad, std::optional<CauseId> cause, const std::string& test)
      : cause_(cause) {
    // Only a pytest probe tells which tests ran.
    std::ranges::copy_if(failed_tests(bad), std::back_inserter(tests_), [&](const std::string& name) {
      return test.empty() ? passes(good, name) : matches(test, name);
    });
    for (const ProbeResult& probe : bad.probes) {
      if (probe.state == State::fail && probe_state(good, probe.name) == State::pass)
        probes_.push_back(probe.name);
    }
    in_build_ = bad.state == State::build_failed;
    in_loading_ = !probes_.empty() && probes_.front() == bad.probes.front().name;
    if (good.state == State::fail) old_cause_ = good.cause_id();
  }

  /// Whether the fault keeps the extension from loading, which is all that the static check can see.
  bool in_loading() const { return in_loading_; }

  const Strings& tests() const { return tests_; }

  BisectOutcome judge(const Cell& cell) const {
    if (cell.state == State::pass) return BisectOutcome::good;
    if (!is_failure(cell.state)) return BisectOutcome::skip;
    if (!tests_.empty()) {
      if (std::ranges::find_first_of(tests_, failed_tests(cell)) != tests_.end()) return BisectOutcome::bad;
      return std::ranges::all_of(tests_, [&](const std::string& test) { return passes(cell, test); })
                 ? BisectOutcome::good
                 : BisectOutcome::skip;
    }
    const auto probes_that = [&](State state) {
      return std::ranges::count(probes_, state, [&](const auto& name) { return probe_state(cell, name); });
    };
    if (!probes_.empty()) {
      if (probes_that(State::pass) == std::ssize(probes_)) return BisectOutcome::good;
      return probes_that(State::fail) > 0 && has_cause(cell, cause_) ? BisectOutcome::bad
                                                                     : BisectOutcome::skip;
    }
    if (in_build_ != (cell.state == State::build_failed))
      return in_build_ && !cell.probes.empty() ? BisectOutcome::good : BisectOutcome::skip;
    if (has_cause(cell, cause_)) return BisectOutcome::bad;
    return cell.cause_id() == old_cause_ ? BisectOutcome::good : BisectOutcome::skip;
  }

 private:
  std::optional<CauseId> cause_;
  Strings probes_;                    ///< The probes that fail at the bad end and pass at the good end.
  Strings tests_;                     ///< The tests that are followed in place of the probes.
  std::optional<CauseId> old_cause_;  ///< The cause with which the good end fails, if it fails.
  bool in_build_ = false;
  bool in_loading_ = false;
};

/// Picks the next build to try between `good` and `bad`. Returns nothing once all of them have been skipped.
std::optional<std::size_t> next_step(std::size_t good, std::size_t bad,
                                     const std::set<std::size_t>& skipped) {
  const std::vector<std::size_t> inside(skipped.upper_bound(good), skipped.lower_bound(bad));
  if (inside.size() == bad - good - 1) return std::nullopt;
  // One broken build is likely alone, and its neighbour halves the range as well as it would have.
  if (inside.size() <= 1) {
    const std::size_t middle = good + 1 + (bad - good - 1 - inside.size()) / 2;
    return !inside.empty() && middle >= inside.front() ? middle + 1 : middle;
  }
  // Several are likely a stretch, which is left fastest by halving the widest part that is still untried.
  std::size_t start = good;
  std::pair<std::size_t, std::size_t> widest;
  for (std::size_t i = 0; i <= inside.size(); ++i) {
    const std::size_t end = i < inside.size() ? inside[i] : bad;
    if (end - start > widest.second) widest = {start, end - start};
    start = end;
  }
  return widest.first + widest.second / 2;
}

std::string describe(const Trial& trial) {
  const Cell& cell = trial.cell;
  return fmt::format("{}{}{}{}", to_string(cell.state),
                     cell.cause ? " (" + to_string(cell.cause->id) + ")" : "",
                     cell.detail.empty() ? "" : ": ", cell.detail);
}

/// Gives both ends their judgements, and says what is wrong with them, if anything is.
std::string examine_ends(Trial& good, Trial& bad, const Fault& fault, std::optional<CauseId> cause) {
  good.judgement = fault.judge(good.cell);
  bad.judgement = fault.judge(bad.cell);
  for (const Trial* end : {&good, &bad}) {
    if (!is_verdict(end->cell.state))
      return fmt::format("The end {} has no verdict. It is {}", end->name, describe(*end));
  }
  if (bad.cell.state == State::pass) {
    return fmt::format("The bad end {} passes.{}", bad.name,
                       good.cell.state == State::pass
                           ? ""
                           : fmt::format(" {} does not, so swap --good and --bad.", good.name));
  }
  if (bad.judgement != BisectOutcome::bad)
    return fmt::format("The bad end {} does not fail with {}. It is {}", bad.name, to_string(cause),
                       describe(bad));
  if (good.judgement != BisectOutcome::good)
    return fmt::format("The good end {} is not good. It is {}", good.name, describe(good));
  return {};
}

/// Judges a step by the static check where that is sound, and otherwise by running it.
class Judge {
 public:
  Judge(const BisectRange& line, const Fault& fault, std::optional<CauseId> cause)
      : line_(line), fault_(fault), cause_(cause), may_check_(line.check && fault.in_loading()) {}

  Trial judge_step(std::size_t index) {
    if (auto trial = static_failure(index)) {
      // If the check condemns the good end as well, it is looking at a file that no probe loads.
      if (!good_end_checked_) may_check_ = !static_failure(0);
      good_end_checked_ = true;
      if (may_check_) return std::move(*trial);
    }
    return run(index);
  }

  Trial run(std::size_t index) const {
    Trial trial = line_.run(index);
    trial.judgement = fault_.judge(trial.cell);
    return trial;
  }

  /// The first known build that the static check condemns, if it does not condemn the good end.
  std::optional<std::size_t> guess() const {
    for (std::size_t index = 0; line_.is_known && index < line_.size && line_.is_known(index); ++index) {
      const std::optional<Trial> trial = line_.check(index);
      if (trial && has_cause(trial->cell, cause_)) return index == 0 ? std::nullopt : std::optional(index);
    }
    return std::nullopt;
  }

 private:
  std::optional<Trial> static_failure(std::size_t index) const {
    std::optional<Trial> trial = may_check_ ? line_.check(index) : std::nullopt;
    if (!trial || !has_cause(trial->cell, cause_)) return std::nullopt;
    trial->judgement = BisectOutcome::bad;
    trial->checked = true;
    return trial;
  }

  const BisectRange& line_;
  const Fault& fault_;
  std::optional<CauseId> cause_;
  bool may_check_;
  bool good_end_checked_ = false;
};

}  // namespace

Bisection bisect(const BisectRange& line, std::optional<CauseId> cause,
                 const std::function<void(const Trial&)>& tell, const std::string& test) {
  Bisection result{.candidates = line.size, .tried = {line.run(0), line.run(line.size - 1)}};
  result.followed = cause ? cause : result.tried[1].cell.cause_id();
  const Fault fault(result.tried[0].cell, result.tried[1].cell, result.followed, test);
  result.tests = fault.tests();
  result.problem = examine_ends(result.tried[0], result.tried[1], fault, result.followed);
  if (!test.empty() && result.tests.empty() && is_verdict(result.tried[1].cell.state))
    result.problem = fmt::format("No test that matches {} fails at the bad end.", test);
  std::ranges::for_each(result.tried, tell);
  if (!result.problem.empty()) return result;

  std::size_t good = 0;
  std::size_t bad = line.size - 1;
  std::set<std::size_t> skipped;
  std::map<std::size_t, std::size_t> order{{good, 0}, {bad, 1}};
  Judge judge(line, fault, result.followed);
  const auto take = [&](std::size_t step, Trial settled) {
    order[step] = result.tried.size();
    const Trial& trial = result.tried.emplace_back(std::move(settled));
    tell(trial);
    if (trial.judgement == BisectOutcome::good) good = step;
    if (trial.judgement == BisectOutcome::bad) bad = step;
    if (trial.judgement == BisectOutcome::skip) skipped.insert(step);
  };
  if (const std::optional<std::size_t> guess = line.size > 2 ? judge.guess() : std::nullopt) {
    for (const std::size_t step : {*guess, *guess - 1}) {
      if (good < step && step < bad) take(step, judge.run(step));
    }
  }
  while (const auto step = next_step(good, bad, skipped)) take(*step, judge.judge_step(*step));
  // Another fault may have come first: narrow the gap before the earliest failure that is known.
  for (;;) {
    const auto has = [&](auto test) {
      return [&, test](const auto& item) { return test(result.tried[item.second].cell.state); };
    };
    const auto failing = std::ranges::find_if(order, has(is_failure));
    const auto passing = std::find_if(std::make_reverse_iterator(failing), order.rend(), has(is_verdict));
    result.first_failing = result.tried[failing->second].name;
    const auto step =
        passing == order.rend() ? std::nullopt : next_step(passing->first, failing->first, skipped);
    if (!step) break;
    order[*step] = result.tried.size();
    tell(result.tried.emplace_back(judge.judge_step(*step)));
    if (!is_verdict(result.tried.back().cell.state)) skipped.insert(*step);
  }
  // Only an installed torch says which commit it is.
  if (Trial& last = result.tried[order.at(bad)]; last.checked) last.torch_commit = line.run(bad).torch_commit;
  const auto trial_at = [&](std::size_t index) -> const Trial& { return result.tried[order.at(index)]; };
  result.last_good = trial_at(good).name;
  result.first_bad = trial_at(bad).name;
  for (std::size_t index = good + 1; index < bad; ++index) result.undecided.push_back(trial_at(index).name);
  const std::string& from = trial_at(good).torch_commit;
  const std::string& to = trial_at(bad).torch_commit;
  if (!from.empty() && !to.empty() && from != to) result.torch_range = from + ".." + to;
  return result;
}

int exit_status(const Bisection& bisection) {
  if (bisection.problem.empty()) return bisection.undecided.empty() ? 0 : 3;
  const auto has_verdict = [](const Trial& end) { return is_verdict(end.cell.state); };
  return std::ranges::all_of(bisection.tried, has_verdict) ? 1 : 3;
}

}  // namespace matrix
