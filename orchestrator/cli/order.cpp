#include "cli/order.hpp"

#include "cli/stored.hpp"
#include "spec/matrix_file.hpp"

namespace matrix {

std::vector<Option> Order::matrix_options(std::vector<Option> own) {
  const std::vector<Option> shared{
      {"file", &file, "FILE", "The matrix file, or a shipped one's name, such as quickstart", true},
      only_option(only),
      {"--lock", &lock, "RUN",
       "Use the very files and commits of this run, state folder, or JSON of `run` or `plan`"},
      {"--fresh", &fresh, "", "Probe again, even where the verdict is cached"},
      {"--refresh", &refresh, "", "Ask the index again, even what it answered in the last ten minutes"}};
  own.insert(own.begin(), shared.begin(), shared.end());
  return options(std::move(own));
}

std::unique_ptr<Session> Order::open() const {
  MatrixFile matrix = read_matrix(file);
  if (lock.empty()) return std::make_unique<Session>(std::move(matrix), *this, refresh);
  SavedRun saved = load_named(state, lock);
  if (!saved.lock) throw BadInput(lock + " holds no lock; `run`, `plan` and `report` print one with --json");
  auto session = std::make_unique<Session>(std::move(matrix), *this, refresh, std::move(*saved.lock));
  session->locked = std::move(saved.run.info);
  return session;
}

}  // namespace matrix
