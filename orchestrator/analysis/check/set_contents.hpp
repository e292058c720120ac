#pragma once

// The second half of the one way in for sets: the packages that the files stand for on one machine. Nothing
// after this knows which form they had.

#include "analysis/check/set_files.hpp"

namespace matrix {

/// The packages of a set. Some are wheels on an index, and some have their files at hand.
struct SetContents {
  std::string python;
  ResolvedSet resolved;  ///< The wheels, the packages that cannot be had or read, and the warnings.
  /// The packages of an image, a folder or conda. A wheel replaces the package of its name. May be null.
  std::shared_ptr<const InstalledSet> installed;
  Indexes indexes;          ///< Where other releases of the packages are looked for.
  bool is_partial = false;  ///< The environment has more packages than these.

  /// The name and the version of every package, with the URL of each that is a wheel.
  Packages packages() const;
  /// Whether conda installed the package of this name, so that pip should not replace it.
  bool is_from_conda(const std::string& name) const;
};

/// Asks uv and conda for what the files leave open. `request` gives the Python and the extras. Throws
/// BadInput for a Python or an extra that the files rule out, and InfrastructureError if an index cannot
/// answer.
SetContents contents_of(const CheckServices& services, const SetFiles& files, const CheckRequest& request);

/// The Python that the set is resolved for, unless conda or the set's own files go on to tell.
std::string python_of(const CheckServices& services, const SetFiles& files, const CheckRequest& request);

/// The set as requirements for a search: those that a project or a requirements file states, or else the pins
/// of a lock, a listing or an environment. Of conda's packages, those that bear on torch are named as pip
/// would.
RequirementsFile requirements_of(const CheckServices& services, const SetFiles& files,
                                 const CheckRequest& request);

}  // namespace matrix
