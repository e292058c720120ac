#include "text/table.hpp"

namespace matrix {

std::vector<Strings> read_table(const EmbeddedFiles& files, std::string_view name) {
  std::vector<Strings> rows;
  for (const std::string& line : lines(files.at(name))) {
    if (!line.starts_with('#')) rows.push_back(split(line, '\t'));
  }
  return rows;
}

}  // namespace matrix
