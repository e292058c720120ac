#pragma once

#include "engine/disk_plan.hpp"
#include "services/install/column.hpp"
#include "services/install/rows.hpp"
#include "services/install/wheel_size.hpp"

namespace matrix {

/// The bytes that a run may add by default to the disk of the cache: what is free, and `reclaimed` bytes
/// more, less a margin for builds, logs and the requirements of rows.
std::uint64_t room_on_disk(const Cache& cache, std::uint64_t reclaimed = 0);

/// Works out what a run's installs and downloads add to the disk. It downloads no wheel.
class DiskEstimate {
 public:
  /// What protects a column from the writes of its cells, and so how much of it is copied.
  enum class Protection { mounts, tracer, copy };

  DiskEstimate(const Toolbox& tools, const Resolver& resolver, const Wheels& wheels)
      : tools_(tools), resolver_(resolver), wheels_(wheels) {}

  /// Adds an install, whose column this many builds and cells will use.
  void add(ActionId install, const PinnedColumn& column, std::size_t users);
  void add(ActionId download, const PinnedRow& row);

  /// Whether the limit is so far above the sizes of the wheels' files that they need not be measured.
  bool surely_fits(std::uint64_t limit);
  /// Measures the wheels, and plans the `actions` within the limit.
  DiskPlan plan(const ActionGraph& graph, const std::vector<ActionId>& actions, Protection protection,
                std::uint64_t limit);

  // The remaining functions describe the last plan.

  /// How the plan's installs are to keep their wheels.
  const WheelStorage& storage() const { return storage_; }
  /// The cache entry of an item that the plan removes.
  const Key& key_of(DiskItemId item) const { return keys_.at(item.place); }
  /// The bytes that the action downloads, less those of the actions that were added before it.
  std::uint64_t download_of(ActionId id) const;

 private:
  struct Wheel {
    Package package;
    Url url;  ///< The package's URL, with its login.
    WheelSize size;
  };
  /// An install or a download.
  struct User {
    ActionId action;
    std::vector<std::size_t> wheels;  ///< Places in `all_`.
    /// For an install, the environments that will link to its files, itself among them; otherwise 0.
    std::size_t environments = 0;
  };

  void add(User user, const Packages& packages, const Indexes& indexes);
  /// Counts conda's packages, which conda keeps and whose unpacked sizes are not known.
  void add_conda(ActionId id, const Packages& packages);
  /// The items that a wheel adds to the disk: its file, if that is kept, and its unpacked files.
  std::set<DiskItemId> add_items(const Wheel& wheel, std::uint64_t limit, bool keeps_nightlies,
                                 DiskNeeds& needs);
  DiskNeeds needs(Protection protection, std::uint64_t limit, bool keeps_nightlies);

  const Toolbox& tools_;
  const Resolver& resolver_;
  const Wheels& wheels_;
  std::vector<Wheel> all_;
  std::map<std::string, std::size_t> places_;  ///< The places in `all_`, by the hashes of the wheels' keys.
  std::vector<User> users_;
  std::set<std::string> conda_files_;
  std::map<ActionId, std::uint64_t> conda_downloads_;
  std::map<ActionId, std::uint64_t> wheel_downloads_;
  std::vector<Key> keys_;
  WheelStorage storage_;
};

}  // namespace matrix
