#pragma once

#include <optional>

#include "model/machine.hpp"
#include "services/credentials/credentials.hpp"
#include "services/lock/lock_recorder.hpp"
#include "services/project_files/requirements_file.hpp"
#include "services/pythons/interpreter.hpp"
#include "services/resolve/index_checker.hpp"
#include "services/resolve/pytorch_index.hpp"
#include "services/tools/uv.hpp"

namespace matrix {

struct SetQuery;

/// An installed torch environment to which packages are to be added, with the packages that must not change.
struct BaseEnvironment {
  std::string name;  ///< The column's name, with its Python version.
  fs::path python;
  Key key;  ///< The cache key of the environment's contents.
  std::string torch_version;
  Strings pinned;     ///< The pins of what torch and the column require.
  PythonFacts facts;  ///< The facts of the interpreter from which the environment was made.
};

/// Turns requirements into files, by asking uv or conda. No package's code runs.
/// Every method throws NotPublished, or another InfrastructureError.
class Resolver {
 public:
  /// Unless `only_installable` is set, a wheel for a newer glibc than the machine's is returned if there is
  /// no other. Answers are recorded in `pins`.
  Resolver(const Toolbox& tools, const Machine& machine, LockRecorder& pins, bool only_installable = false)
      : tools_(tools), machine_(machine), pins_(pins), only_installable_(only_installable) {}

  const Machine& machine() const { return machine_; }
  LockRecorder& recorder() const { return pins_; }

  /// The indexes to try, in order, for a torch or a row. They are `sources`, and for a variant or a nightly
  /// with no index of its own, PyTorch's index or the mirror that MATRIX_TORCH_INDEX names.
  std::vector<Indexes> places_for(const Sources& sources, const std::string& variant, bool nightly) const;

  /// The best wheel for one requirement. If `indexes` names any index, only the first is searched.
  Package find(const std::string& requirement, const Indexes& indexes, const Interpreter& python);
  /// Like `find`, but returns nothing if no wheel matches. This serves a walk down a package's versions.
  std::optional<Package> find_newest(const std::string& requirement, const Indexes& indexes,
                                     const Interpreter& python, bool prereleases);
  /// The wheel of exactly that version and variant, and the first of `places` that has it.
  std::pair<Package, Indexes> find_exact(const std::string& name, const std::string& version,
                                         const std::string& variant, const std::vector<Indexes>& places,
                                         const Interpreter& python);
  /// The best wheel for Linux on that processor, with the newest glibc. The answer is not recorded in the
  /// lock.
  Package find_for(const std::string& requirement, const Indexes& indexes, const std::string& cpu,
                   const Interpreter& python) const;
  /// The wheel `first` and the wheels of `requirements`, with all their dependencies.
  Packages closure(const Package& first, const Strings& requirements, const Indexes& indexes,
                   const Interpreter& python);
  /// The wheels that must be added to an environment, or replace some of it, to meet `requirements`. They
  /// never replace its torch or what is pinned: such requirements come back as `overruled`.
  const Pin& additions(const Strings& requirements, const Indexes& indexes, const BaseEnvironment& base);

  /// Resolves a requirements file. Lines that cannot be had are left out and named in the result. Where the
  /// file's pins contradict what the packages declare, the pins win.
  ResolvedSet resolve(const RequirementsFile& file, const Interpreter& python) const;

  /// The newest source package, if there is any. None of its code is run.
  std::optional<Package> newest_source(const std::string& requirement, const Indexes& indexes,
                                       const Interpreter& python) const;
  /// The source package of exactly that version.
  Package find_source(const std::string& name, const std::string& version, const Indexes& indexes,
                      const Interpreter& python);
  /// The wheels and source packages that uv chooses for a search. Throws NeedsBuild for a source package
  /// whose requirements the query has to declare.
  const Packages& solve(const SetQuery& query, const Interpreter& python);
  /// Tells whether single indexes answer, and what they list.
  IndexChecker& checker() const { return checker_; }

  /// Resolves conda `specs` on these channels.
  const Packages& conda(const Strings& specs, const Strings& channels, bool with_dependencies);

  /// Returns `url` with the login for its server, if a login is known.
  Url authorize(const Url& url, const Indexes& indexes) const { return credentials_.authorize(url, indexes); }
  /// Whether uv looks on the public index alone, and picks there what it would with no settings at all.
  bool uses_public_index(const Indexes& indexes = {}) const;
  /// Gives a package that has no hash another identity that changes with its bytes, for use in cache keys.
  void stamp(Package& package, const Indexes& indexes) const;

 private:
  Package find_variant(const std::string& name, const std::string& version, const std::string& variant,
                       const Indexes& indexes, const Interpreter& python);
  /// `indexes`, as uv is to search them now.
  Indexes to_search(Indexes indexes) const;
  std::string ask_uv(const Strings& requirements, const Indexes& indexes, const Interpreter& python,
                     const Strings& options, const SetQuery* search = nullptr) const;
  /// Runs `uv pip compile` once, or twice if only a newer glibc than the machine's has wheels.
  std::string run_compile(const Strings& requirements, const Indexes& indexes, const Interpreter& python,
                          const Strings& options, const SetQuery* search) const;
  /// Only a `search` may be given source packages.
  Packages compile(const Strings& requirements, const Indexes& indexes, const Interpreter& python,
                   const Strings& options, const SetQuery* search = nullptr) const;
  Pin find_one(const std::string& requirement, Indexes indexes, const Interpreter& python,
               bool prereleases) const;
  Strings try_install(const Strings& requirements, const Indexes& indexes, const BaseEnvironment& base,
                      const Strings& left_out) const;
  /// The key under which an answer is cached for ten minutes; empty if the answer must not be cached.
  std::optional<Key> memory(const Indexes& indexes, const std::string& subject) const;

  const Toolbox& tools_;
  const Machine& machine_;
  LockRecorder& pins_;
  bool only_installable_;
  const UvSettings settings_ = read_uv_settings(tools_.installer, uv_folder);
  mutable Credentials credentials_{tools_, settings_};
  mutable IndexChecker checker_{tools_, settings_, credentials_};
};

}  // namespace matrix
