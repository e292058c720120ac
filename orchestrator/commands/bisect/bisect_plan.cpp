#include "commands/bisect/bisect_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commands/bisect/torches.hpp"
#include "services/axes/night_before.hpp"
#include "system/git/ancestry.hpp"
#include "system/git/repository.hpp"

namespace matrix {
namespace {

/// A row as `--extension` can name it.
struct Choice {
  std::string name;
  const Row* source = nullptr;
  std::string builder;  ///< Empty for a published row, and for one that each column builds.
};

/// What `lay_out` needs of the plan. Its `exclude` does not hold for cells that the user asks for by name.
MatrixFile toolchains_of(const MatrixFile& matrix) {
  return {.file = matrix.file, .toolchains = matrix.toolchains};
}

/// The rows that the pattern names; `names` gets the names of all rows. A source's name without a builder
/// stands for a new build on each column, where the matrix does not say which column builds.
std::vector<Choice> find_rows(const MatrixFile& matrix, const Axes& axes, const std::string& pattern,
                              Strings& names) {
  std::vector<Choice> found;
  for (const Row& source : axes.sources) {
    const std::string& name = source.id.empty() ? source.name : source.id;
    const bool whole = matches(pattern, name) || pattern == source.recipe->name;
    const bool unbound = !source.is_built() || source.builds_everywhere();
    if (unbound) names.push_back(name);
    if (whole && unbound) {
      found.push_back({name, &source});
    } else if (source.is_built()) {
      Row alone = source;
      alone.depends_on.clear();
      for (const Row& row : lay_out(toolchains_of(matrix), axes.columns, {alone}, {}).rows) {
        names.push_back(row.name);
        if (whole || matches(pattern, row.name)) found.push_back({row.name, &source, row.built_with});
      }
    }
  }
  if (std::ranges::count(found, pattern, &Choice::name) > 0)
    std::erase_if(found, [&](const Choice& choice) { return choice.name != pattern; });
  return found;
}

template <class Item>
const Item& only_one(const std::vector<Item>& found, const std::string& what, const std::string& pattern,
                     const Strings& names) {
  if (found.empty()) {
    throw BadInput(
        fmt::format("the matrix has no {} '{}'; did you mean '{}'?", what, pattern, nearest(pattern, names)));
  }
  if (found.size() == 1) return found.front();
  Strings fitting;
  for (const Item& item : found) fitting.push_back(item.name);
  fitting.resize(std::min<std::size_t>(fitting.size(), 10));
  throw BadInput(fmt::format("'{}' matches {}; name one, such as:\n  {}", pattern,
                             counted(found.size(), what), join(fitting, "\n  ")));
}

/// Keeps the axes to one Python: the one asked for, or else the first that has the named column.
void choose_python(Axes& axes, const BisectOptions& question, Strings& notes) {
  Strings pythons;
  for (const Row& source : axes.sources) {
    if (!contains(pythons, source.python)) pythons.push_back(source.python);
  }
  std::string python = question.python;
  if (python.empty()) {
    const auto named = std::ranges::find_if(axes.columns, [&](const Column& column) {
      return matches(question.torch.empty() ? question.bad : question.torch, column.name);
    });
    python = named != axes.columns.end() ? named->python : pythons.at(0);
    if (pythons.size() > 1) notes.push_back(fmt::format("on Python {}; --python picks another", python));
  } else if (!contains(pythons, python)) {
    throw BadInput(fmt::format("the matrix has no Python {}; it has {}", python, join(pythons, ", ")));
  }
  std::erase_if(axes.sources, [&](const Row& source) { return source.python != python; });
  // Those of other Pythons stay behind these, since `build-with` may name them.
  std::ranges::stable_partition(axes.columns, [&](const Column& column) { return column.python == python; });
}

class BisectPlanner {
 public:
  BisectPlanner(const MatrixFile& matrix, const BisectOptions& question, const Lookups& lookups, Axes axes)
      : matrix_(matrix), question_(question), lookups_(lookups), axes_(std::move(axes)) {
    choose_python(axes_, question_, plan_.notes);
    if (std::ranges::count(axes_.columns, question_.torch, &Column::name) == 0) {
      if (auto past = past_nightly(matrix_, question_.torch, axes_.sources.front().python, lookups_))
        axes_.columns.insert(axes_.columns.begin(), std::move(*past));
    }
    std::ranges::copy_if(axes_.columns, std::back_inserter(columns_),
                         [&](const Column& column) { return column.python == axes_.sources.front().python; });
    choices_ = find_rows(matrix_, axes_, question_.extension, row_names_);
  }

