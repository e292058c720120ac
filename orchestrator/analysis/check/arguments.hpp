#pragma once

// These functions interpret the command-line arguments that name an extension or a torch.

#include "analysis/check/services.hpp"

namespace matrix {

bool is_url(const std::string& argument);
bool is_path(const std::string& argument);
/// Turns a torch argument into a requirement: "2.3.1", "==2.3.1" and "torch==2.3.1" mean the same. Throws
/// BadInput for text that cannot be a requirement.
std::string torch_requirement(const std::string& argument);
/// The wheel at a path or a URL, with the credentials needed to fetch it.
Package wheel_at(const CheckServices& services, const std::string& argument);

/// The entry of a matrix file that a torch argument with a channel stands for: "conda:SPEC", or "test:" or
/// "nightly:" before a version or "latest", with an optional "+variant". Empty for any other argument.
std::optional<ColumnEntry> channel_entry(const std::string& argument);
/// Throws BadInput if one of these extensions is a file that lists packages, which belongs after -r.
void refuse_set_files(const Strings& extensions);
/// The machine, with the platform of those torches that are given as wheels if it has none of its own.
MachineSpec with_platform_of(const Strings& torches, const MachineSpec& machine);

/// The specifier of a --torch argument that stands for many releases, such as ">=2.6". Empty for any other.
std::string range_of_torch(const std::string& argument);
/// The entries of a matrix file that these --torch arguments stand for. They take their settings from
/// `pattern`.
std::vector<ColumnEntry> column_entries(const Strings& torches, const ColumnEntry& pattern);

}  // namespace matrix
