#pragma once

#include <set>
#include <utility>

#include "imports/heap.hpp"

namespace matrix::imports {

/// What earlier runs over the same set have learned.
struct Assumptions {
  std::set<std::string, std::less<>> present;   ///< Missing dotted names that are taken to exist.
  std::set<std::string, std::less<>> followed;  ///< The packages to follow though their flag says not to.
  /// In the user's own code, a statement that misses a name is noted, and the next one runs.
  bool goes_on = false;
};

/// Runs Python on paper: it follows code through the files of a set without running any of it.
///
/// A value is known or it is not. A branch on a value that is not known takes both paths. An import fails
/// only when no path gets to its end, so whatever is not understood can hide a failure but cannot make one
/// up.
class Interpreter {
 public:
  /// How some code ended.
  struct Outcome {
    Errors
        errors;  ///< The exceptions that its paths raise. If no path ends normally, the last ended the last.
    unsigned risk = no_risk;
    bool completes = false;
  };

  Interpreter(const ImportSet& set, const Assumptions& assumptions);

  /// Runs the statements of a script.
  Outcome run_script(const Syntax& script);
  /// Imports one file of a package, whatever its name.
  Outcome run_file(const Distribution& package, const std::string& path);
  /// Runs the body of each function that the user's own code has defined so far.
  void run_users_functions();

  bool is_followed(const Distribution& package) const;
  const Distribution* find_package(std::string_view name) const;

  Strings not_followed;
  /// The faults after which `Assumptions::goes_on` went on, and whether each lies under a test in a function.
  std::vector<std::pair<ImportFault, bool>> noted;
  std::set<std::string> tested;  ///< The missing names that `hasattr` was asked about.

 private:
  /// A module, a class body or a call that is being run.
  struct Frame {
    Module* module = nullptr;
    Object* scope = nullptr;
    Frame* caller = nullptr;
    const Function* function = nullptr;
    Class* defining = nullptr;  ///< The class whose body is being run.
    Value self;
    Value result = unbound_value;
    Value yields;
    std::uint32_t line = 0;
    int returns = 0;  ///< How many paths have left by `return`; likewise below.
    int breaks = 0;
    int continues = 0;
    int tries = 0;                        ///< How many `try` bodies are being run.
    std::size_t branches = 0;             ///< How many branches were open when the module began.
    const ImportFault* reason = nullptr;  ///< Why the current branch was taken, as in `Value::reason`.
    const Outcome* handled = nullptr;     ///< What a bare `raise` would raise again.

    int exits() const { return returns + breaks + continues; }
  };
  using Action = std::function<void()>;
  /// What a call of a known library function gives; empty if its arguments are not known well enough.
  using Result = std::optional<Value>;
  using Model = Result (*)(Interpreter&, const Arguments&);
  using Models = std::unordered_map<std::string_view, Model>;

  // interpreter.cpp: paths and limits
  /// Runs code and takes away what it raises. Afterwards the current path goes on.
  Outcome attempt(const Action& action);
  /// Puts back what `attempt` took.
  void resume(const Outcome& outcome);
  /// Runs code on a path that may not be taken, and says whether that path gets to the code's end.
  bool branch(const Action& action);
  /// Runs code that may never run, or run much later. Says whether it raised nothing that is known.
  bool speculate(const Action& action);
  /// A value that is not known, from code that may raise these exceptions.
  Value unknown(unsigned risk);
  void raise(const Error& error);
  /// Raises an exception of that type because a module or a name does not exist.
  Value raise_missing(std::string_view type, ImportFault::Kind kind, std::string name,
                      const Distribution* provider);
  const ImportFault* locate(ImportFault fault);
  const ImportFault* version_reason(const Distribution& package);
  /// Whether a limit is reached, after which calls and loops are no longer followed.
  bool is_exhausted();

  // statements.cpp
  void run_block(const Node& block);
  void run(const Node& statement);
  void assign(const Node& target, const Value& value);
  void assign_name(std::string_view name, const Value& value);
  void unpack(const Node& targets, const Value& value);
  void augment(const Node& statement);
  void erase(const Node& target);
  void run_if(const Node& statement);
  /// Runs a loop over items, of which any may be absent.
  void loop(const Values& items, const std::function<void(const Value&)>& body, const Action& otherwise = {});
  void run_while(const Node& statement);
  void annotate(const Node& annotation);

  // exceptions.cpp
  void run_try(const Node& statement);
  void run_handlers(const Node& statement, Outcome body, bool is_only_path);
  void run_with(const Node& statement);
  void run_raise(const Node& statement);
  void raise_deliberately(const Value& type, const ImportFault* reason);
  static std::optional<bool> is_subclass(const Value& type, const Value& base, int depth = 0);
  /// Whether all paths of some code ended in an exception of that built-in type.
  static bool ended_in(const Outcome& outcome, std::string_view type);

  // expressions.cpp
  Value evaluate(const Node& node);
  Value evaluate_kind(const Node& node);
  Value read_name(std::string_view name);
  Value display(const Node& node);
  Value formatted(const Node& node);
  Value logical(const Node& node);
  Value comparison(const Node& node);
  Value conditional(const Node& node);
  Value comprehension(const Node& node);
  void run_clauses(const Node& node, std::size_t next, const Value& made);
  Value operate(const Value& left, std::string_view sign, const Value& right);
  Value item_at(const Value& owner, const Value& key);
  Value slice(const Value& owner, const Node& bounds);
  void store_item(const Value& owner, const Value& key, const Value& value);

