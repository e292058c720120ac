#pragma once

// These functions work out where a Python in a tree would look for its packages, without running it.

#include "model/archives.hpp"
#include "services/trees/file_tree.hpp"

namespace matrix {

/// A Python environment in a tree.
struct TreePython {
  std::string prefix;
  std::string version;     ///< Such as "3.12" or "3.13t". Empty if the files do not tell.
  std::string executable;  ///< Empty if the environment has no interpreter of its own in the tree.
  Strings path;            ///< The folders of packages on `sys.path`, in order and without links.
};

/// The environment whose prefix, or whose site-packages, is `folder`. Its `path` is empty if there is none.
/// `wanted` chooses among several versions of Python, unless it is empty.
TreePython python_at(const FileTree& tree, const std::string& folder, const std::string& wanted);

/// The environment that a container of this system would import torch from. `wanted` is empty, a version, or
/// the path of an environment. Adds a warning if that environment is not the one on PATH. Throws BadInput,
/// which calls the system `name`, if several have a torch and nothing decides among them.
TreePython python_of_system(const FileTree& tree, const ImageConfig& config, const std::string& wanted,
                            const std::string& name, Strings& warnings);

}  // namespace matrix
