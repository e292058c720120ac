#include "model/json.hpp"

#include "cover/cover.hpp"
#include "reports/reports.hpp"

namespace matrix {

std::string json_report(const Run& run, const Lock* lock) {
  return run_document(run, find_covers(run), lock);
}

}  // namespace matrix
