#pragma once

#include "packages/metadata.hpp"
#include "services/tools/uv.hpp"

namespace matrix {

/// What a search asks uv to resolve. uv may choose source packages, and runs none of them.
struct SetQuery {
  Strings requirements;  ///< uv decides the packages in this order.
  Indexes indexes;
  Strings constraints;
  Strings left_out;     ///< The names of packages that are neither resolved nor required.
  StringMap preferred;  ///< By name, the versions that uv keeps where it can.
  /// What these releases are taken to require, in place of what their files say.
  std::vector<Metadata> declared;
  /// The version of a torch that is installed and stays. No index need have it, and the answer leaves it out.
  std::string installed_torch;
  Strings overrides;  ///< Requirements that replace whatever packages ask of these names.
  Strings options;    ///< Further options of `uv pip compile`, such as "--no-deps".

  /// Adds all but the requirements, the indexes and the options to a command of `uv pip compile`. The files
  /// that this takes are written to `folder`.
  void add_to(Command& compile, const ScratchFolder& folder) const;
  /// A text that differs wherever the answer may.
  std::string identity() const;
};

}  // namespace matrix
