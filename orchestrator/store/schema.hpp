#pragma once

#include "text/text.hpp"

namespace SQLite {
class Database;
}

namespace matrix {

/// The SQL that takes a database from each version to the next; the first makes version 1. Released steps
/// never change: add one.
const Strings& schema_steps();

/// Returns how many steps have been applied to the database, which is 0 for a new one.
std::size_t schema_version(SQLite::Database& database);

/// Brings a database up to date in one transaction, and registers the SQL functions that the schema calls.
/// Throws BadInput, and changes nothing, if the database is from a newer version or from another program.
void migrate(SQLite::Database& database, const Strings& steps);

/// Gives a database's free pages back to the disk, if it can.
void shrink(SQLite::Database& database);

/// Returns the hash under which a text is stored, as the SQL function `digest` does. Existing databases
/// depend on this hash never changing.
std::string digest_of(std::string_view text);

}  // namespace matrix
