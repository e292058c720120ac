#include "analysis/environment/python_subjects.hpp"

#include <algorithm>
#include <set>

namespace matrix {

void add_python_subjects(const ImportAnalyzer& analyzer, const std::vector<PackageFacts>& installed,
                         std::vector<FoundExtension>& subjects) {
  std::set<std::string> seen{"torch"};
  for (const PackageFacts& package : installed) {
    const std::string name = normal_name(package.metadata.name);
    if (!seen.insert(name).second) continue;
    auto subject = std::ranges::find(
        subjects, name, [](const FoundExtension& one) { return normal_name(one.metadata.name); });
    const bool is_extension = subject != subjects.end();
    const bool is_wanted = is_extension || package.python.uses_torch || !analyzer.statements().empty();
    const std::vector<imports::Statement> statements =
        is_wanted ? analyzer.statements_for(package) : std::vector<imports::Statement>();
    if (!is_extension && statements.empty()) continue;
    if (!is_extension)
      subject = subjects.insert(
          subjects.end(),
          {package, {std::string(statements.front().syntax->root[0].text)}, package.python.is_published});
    subject->python = package.python;
    subject->statements = statements;
  }
  for (const imports::Statement& statement : analyzer.statements()) {
    if (std::ranges::none_of(installed, [&](const PackageFacts& one) {
          return one.metadata.name != "torch" && ImportAnalyzer::is_about(statement, one);
        }))
      subjects.emplace_back(FoundExtension{{{statement.text}}}).statements = {statement};
  }
  for (const PackageFacts& code : analyzer.code()) subjects.push_back({code});
}

}  // namespace matrix
