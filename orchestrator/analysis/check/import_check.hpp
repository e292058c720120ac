#pragma once

#include "analysis/check/check_plan.hpp"

namespace matrix {

/// The rows of a set that only its Python calls for: each package that uses torch and is not among `rows`
/// yet. If the user has named imports, only the packages that those are about count.
std::vector<CheckInput> python_rows(const CheckServices& services, std::vector<SetWheel>& set_wheels,
                                    const std::vector<CheckInput>& rows);
/// A row for each path of the user's own code.
std::vector<CheckInput> code_rows(const CheckServices& services);

/// Judges the Python of a plan's pairs, once their binaries are judged. Safe for many threads.
class ImportCheck {
 public:
  /// `packages` has the facts of each row of the plan.
  ImportCheck(const CheckServices& services, const CheckPlan& plan,
              const std::vector<PackageFacts>& packages);

  /// Follows the imports of the pair's row through `set`, and judges the result anew. A row that is no part
  /// of a whole set gets the dependencies that an installer would take beside that torch. Returns the
  /// extensions among those, if the plan asks for all dependencies.
  Packages judge_pair(const CheckPlan::Pair& pair, PackageSet set, Analysis& result);

 private:
  struct Dependencies {
    std::vector<PackageFacts> packages;
    Packages extensions;  ///< The wheels among them whose binaries may use torch.
  };

  std::vector<imports::Statement> statements_for(std::size_t row) const;
  /// The Python files of a torch that is a folder on this machine. They are null for any other torch.
  const PackageFacts& torch_files(std::size_t column, const TorchFacts& torch);
  const Dependencies& dependencies(const CheckPlan::Pair& pair, const PackageSet& set);
  /// What a row requires, beside that version of torch or, if it is empty, without torch.
  const Dependencies& dependencies_beside(const CheckPlan::Pair& pair, const PackageSet& set,
                                          const std::string& torch);
  /// Resolves and reads the file's packages. A dependency that cannot be read has no facts.
  Dependencies resolve(const RequirementsFile& file, const Interpreter& python) const;

  const CheckServices& services_;
  const CheckPlan& plan_;
  const std::vector<PackageFacts>& packages_;
  bool is_whole_ = false;  ///< All packages of the set, and all that they require, could be read.
  Memo<std::size_t, PackageFacts> torches_;
  /// The key is what uv is asked, since many releases of a package require the same.
  Memo<std::vector<Strings>, Dependencies> dependencies_;
};

}  // namespace matrix
