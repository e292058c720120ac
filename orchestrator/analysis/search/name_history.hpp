#pragma once

#include "analysis/search/set_resolver.hpp"

namespace matrix {

/// Finds out which releases of a package have a Python name that another package uses, from a few of them. It
/// takes the releases that have a name to lie in one range.
class NameHistory {
 public:
  /// `fault` is the missing name, and `python` the set's version of Python.
  NameHistory(const CheckServices& services, SetResolver& resolver, const ImportFault& fault,
              const std::string& python)
      : services_(services), resolver_(resolver), fault_(fault), python_(python) {}

  /// The requirement that `user` should have declared for `provider`, which lacks the name. Empty if the
  /// provider's newest release on the user's day lacks the name too, or if the index gives no dates.
  std::string requirement(const Package& user, const Package& provider) const;

 private:
  bool lacks_name(const Package& release) const;
  /// The newest release within the requirement that was out by the end of that day.
  std::optional<Package> newest_by(const std::string& requirement, const std::string& day) const;

  const CheckServices& services_;
  SetResolver& resolver_;
  const ImportFault& fault_;
  const std::string& python_;
};

}  // namespace matrix
