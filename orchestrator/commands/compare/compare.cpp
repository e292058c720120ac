#include "commands/compare/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <memory>

#include "analysis/check/arguments.hpp"
#include "analysis/check/whole_set.hpp"
#include "analysis/compare/differences.hpp"
#include "analysis/compare/packages.hpp"
#include "commands/compare/listed_packages.hpp"
#include "commands/compare/summary.hpp"
#include "engine/workers.hpp"
#include "packages/version.hpp"
#include "session/session.hpp"
#include "spec/matrix_file.hpp"

namespace matrix {
namespace {

/// Takes the matrix files out of the options' extensions, and returns their rows as one file.
MatrixFile take_matrix_files(WheelOptions& options) {
  MatrixFile all{.name = "compare"};
  Strings rest;
  for (const std::string& argument : options.extensions) {
    if (!names_matrix_file(argument)) {
      rest.push_back(argument);
      continue;
    }
    if (!options.set_files.empty())
      throw BadInput(argument + " lists packages apart, so it does not go with -r");
    const MatrixFile file = read_matrix(argument);
    all.rows.insert(all.rows.end(), file.rows.begin(), file.rows.end());
    all.columns.insert(all.columns.end(), file.columns.begin(), file.columns.end());
    all.fail_on.insert(all.fail_on.end(), file.fail_on.begin(), file.fail_on.end());
    all.machine = with_defaults(all.machine, file.machine);
  }
  options.extensions = std::move(rest);
  return all;
}

/// The Python to compare for, where the user named none and no file tells: the one that the matrix file
/// prefers, or python3, unless a recorded torch among the arguments has no wheel for that.
std::string common_python(const CheckServices& services, const WheelOptions& options,
                          const MatrixFile& file) {
  const auto tells_python = [](const std::string& argument) { return is_url(argument) || is_path(argument); };
  if (std::ranges::any_of(options.torches, tells_python) ||
      std::ranges::any_of(options.extensions, tells_python))
    return {};
  const bool is_stated = !file.columns.empty() && !file.columns.front().pythons.empty();
  std::string preferred =
      is_stated ? file.columns.front().pythons.front() : services.pythons.default_version();
  for (const std::string& python : Strings{preferred, "3.13", "3.12", "3.11", "3.10"}) {
    const Platform platform = services.machine().with_python(python);
    const auto lacks_wheel = [&](const TorchSummary* record) {
      const auto names_it = [&](const std::string& argument) {
        return public_version(Requirement::lenient(torch_requirement(argument)).specifier.pinned()) ==
               record->version;
      };
      return record->cpu == platform.cpu && std::ranges::any_of(options.torches, names_it) &&
             !TorchDb::wheel_for(*record, platform);
    };
    if (std::ranges::none_of(services.analyzer.torches().summaries(), lacks_wheel)) return python;
  }
  return preferred;
}

/// One comparison, from the plan of its check to its answer.
class Comparer {
 public:
  Comparer(const CheckServices& services, CheckPlan& plan, TorchComparison& result)
      : services_(services), plan_(plan), result_(result), builds_(plan.torches.size()) {
    for_each_index(builds_.size(), 2, [&](std::size_t i) {
      CheckInput& input = plan.torches[i];
      if (input.obstacle) return;
      input.obstacle = attempt([&] { builds_[i] = std::make_unique<TorchBuild>(services, input); });
    });
  }

  /// The first build; null if it could not be opened.
  const TorchBuild* first() const { return builds_.front().get(); }
  /// Whether some later build could be opened too.
  bool has_pair() const {
    return first() != nullptr &&
           std::count(builds_.begin(), builds_.end(), nullptr) + 1 < std::ssize(builds_);
  }

  /// Lists the torches that could not be opened, where there is nothing else to say.
  void give_up() {
    for (const CheckInput& torch : plan_.torches) {
      result_.torches.push_back({.name = torch.name});
      if (torch.obstacle)
        result_.not_judged.push_back(fmt::format("torch {}: {}", torch.name, torch.obstacle->reason));
    }
  }

  void run(const CauseIds& fail_on) {
    read_layouts();
    const CheckResult checked = check_pairs(services_, plan_);
    std::vector<const Evidence*> alone(builds_.size());
    for (std::size_t place = 0; place < plan_.pairs.size(); ++place) {
      const CheckPlan::Pair& pair = plan_.pairs[place];
      if (plan_.extensions[pair.extension].is_torch_itself && builds_[pair.torch] &&
          checked.evidence[place].linkage.inspected)
        alone[pair.torch] = &checked.evidence[place];
    }
    for (std::size_t i = 0; i < builds_.size(); ++i) {
      result_.torches.push_back(alone[i] == nullptr ? ComparedTorch{.name = plan_.torches[i].name}
                                                    : describe_build({*builds_[i], *alone[i]}));
      if (i > 0 && alone[i] != nullptr && alone.front() != nullptr)
        compare({*builds_.front(), *alone.front()}, {*builds_[i], *alone[i]});
    }
    sort_packages(services_, plan_, checked, fail_on, result_);
    result_.warnings = checked.run.info.warnings;
    append(result_.not_checked, checked.run.info.not_checked);
  }

 private:
  /// Does the work, and returns our own trouble with it, if there was any.
  static std::optional<NoVerdict> attempt(const std::function<void()>& work) {
    try {
      work();
      return std::nullopt;
    } catch (const BadInput&) {
      throw;
    } catch (...) {
      return current_obstacle();
    }
  }