  // attributes.cpp
  Value attribute(const Value& owner, std::string_view name);
  Value module_attribute(Module& module, std::string_view name);
  Value listed_attribute(Module& module, std::string_view name);
  const ModuleNames* names_of(const Module& module) const;
  /// Whether a module whose code is not followed may take the name from another with `import *`.
  bool may_inherit(const ModuleNames& names, std::string_view name, int depth);
  Value object_attribute(const Value& owner, std::string_view name);
  Value bound(const Value& member, const Value& owner);
  /// Calls a `__getattr__`. `module` is the module that it answers for, if any.
  Value ask_hook(const Value& hook, std::string_view name, Module* module);
  /// Raises the error for a name that was not found in a module, unless the name may be there all the same.
  Value missing(const Module& module, std::string_view name,
                ImportFault::Kind kind = ImportFault::Kind::missing_name);
  void store_attribute(const Value& owner, std::string_view name, const Value& value);

  // calls.cpp
  Arguments arguments(std::span<const Node> nodes);
  Value call(const Value& callee, const Arguments& given);
  Value call_function(const Function& function, const Arguments& given);
  bool bind_parameters(const Function& function, const Arguments& given, Object& scope);
  Value instantiate(const Value& type, const Arguments& given);
  Value call_unknown(const Value& callee, const Arguments& given);
  Value define_function(const Node& node);
  Value define_class(const Node& node);
  void define(const Node& node);

  // modules.cpp
  /// Imports a module and its parents, and returns what `sys.modules` then holds for it.
  Value import_module(std::string_view name);
  Value import_new(std::string_view name, std::string_view parent);
  Value load(std::string_view name, const Distribution& owner, const ModuleFile& file);
  void execute(Module& module);
  /// The package and the file of a module; a null package if the set has no such module.
  std::pair<const Distribution*, ModuleFile> find_module(std::string_view name) const;
  bool has_submodule(const Module& module, std::string_view name) const;
  /// Whether a top-level module that no package has is certainly absent.
  bool is_absent(std::string_view name) const;
  Module* loaded(std::string_view name) const;
  void run_import(const Node& statement);
  void run_import_from(const Node& statement);
  Value import_name(const Value& owner, std::string_view module, std::string_view name);
  void import_star(const Value& owner, std::string_view module);
  void register_module(const Value& name, const Value& value);

  // methods.cpp
  static bool has_method(const Value& owner, std::string_view name);
  Result string_method(const Value& owner, std::string_view name, const Arguments& given);
  Result container_method(const Value& owner, std::string_view name, const Arguments& given);
  void update(const Value& dict, const Value& entries);
  Value field(const Value& owner, std::string_view name);

  // builtins.cpp and standard_library.cpp
  static const Models& builtins();
  static const Models& standard_library();
  static Models reflection_builtins();
  static Models class_builtins();
  static Models path_functions();
  static Models importlib_functions();
  Value library_attribute(const Value& owner, std::string_view name);
  Value call_library(const Value& callee, const Arguments& given);
  /// The value of an environment variable: unbound if it is unset.
  Value variable(const Value& name) const;
  /// The paths in a folder of the set's packages, and then `more_items` for files that are no modules.
  Values list_folder(std::string_view folder, const std::string& pattern);
  /// What `pkgutil.iter_modules` gives or, if it `walks`, `pkgutil.walk_packages`.
  Result list_modules(const Arguments& given, bool walks);
  Result installed_version(const Value& name);

  const ImportSet& set_;
  const Assumptions& assumptions_;
  Heap heap_;
  Frame* frame_ = nullptr;
  bool alive_ = true;  ///< Some path gets to the code that is being run.
  Errors raised_;
  unsigned risk_ = no_risk;
  int depth_ = 0;
  std::uint64_t module_limit_ = 0;  ///< The step at which the running module has used up its share.

  std::unordered_map<std::string_view, std::vector<const Distribution*>>
      providers_;                                         ///< By top-level module.
  std::unordered_map<std::string_view, Value> modules_;   ///< `sys.modules`
  std::unordered_map<std::string_view, Module*> loaded_;  ///< The modules themselves, which it may replace.
  std::unordered_map<const Object*, Module*> replaced_;   ///< The module that an object has replaced.
  std::unordered_set<std::string_view> assigned_;   ///< The attributes that were set on what is not known.
  std::unordered_set<std::string_view> passed_;     ///< The strings that were given to what is not known.
  std::unordered_set<std::string_view> variables_;  ///< The environment variables that may be set.
  bool any_variable_ = false;
  bool path_changed_ = false;  ///< Code has added to `sys.path`, where any module may now be found.
  std::vector<const Function*> users_functions_;
  std::deque<ImportFault> faults_;
  std::map<const Distribution*, const ImportFault*> version_reasons_;
};

/// The folder in which the files of the set appear to lie.
constexpr std::string_view site_folder = "/site-packages/";

}  // namespace matrix::imports
