#pragma once

#include "abi/package_facts.hpp"
#include "engine/memo.hpp"
#include "imports/follow.hpp"
#include "torchdb/database.hpp"

namespace matrix {

/// The part of the pipeline that judges Python: it follows a package's imports through the files of its set,
/// with torch's names from the torch database. Safe for many threads.
class ImportAnalyzer {
 public:
  explicit ImportAnalyzer(const TorchDb& torches) : torches_(torches) {}

  /// Takes what the user has asked for, before any package is analyzed. Throws BadInput for a statement that
  /// is no import, and for a path without Python.
  void ask_for(const ImportRequest& request);
  /// The user's own code, as one package for each path.
  const std::vector<PackageFacts>& code() const { return code_; }
  /// The user's statements.
  const std::vector<imports::Statement>& statements() const { return statements_; }
  /// The statement for a module's name or an import. Throws BadInput for any other text.
  static imports::Statement statement_of(const std::string& given);
  /// Whether the first module that a statement imports is the package's.
  static bool is_about(const imports::Statement& statement, const PackageFacts& package);
  /// The user's statements about the package or, if the user gave none at all, the package's own top import.
  std::vector<imports::Statement> statements_for(const PackageFacts& package) const;

  /// Whether the database has the Python names of this torch.
  bool knows(const TorchFacts& torch, const std::string& cpu) const;
  /// Follows the statements, or the user's own code if `package` is that. A torch that the database does not
  /// know must have its Python files in the set. `variables` are the environment variables that are set.
  /// Throws what reading a file throws.
  ImportEvidence follow(const PackageSet& set, const PackageFacts& package,
                        const std::vector<imports::Statement>& statements, const Platform& platform,
                        const Strings& variables = {}) const;
  /// Adds to the evidence the missing name that a probe's exception tells of, with the packages on both
  /// sides. A fault on paper that the probes did not meet is taken away. `locate` gives the path that a file
  /// has now.
  void add_raised(Evidence& evidence, const std::function<std::string(const std::string&)>& locate) const;

 private:
  imports::Distribution torch_of(const PackageSet& set, const Platform& platform) const;
  const std::string& releases_having(const std::string& name) const;

  const TorchDb& torches_;
  std::vector<imports::Statement> statements_;
  std::vector<PackageFacts> code_;
  mutable Memo<std::string, std::string> releases_;
};

}  // namespace matrix
