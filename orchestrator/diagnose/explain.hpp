#pragma once

#include <functional>

#include "model/findings.hpp"

namespace matrix {

/// The torch releases that export a symbol, as ranges; empty if none does.
using ReleasesWith = std::function<std::string(const std::string& symbol)>;

/// What a pasted error proves, and the causes that it leaves open, likeliest first. Never empty.
Findings explain_text(std::string_view text, const ReleasesWith& releases_with = {});

/// The binary that the loader complains of in `text`; empty if it names none.
std::string binary_named_in(std::string_view text);

/// Settles what the text leaves open with what was found in the environment.
Findings settle(const Findings& from_text, Findings from_environment);

}  // namespace matrix
