// The part of the Resolver that a search over releases asks.

#include "services/project_files/pylock.hpp"
#include "services/resolve/resolver.hpp"
#include "services/resolve/set_query.hpp"

namespace matrix {

std::optional<Package> Resolver::newest_source(const std::string& requirement, const Indexes& indexes,
                                               const Interpreter& python) const {
  if (!Requirement::lenient(requirement).url.empty()) return std::nullopt;
  try {
    std::optional<Package> source = read_source(
        ask_uv({requirement}, indexes, python, {"--no-deps", "--no-binary=:all:", "--format=pylock.toml"}));
    if (source) stamp(*source, indexes);
    return source;
  } catch (const NotPublished&) {
    return std::nullopt;
  }
}

const Packages& Resolver::solve(const SetQuery& query, const Interpreter& python) {
  LockQuery question{LockQuery::Kind::closure, query.requirements, "a search on Python " + python.wanted,
                     query.indexes.arguments()};
  question.wanted.push_back(query.identity());
  const auto ask = [&] {
    return Pin{compile(query.requirements, query.indexes, python, query.options, &query)};
  };
  return pins_.get(question, memory(query.indexes, python.identity), ask).packages;
}

}  // namespace matrix
