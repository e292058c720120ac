#include "imports/follow.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "imports/interpreter.hpp"

namespace matrix::imports {
namespace {

using FaultKind = ImportFault::Kind;
using Reach = ImportFault::Reach;

/// One import to follow, under the text that reports give it.
struct Job {
  std::string text;
  std::function<Interpreter::Outcome(Interpreter&)> run;
};

class Follower {
 public:
  Follower(const ImportSet& set, std::vector<Job> jobs) : set_(set), jobs_(std::move(jobs)) {}

  /// Runs all imports, and again for as long as a run teaches something that lets the next get further.
  ImportEvidence run() {
    constexpr int most_runs = 12;
    for (int runs = 1; run_once() && runs < most_runs;) ++runs;
    for (const ImportFault& fault : passed_over_) add(fault, fault.statement, fault.reach);
    return result_;
  }

  /// Adds the faults that lie behind the first in each file, and those in functions.
  ImportEvidence run_past_faults() {
    assumptions_.goes_on = true;
    Interpreter interpreter(set_, assumptions_);
    for (const Job& job : jobs_) job.run(interpreter);
    interpreter.run_users_functions();
    for (const auto& [fault, is_conditional] : interpreter.noted) {
      // Code that asks whether a name exists most likely keeps the answer for such a branch.
      const bool is_guarded = is_conditional && interpreter.tested.contains(fault.name);
      if (!is_guarded && is_worth_a_warning(fault, interpreter)) add(fault, {}, fault.reach);
    }
    return std::move(result_);
  }

 private:
  bool run_once() {
    result_ = {};
    Interpreter interpreter(set_, assumptions_);
    bool learned = false;
    for (const Job& job : jobs_) {
      Interpreter::Outcome outcome = job.run(interpreter);
      if (!outcome.completes && !outcome.errors.empty()) {
        learned = conclude(outcome.errors.back(), job, interpreter) || learned;
        outcome.errors.pop_back();
      }
      for (const Error& error : outcome.errors) {
        if (error.fault != nullptr && is_worth_a_warning(*error.fault, interpreter))
          add(*error.fault, job.text, Reach::possible);
      }
    }
    result_.not_followed = interpreter.not_followed;
    return learned;
  }

  /// Takes the error that ended an import's last path. Says whether another run would get further.
  bool conclude(const Error& error, const Job& job, const Interpreter& interpreter) {
    if (error.fault == nullptr) {
      const Distribution* user = error.module->owner;
      if (user == nullptr) return false;
      const std::string_view type = error.type.type == Type::class_object
                                        ? static_cast<const Class*>(error.type.object)->name
                                        : error.type.text;
      add({.kind = FaultKind::raises,
           .name = std::string(type),
           .user = user->name,
           .user_version = user->version,
           .chain = {fmt::format("{}:{}", error.module->file.path, error.line)},
           .packages = {user->name}},
          job.text, Reach::possible);
      return false;
    }
    ImportFault fault = *error.fault;
    // What a package misses of its own is more likely something that it makes in a way that is not
    // understood.
    if (!fault.user.empty() && (fault.kind == FaultKind::absent_package || fault.provider == fault.user)) {
      fault.statement = job.text;
      fault.reach = Reach::possible;
      passed_over_.push_back(fault);
      return assumptions_.present.insert(fault.name).second;
    }
    // A list of a module's names does not show what its other modules add to it.
    if (fault.kind != FaultKind::version_guard && !fault.provider.empty() &&
        !is_understood(fault.provider, interpreter))
      return assumptions_.followed.insert(fault.provider).second;
    add(std::move(fault), job.text, Reach::certain);
    return false;
  }

  static bool is_understood(const std::string& package, const Interpreter& interpreter) {
    return package == "torch" || interpreter.is_followed(*interpreter.find_package(package));
  }

  bool is_worth_a_warning(const ImportFault& fault, const Interpreter& interpreter) const {
    if (fault.kind == FaultKind::absent_package || fault.provider == fault.user) return false;
    if (fault.kind == FaultKind::version_guard) return true;
    // A name that no torch has is for a plug-in or a vendor's build, and is asked for only there.
    if (fault.provider == "torch" && !assumptions_.goes_on) return set_.some_torch_has(fault.name);
    return assumptions_.goes_on || is_understood(fault.provider, interpreter);
  }

  void add(ImportFault fault, const std::string& statement, Reach reach) {
    std::vector<ImportFault>& faults = result_.faults;
    const auto place_of = [](const ImportFault& one) {
      return std::pair(one.name, one.chain.empty() ? "" : one.chain.back());
    };
    fault.statement = statement;
    fault.reach = reach;
    const auto same = std::ranges::find(faults, place_of(fault), place_of);
    if (same == faults.end()) {
      faults.push_back(std::move(fault));
    } else if (reach < same->reach) {
      *same = std::move(fault);
    }
  }

  const ImportSet& set_;
  std::vector<Job> jobs_;
  Assumptions assumptions_;
  std::vector<ImportFault> passed_over_;
  ImportEvidence result_;
};

}  // namespace

ImportEvidence follow_statements(const ImportSet& set, const std::vector<Statement>& statements) {
  std::vector<Job> jobs;
  jobs.reserve(statements.size());
  for (const Statement& one : statements)
    jobs.push_back(
        {one.text, [&one](Interpreter& interpreter) { return interpreter.run_script(*one.syntax); }});
  ImportEvidence followed = Follower(set, std::move(jobs)).run();
  for (const Statement& one : statements) followed.statements.push_back(one.text);
  return followed;
}

ImportEvidence follow_code(const ImportSet& set, const Distribution& code) {
  std::vector<Job> jobs;
  for (const std::string& path : code.files->paths()) {
    if (path.ends_with(".py"))
      jobs.push_back({{}, [&](Interpreter& interpreter) { return interpreter.run_file(code, path); }});
  }
  Follower follower(set, std::move(jobs));
  follower.run();
  return follower.run_past_faults();
}

}  // namespace matrix::imports
