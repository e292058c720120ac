#include "commands/compare/listed_packages.hpp"

#include <algorithm>

#include "engine/workers.hpp"
#include "packages/version.hpp"

namespace matrix {

ListedPackages::ListedPackages(MatrixFile file, const Lookups& lookups, const Listener& listener,
                               const std::string& python, const std::string& torch)
    : torch_(torch) {
  file.columns = {{.selection = {.versions = {public_version(torch)}},
                   .variants = {variant_of(torch)},
                   .pythons = {python}}};
  for (RowEntry& entry : file.rows) entry.common.build_with.clear();
  rows_ = expand_axes(file, lookups, listener).sources;
  std::erase_if(rows_, [](const Row& row) { return row.obstacle && row.obstacle->state == State::excluded; });
}

Strings ListedPackages::add_to(const CheckServices& services, CheckPlan& plan) const {
  std::vector<CheckInput> inputs = locate_rows(services, rows_);
  std::vector<char> is_allowed(inputs.size(), 1);
  const Platform platform = services.machine().with_python(plan.python);
  for_each_index(inputs.size(), Capacity().connections, [&](std::size_t i) {
    CheckInput& input = inputs[i];
    if (input.obstacle || !input.wheel) return;
    try {
      const Metadata metadata = services.analyzer.wheels().outline(*input.wheel, true).metadata;
      is_allowed[i] = allows_torch(metadata.declared_torch(platform), torch_) ? 1 : 0;
    } catch (...) {
      input.obstacle = current_obstacle();
    }
  });
  Strings left_out;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (is_allowed[i] == 0) {
      left_out.push_back(inputs[i].name);
    } else if (std::ranges::count(plan.extensions, inputs[i].name, &CheckInput::name) == 0) {
      plan.add_row(std::move(inputs[i]));
    }
  }
  return left_out;
}

}  // namespace matrix
