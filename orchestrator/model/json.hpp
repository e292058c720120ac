#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/cover.hpp"

namespace matrix {

enum class JsonLayout { compact, indented };

/// A model value as JSON. Bytes that are not UTF-8 become U+FFFD. Defined for the types that a file in
/// model/json/ names with MATRIX_JSON_DOCUMENT.
template <class Value>
std::string to_json_text(const Value& value, JsonLayout layout = JsonLayout::compact);

/// The reverse. Missing fields, unless they are required, keep their defaults and unknown ones are passed
/// over, so stored values stay readable as the model grows. Throws std::exception on text that is not such a
/// value.
template <class Value>
Value from_json_text(std::string_view text);

class Secrets;
/// The document with secrets masked in its texts. Its identities lose only what their URLs hold.
std::string mask_json(const Secrets& secrets, std::string json);

struct Evidence;
/// A cell's fields, and its `evidence` where there is some.
std::string cell_document(const Cell& cell, const Evidence* evidence);

struct Lock;
/// The public `{"schema": 1, "run": ..., "cells": ...}` document, a cell a line.
/// With a `lock`, that comes last under its name.
std::string run_document(const Run& run, const std::vector<Cover>& covers, const Lock* lock);

}  // namespace matrix
