#pragma once

#include "text/text.hpp"

namespace SQLite {
class Database;
}

namespace matrix {

/// The SQL that takes a database from each version to the next; the first makes version 1. Released steps
/// never change: add one.
const Strings& schema_steps();

std::size_t schema_version(SQLite::Database& database);

/// Brings a database up to date in one transaction, and gives its connection the functions that the schema
/// calls. One from a newer version, or another program's, is a BadInput and is left untouched.
void migrate(SQLite::Database& database, const Strings& steps);

/// Gives a database's free pages back to the disk, if it can.
void shrink(SQLite::Database& database);

/// Names a text by its content, as the SQL function `digest` does. Stored names depend on it staying as it
/// is.
std::string digest_of(std::string_view text);

}  // namespace matrix
