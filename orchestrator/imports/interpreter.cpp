#include "imports/interpreter.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace matrix::imports {

Interpreter::Interpreter(const ImportSet& set, const Assumptions& assumptions)
    : set_(set), assumptions_(assumptions) {
  for (const Distribution& package : set.packages) {
    if (!package.files) continue;
    for (const std::string& name : package.files->top_level()) providers_[name].push_back(&package);
  }
  variables_.insert(set.variables.begin(), set.variables.end());
}

Interpreter::Outcome Interpreter::run_script(const Syntax& script) {
  Module& main = heap_.make<Module>();
  main.name = "__main__";
  main.syntax = &script;
  return attempt([&] { execute(main); });
}

Interpreter::Outcome Interpreter::run_file(const Distribution& package, const std::string& path) {
  Module& main = heap_.make<Module>();
  Frame frame{.module = &main, .scope = &main};
  frame_ = &frame;
  const std::string name = PythonFiles::module_of(path);
  const auto [owner, file] = find_module(name);
  Outcome outcome = attempt([&] {
    if (owner == &package && file.path == path) {
      import_module(heap_.keep(name));
    } else {
      load(heap_.keep(path), package, {ModuleFile::Form::source, path});
    }
  });
  frame_ = nullptr;
  return outcome;
}

void Interpreter::run_users_functions() {
  std::unordered_set<const Node*> done;
  // A function that is run may define more.
  for (std::size_t next = 0; next < users_functions_.size(); ++next) {  // NOLINT(modernize-loop-convert)
    const Function& function = *users_functions_[next];
    if (!done.insert(function.code).second) continue;
    Object& scope = heap_.make<Object>();
    scope.outer = function.outer;
    bind_parameters(function, {.is_exact = false}, scope);
    Frame frame{.module = function.module, .scope = &scope, .function = &function};
    frame_ = &frame;
    module_limit_ = heap_.steps + 20'000;
    const std::size_t before = noted.size();
    for (const Error& error : attempt([&] { branch([&] { run_block((*function.code)[3]); }); }).errors) {
      if (error.fault != nullptr && error.module == nullptr) noted.emplace_back(*error.fault, false);
    }
    for (auto& one : std::span(noted).subspan(before)) one.first.reach = ImportFault::Reach::in_function;
    frame_ = nullptr;
  }
}

bool Interpreter::is_followed(const Distribution& package) const {
  return package.followed || assumptions_.followed.contains(package.name);
}

const Distribution* Interpreter::find_package(std::string_view name) const {
  const auto found = std::ranges::find(set_.packages, name, &Distribution::name);
  return found == set_.packages.end() ? nullptr : &*found;
}

Interpreter::Outcome Interpreter::attempt(const Action& action) {
  Errors outer_errors = std::exchange(raised_, {});
  const unsigned outer_risk = std::exchange(risk_, no_risk);
  action();
  return {std::exchange(raised_, std::move(outer_errors)), std::exchange(risk_, outer_risk),
          std::exchange(alive_, true)};
}

void Interpreter::resume(const Outcome& outcome) {
  raised_.insert(raised_.end(), outcome.errors.begin(), outcome.errors.end());
  heap_.steps += outcome.errors.size() / 8;
  risk_ |= outcome.risk;
  alive_ = outcome.completes;
}

bool Interpreter::branch(const Action& action) {
  heap_.enter_branch();
  action();
  heap_.leave_branch();
  return std::exchange(alive_, true);
}

bool Interpreter::speculate(const Action& action) {
  const Outcome outcome = attempt([&] { branch(action); });
  risk_ |= outcome.errors.empty() ? outcome.risk : any_risk;
  return outcome.errors.empty();
}

Value Interpreter::unknown(unsigned risk) {
  if (alive_) risk_ |= risk;
  return {};
}

void Interpreter::raise(const Error& error) {
  if (std::exchange(alive_, false)) raised_.push_back(error);
}

Value Interpreter::raise_missing(std::string_view type, ImportFault::Kind kind, std::string name,
                                 const Distribution* provider) {
  if (assumptions_.present.contains(name)) return unknown(any_risk);
  ImportFault fault{.kind = kind, .name = std::move(name)};
  if (provider != nullptr)
    std::tie(fault.provider, fault.provider_version) = std::pair(provider->name, provider->version);
  raise({Value::library(type), locate(std::move(fault))});
  return {};
}

const ImportFault* Interpreter::locate(ImportFault fault) {
  const Frame* place = frame_;
  // A package's `__getattr__` only passes on what its caller asked for.
  while (place->caller != nullptr && place->function != nullptr &&
         place->function->code->text == "__getattr__" && fault.kind != ImportFault::Kind::version_guard &&
         place->module->owner != nullptr && place->module->owner->name == fault.provider)
    place = place->caller;
  if (const Distribution* user = place->module->owner)
    std::tie(fault.user, fault.user_version) = std::pair(user->name, user->version);
  for (; place != nullptr; place = place->caller) {
    if (place->module->owner == nullptr) continue;
    fault.chain.push_back(fmt::format("{}:{}", place->module->file.path, place->line));
    append_once(fault.packages, place->module->owner->name);
  }
  std::ranges::reverse(fault.chain);
  std::ranges::reverse(fault.packages);
  heap_.steps += 10 + fault.chain.size();
  return &faults_.emplace_back(std::move(fault));
}

const ImportFault* Interpreter::version_reason(const Distribution& package) {
  if (frame_->module->owner == &package) return nullptr;
  const ImportFault*& reason = version_reasons_[&package];
  if (reason == nullptr) {
    reason = &faults_.emplace_back(ImportFault{.kind = ImportFault::Kind::version_guard,
                                               .provider = package.name,
                                               .provider_version = package.version});
  }
  return reason;
}

bool Interpreter::is_exhausted() {
  constexpr std::uint64_t step_limit = 6'000'000;
  constexpr int depth_limit = 900;
  if (heap_.steps < std::min(module_limit_, step_limit) && depth_ < depth_limit) return false;
  const Frame* outermost = frame_;
  while (outermost->function != nullptr && outermost->caller != nullptr) outermost = outermost->caller;
  // What was not run may have bound names.
  if (!std::exchange(outermost->module->escaped, true) && outermost->function == nullptr)
    append_once(not_followed, outermost->module->file.path + ": it takes too many steps");
  outermost->module->open = true;
  return true;
}

}  // namespace matrix::imports
