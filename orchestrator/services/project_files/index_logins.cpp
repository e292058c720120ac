// The ways in which projects keep an index's login out of their files.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <ranges>

#include "services/project_files/form_readers.hpp"

namespace matrix {

std::string with_login(const std::string& url, const std::string& prefix, const std::string& name,
                       const StringMap& variables) {
  std::string stem = prefix + '_' + name;
  for (char& letter : stem)
    letter =
        is_alnum_or(letter, "") ? static_cast<char>(std::toupper(static_cast<unsigned char>(letter))) : '_';
  const std::string user = lookup(variables, stem + "_USERNAME");
  const std::string password = lookup(variables, stem + "_PASSWORD");
  if ((user.empty() && password.empty()) || !contains(url, "://")) return url;
  return Url(url).with_credentials(url_login(user, password)).text();
}

std::string with_variables(const std::string& url, const StringMap& variables, RequirementsFile& result) {
  if (!contains(url, "$")) return url;
  std::string written = url;
  // A longer name comes before a shorter one that it starts with.
  for (const std::string& name : variables | std::views::keys | std::views::reverse) {
    if (!name.empty())
      written = replace_all(std::move(written), fmt::format("${}", name), fmt::format("${{{}}}", name));
  }
  append_once(result.with_variables, written);
  for (const auto& [name, value] : variables)
    written = replace_all(std::move(written), fmt::format("${{{}}}", name), value);
  return written;
}

}  // namespace matrix