  void read_layouts() {
    const auto has_other_sources = [&](const auto& build) {
      return build && !build->has_sources_of(*first());
    };
    if (std::ranges::none_of(builds_, has_other_sources)) return;
    for (const auto& build : builds_) {
      if (!build) continue;
      const std::optional<NoVerdict> trouble = attempt([&] { build->read_layouts(); });
      const TorchRelease& release = build->release();
      if (release.layouts.has(symbol_key("c10::TensorImpl"))) continue;
      const std::string subject = "the layouts of torch " + build->name();
      const auto is_of_tensor = [](const std::string& landmark) {
        return contains(landmark, "/TensorImpl.h:");
      };
      if (trouble) {
        result_.not_judged.push_back(fmt::format("{}: {}", subject, trouble->reason));
      } else if (std::ranges::any_of(release.landmarks.names(), is_of_tensor)) {
        result_.not_judged.push_back(subject + ": its headers were not compiled, which takes g++");
      } else {
        result_.not_checked.push_back(subject + ", which lacks the headers of tensors");
      }
    }
  }

  Differences python_differences(const TorchBuild& later) {
    Differences found;
    Strings unused;
    const std::optional<NoVerdict> trouble = attempt([&] {
      if (!first_python_) first_python_ = first()->read_python(modules_);
      const imports::Distribution python = later.read_python(unused);
      if (first_python_->recorded && python.recorded) {
        found =
            compare_python(*first_python_, modules_, python, services_.machine().with_python(plan_.python));
      } else {
        append_once(result_.not_checked, fmt::format("the Python names of torch {}, which has none",
                                                     (python.recorded ? *first() : later).name()));
      }
    });
    if (trouble)
      result_.not_judged.push_back(
          fmt::format("the Python names of torch {}: {}", later.name(), trouble->reason));
    return found;
  }

  void compare(const JudgedBuild& first, const JudgedBuild& later) {
    Differences found = compare_traits(first, later);
    if (found.empty() || found.front().cause != CauseId::platform) {
      std::future<Differences> symbols =
          std::async(std::launch::async, [&] { return compare_symbols(first, later); });
      const Differences layouts =
          first.build.has_sources_of(later.build) ? Differences() : compare_layouts(first.build, later.build);
      const Differences python = python_differences(later.build);
      for (Differences more : {symbols.get(), layouts, python})
        std::ranges::move(more, std::back_inserter(found));
    }
    std::ranges::stable_partition(found, &Difference::affects_cpu);
    for (Difference& difference : found) {
      difference.torch = later.name();
      result_.differences.push_back(std::move(difference));
    }
    for (const JudgedBuild* torch : {&first, &later}) {
      for (const FoundLibrary* library : torch->build.gpu_libraries()) {
        if (library->library->unread)
          append_once(result_.not_checked,
                      fmt::format("the symbols in {} of torch {}, unless a package needs one", library->name,
                                  torch->name()));
      }
    }
  }

  const CheckServices& services_;
  CheckPlan& plan_;
  TorchComparison& result_;
  std::vector<std::unique_ptr<TorchBuild>> builds_;
  std::optional<imports::Distribution> first_python_;
  Strings modules_;  ///< The names that may be modules of the first build.
};

}  // namespace

Unmasked<TorchComparison> compare_torches(const WheelOptions& given, const Listener& listener) {
  WheelOptions options = given;
  TorchComparison result{.has_packages = !options.extensions.empty() || !options.set_files.empty() ||
                                         !options.imports.code.empty() ||
                                         !options.imports.statements.empty()};
  const std::string too_few = fmt::format(
      "name at least two builds of torch: the first, and those to compare with it{}",
      options.extensions.empty() ? "" : ". They come before --with, which takes every word after it");
  if (options.torches.empty() || (options.torches.size() == 1 && options.torches.front() != "all" &&
                                  range_of_torch(options.torches.front()).empty()))
    throw BadInput(too_few);
  refuse_set_files(options.extensions);
  MatrixFile file = take_matrix_files(options);
  const std::optional<SetFiles> set = read_machine_and_set(options, file.machine, listener);
  file.machine = options.machine;
  options.missing_python = MissingPython::substitute;

  Session session(std::move(file), options, listener);
  const CheckServices services = session.services.for_checks();
  if (options.python.empty() && !set) options.python = common_python(services, options, session.matrix);
  CheckPlan plan = set ? pair_set(services, contents_of(services, *set, options), options)
                       : pair_arguments(services, options);
  if (plan.torches.size() < 2 && options.torches.size() < 2 && !plan.torches.front().obstacle)
    throw BadInput(too_few);
  if (!set) plan.add_rows_of_torches();
  plan.imports = CheckPlan::Imports::with_all_dependencies;

  Comparer comparer(services, plan, result);
  std::optional<ListedPackages> listed;
  if (comparer.has_pair()) {
    if (!session.matrix.rows.empty()) {
      if (!Version::parse(plan.python)) plan.python = services.pythons.default_version();
      result.left_out = listed
                            .emplace(session.matrix, session.services.lookups(), services.listener,
                                     plan.python, comparer.first()->facts().version)
                            .add_to(services, plan);
    }
    comparer.run(session.matrix.fail_on);
  } else {
    comparer.give_up();
  }
  append(result.not_checked, {"behaviour: a package that links may still give other results, or crash",
                              "the parameters of Python functions, and the members of Python classes"});
  result.python = plan.python;
  result.machine = session.services.machine.described();
  result.summary = result.torches.size() < 2 && !result.not_judged.empty()
                       ? "The torches could not be compared."
                       : summary_of(result);
  return {std::move(result), session.services.secrets()};
}

}  // namespace matrix
