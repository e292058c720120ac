#pragma once

// Undoes what terminals, loggers and web pages do to an error.

#include <string>
#include <string_view>

namespace matrix {

/// The text without colours, and with its first complaint of the loader's on one line again.
std::string unwrap_loader_error(std::string_view text);

/// Each line joined to the next, with and without a blank: a phrase that was wrapped is whole in one of them.
std::string joined_pairs(std::string_view text);

}  // namespace matrix
