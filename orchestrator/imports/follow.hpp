#pragma once

#include "imports/import_set.hpp"
#include "model/imports.hpp"

namespace matrix::imports {

/// An import that a user would write.
struct Statement {
  std::string text;
  std::shared_ptr<const Syntax> syntax;
};

/// Runs each statement on paper, in one interpreter. What reading a file throws comes out here. The faults
/// have no `releases` yet.
ImportEvidence follow_statements(const ImportSet& set, const std::vector<Statement>& statements);
/// Imports each file of the user's own code on paper, and then goes through each of its functions. `code`
/// must be one of the set's packages.
ImportEvidence follow_code(const ImportSet& set, const Distribution& code);

}  // namespace matrix::imports
