#pragma once

#include <optional>

#include "abi/package_facts.hpp"
#include "analysis/check/services.hpp"
#include "engine/grid.hpp"

namespace matrix {

/// The packages and torches that a user asks `check` about.
struct CheckRequest {
  Strings extensions;  ///< Paths, URLs of wheels or requirements; or one matrix file.
  Strings torches;     ///< Paths, URLs of wheels, requirements or bare versions.
  std::string python;  ///< The Python to resolve for. If empty, that of the wheels, or else python3.
  Strings set_files;   ///< Requirements files, or one lock.
  Strings extras;      ///< The extras to take from a lock.
};

/// An extension or a torch as it is given: a wheel, or else a library or a folder on this machine.
struct Side {
  std::string name;
  std::optional<Package> wheel;
  fs::path path;
  std::string runtime;  ///< The folder whose libraries stand in for the host's beside a torch.
  std::vector<Entry> holds;
  Indexes indexes;  ///< Where an extension's dependencies are looked for, before the default index.
  std::optional<NoVerdict> obstacle;
  const Row* row = nullptr;  ///< Where a matrix gives it, one of these says what else holds for it.
  const Column* column = nullptr;
  std::optional<std::size_t> member;  ///< Of an extension of a set, its place among the members.
  bool is_torch_itself = false;       ///< The row in which a set's torch is judged.
  bool owns_set = false;              ///< The torch that the members were resolved with.
};

/// A package of a whole set. Of one that does not use torch, only the libraries that another needs are read.
struct Member {
  Package wheel;
  PackageFacts facts;
  std::optional<NoVerdict> trouble;  ///< Why the wheel, or a library of it that is needed, could not be read.
};

/// What `check` is to answer: both sides, found but not yet read, and a cell for each pair.
struct Pairing {
  struct Pair {
    std::size_t extension = 0;
    std::size_t torch = 0;
    std::size_t cell = 0;
  };

  Run run;
  std::vector<Side> extensions;
  std::vector<Side> torches;
  std::vector<Pair> pairs;  ///< Cells that are in none have their state already.
  std::vector<Member> members;
  std::vector<Clash> clashes;  ///< Between members, whatever their torch.
};

/// Every extension against every torch. Throws BadInput for a path that is not there.
Pairing pair_arguments(const CheckServices& services, const CheckRequest& options);
/// The cells of a grid, which must outlive the pairing, and of which `run` has a cell for each slot. Rows
/// that have to be built first stay `unknown`.
Pairing pair_grid(const CheckServices& services, const Grid& grid, Run run);

}  // namespace matrix