  /// Gives each point the columns of the matrix that its benchmarks may be compared with, and the rows that
  /// it depends on.
  BisectPlan completed(BisectPlan plan) const {
    for (BisectPoint& point : plan.points) {
      std::ranges::copy_if(columns_, std::back_inserter(point.baselines),
                           [&](const Column& column) { return matches(point.source.baseline, column.name); });
      Strings words = point.source.depends_on;
      for (std::size_t next = 0; next < words.size(); ++next) {
        for (Row other : axes_.sources) {
          other.source_name = other.name;
          if (!other.answers_to(words[next]) ||
              std::ranges::count(point.dependencies, other.name, &Row::name) > 0)
            continue;
          for (const std::string& word : other.depends_on) append_once(words, word);
          other.build_with.clear();
          other.baseline.clear();
          point.dependencies.push_back(std::move(other));
        }
      }
    }
    return plan;
  }

  BisectPlan among_torches() {
    const Choice& choice = only_one(choices_, "row", question_.extension, row_names_);
    const std::optional<Column> builder = builder_of(choice);
    for (Column& column :
         torches_between(matrix_, columns_, question_, *choice.source, lookups_, plan_.notes))
      plan_.points.push_back({column.name, "", *choice.source, std::move(column), builder});
    if (choice.source->is_built()) {
      plan_.notes.push_back(builder
                                ? fmt::format("one binary, built with {}, runs on each torch", builder->name)
                                : fmt::format("each torch builds {} anew", choice.name));
    }
    return std::move(plan_);
  }

  BisectPlan among_commits() {
    // An entry's rows that differ only in their commit all lead to the same search.
    const auto alike = [](const Choice& one, const Choice& other) {
      return one.source->recipe == other.source->recipe &&
             (one.builder == other.builder || (by_night(one) && by_night(other)));
    };
    choices_.erase(std::unique(choices_.begin(), choices_.end(), alike), choices_.end());
    const Choice& choice = only_one(choices_, "row", question_.extension, row_names_);
    BisectPoint point{
        .source = *choice.source, .column = named_column(), .built_night_before = by_night(choice)};
    if (!point.built_night_before) point.builder = builder_of(choice);
    Row& row = point.source;
    if (row.kind != RowKind::commit && row.kind != RowKind::tree) row.source = row.recipe->git;
    if (row.source.empty())
      throw BadInput(fmt::format("{}: {} has no repository to take commits from", row.where, choice.name));
    row.kind = RowKind::commit;
    row.obstacle.reset();
    for (const git::Commit& commit : commits_of(row.source)) {
      point.name = row.ref = commit.id;
      point.subject = commit.subject;
      row.name = fmt::format("{}@{:.12}", row.recipe->name, commit.id);
      plan_.points.push_back(point);
    }
    return std::move(plan_);
  }

 private:
  static bool by_night(const Choice& choice) {
    return contains(choice.source->nights_before, choice.builder);
  }

  std::optional<Column> builder_of(const Choice& choice) const {
    const auto found = std::ranges::find(columns_, choice.builder, &Column::name);
    return found == columns_.end() ? std::nullopt : std::optional(*found);
  }

