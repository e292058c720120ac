#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/cover.hpp"

namespace matrix {

// These functions convert the model's types to and from JSON text, without exposing the JSON library.

enum class JsonLayout { compact, indented };

/// A model value as JSON. Bytes that are not UTF-8 become U+FFFD. Defined for the types that a file in
/// model/json/ names with MATRIX_JSON_DOCUMENT.
template <class Value>
std::string to_json_text(const Value& value, JsonLayout layout = JsonLayout::compact);

/// Reads a model value from JSON. Missing fields keep their defaults unless they are required, and unknown
/// fields are ignored, so stored values stay readable as the model grows. Throws std::exception if the text
/// is not such a value.
template <class Value>
Value from_json_text(std::string_view text);

class Secrets;
/// Masks secrets in the strings of a JSON document. In fields that identify something, such as names and ids,
/// only the credentials inside URLs are masked.
std::string mask_json(const Secrets& secrets, std::string json);

struct Evidence;
/// A cell as a JSON document, with its `evidence` unless that is null.
std::string cell_document(const Cell& cell, const Evidence* evidence);

struct Lock;
/// The public `{"schema": 1, "run": ..., "cells": ...}` document, with one cell on each line. Unless `lock`
/// is null, the lock comes last, under the key "lock".
std::string run_document(const Run& run, const std::vector<Cover>& covers, const Lock* lock);

}  // namespace matrix
