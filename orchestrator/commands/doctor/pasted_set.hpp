#pragma once

#include <optional>

#include "analysis/check/services.hpp"
#include "model/findings.hpp"
#include "services/project_files/listing.hpp"
#include "torchdb/database.hpp"

namespace matrix {

/// What a pasted text says is installed.
struct PastedSet {
  Listing listing;
  bool is_listing = false;  ///< Whether a tool listed the packages. Otherwise the text names them in passing.
  bool is_macos = false;

  /// The version of a package; empty if the text does not give it.
  std::string version_of(const std::string& name) const;
  /// Whether the text gives a torch, and a package or a GPU to judge it with.
  bool can_be_judged() const;
};

/// Reads the listing in a text, or else the versions that its lines state. A build such as 2.6.0+cu124 that
/// `torches` shows to be the default index's gets the version that it has there.
PastedSet pasted_set(const std::string& text, const TorchDb& torches);

/// Judges the set as `check -r` does, and looks for the one command that mends it. A set that cannot be had
/// is named in `not_judged`.
Findings judge_pasted_set(const CheckServices& services, const PastedSet& set);

}  // namespace matrix