  std::optional<Column> named_column() const {
    if (question_.torch == night_before) return std::nullopt;
    Strings names;
    std::vector<Column> found;
    for (const Column& column : columns_) {
      if (column.name == question_.torch) return column;
      names.push_back(column.name);
      if (matches(question_.torch, column.name)) found.push_back(column);
    }
    return only_one(found, "column", question_.torch, names);
  }

  /// A ref or an id, with git's steps to ancestors, as in HEAD~4.
  std::string commit_named(const std::string& url, const std::string& name) const {
    const std::size_t steps = name.find_first_of("~^");
    std::string commit = lookups_.mirrors.pin(url, name.substr(0, steps));
    if (steps == std::string::npos) return commit;
    if (const auto found =
            git::ancestor(lookups_.mirrors.mirror_with(url, commit), commit, name.substr(steps)))
      return *found;
    throw BadInput(fmt::format("{} has no commit {}", mask_urls(url), name));
  }

  std::vector<git::Commit> commits_of(const std::string& url) {
    const std::string good = commit_named(url, question_.good);
    const std::string bad = commit_named(url, question_.bad);
    const fs::path mirror = lookups_.mirrors.mirror_with(url, bad);
    const std::string base = git::merge_base(mirror, good, bad);
    if (base.empty())
      throw BadInput(fmt::format("{} and {} have no commit in common", question_.good, question_.bad));
    if (base == bad) {
      std::vector<git::Commit> commits = git::commits_between(mirror, bad, good);
      std::ranges::reverse(commits);
      return commits;
    }
    if (base != good) {
      plan_.notes.push_back(fmt::format(
          "{0} does not descend from {1}, so their merge base {2:.12} is the good end; if that is "
          "bad too, --good {1} --bad {2:.12} finds the commit that mended it",
          question_.bad, question_.good, base));
    }
    return git::commits_between(mirror, base, bad);
  }

  const MatrixFile& matrix_;
  const BisectOptions& question_;
  const Lookups& lookups_;
  Axes axes_;
  std::vector<Column> columns_;  ///< Those of the chosen Python.
  std::vector<Choice> choices_;
  Strings row_names_;
  BisectPlan plan_;
};

}  // namespace

BisectPlan plan_bisection(const MatrixFile& matrix, const BisectOptions& question, const Lookups& lookups,
                          const Listener& listener) {
  BisectPlanner planner(matrix, question, lookups, expand_axes(matrix, lookups, listener));
  BisectPlan plan =
      planner.completed(question.torch.empty() ? planner.among_torches() : planner.among_commits());
  if (plan.points.size() < 2) throw BadInput("--good and --bad name the same build");
  return plan;
}

Grid grid_of(const MatrixFile& matrix, const BisectPoint& point, const Lookups& lookups) {
  const auto nightly = [&] { return nights_before(point.source, nightly_pattern(matrix), lookups).front(); };
  std::vector<Column> columns{point.column ? *point.column : nightly()};
  const Column builder = point.built_night_before ? nightly() : point.builder.value_or(columns.front());
  const auto add = [&](const Column& column) {
    if (std::ranges::count(columns, column.name, &Column::name) == 0) columns.push_back(column);
  };
  add(builder);
  columns.front().brought_in = false;
  Row source = point.source;
  source.id.clear();
  if (source.is_built())
    source.build_with = {point.builder || point.built_night_before ? builder.name : "self"};
  const auto baseline = std::ranges::find_if(point.baselines, [](const Column& column) {
    return !column.obstacle || column.obstacle->state != State::excluded;
  });
  if (baseline != point.baselines.end()) {
    add(*baseline);
    source.baseline = baseline->name;
  }
  std::vector<Row> sources{source};
  sources.insert(sources.end(), point.dependencies.begin(), point.dependencies.end());
  Grid grid = lay_out(toolchains_of(matrix), std::move(columns), sources, {});
  grid.slots.resize(1);
  return grid;
}

}  // namespace matrix
