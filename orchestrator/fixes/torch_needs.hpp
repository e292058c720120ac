#pragma once

#include "fixes/install.hpp"

namespace matrix {

/// What a release of torch needs and does not declare, from torch_needs.tsv.
struct TorchNeeds {
  Strings to_run;        ///< Limits on the packages that are installed beside torch, such as "numpy<2".
  Strings to_build;      ///< Limits on the packages that build an extension, such as "setuptools<70".
  std::string compiler;  ///< The compiler that torch's headers need, in words; empty if none is listed.
};

/// The undeclared needs of a torch version such as "2.2.2+cpu".
TorchNeeds needs_of_torch(const std::string& version);

/// The requirement that brings a module which packages often forget to require; empty for any other module.
std::string requirement_for_module(const std::string& module);

/// The sentence that says how to get a module that is not installed.
std::string advice_for_module(const std::string& module);

/// `requirements`, with each bare name replaced by the limit that `limits` has for it.
Strings with_limits(Strings requirements, const Strings& limits);

/// The install of the torch that a specifier such as "==2.2.2" or ">=2.1,<2.2" selects, with what that torch
/// needs to run.
Install install_of_torch(const std::string& specifier);

}  // namespace matrix
