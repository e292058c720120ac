#pragma once

#include "text/text.hpp"

namespace SQLite {
class Database;
}

namespace matrix {

/// The SQL that takes a database from each version to the next; the first makes version 1. Released steps
/// never change: add one.
const Strings& schema_steps();

/// Brings a database up to date in one transaction. One from a newer version, or another program's, is a
/// BadInput and is left untouched.
void migrate(SQLite::Database& database, const Strings& steps);

}  // namespace matrix
