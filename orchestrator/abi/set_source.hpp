#pragma once

#include "abi/package_facts.hpp"

namespace matrix {

/// Serves the files of a set's wheels as if they were installed under `PackageFacts::site`, and every other
/// path from `machine`. If two wheels have the same path, the earlier wheel wins.
class SetSource : public LibrarySource {
 public:
  SetSource(const PackageSet& set, LibrarySource& machine) : set_(set), machine_(machine) {}

  const Library* open(const std::string& path) override;
  bool exists(const std::string& path) override;

 private:
  const PackageFacts::File* find(const std::string& path) const;

  const PackageSet& set_;
  LibrarySource& machine_;
};

}  // namespace matrix
