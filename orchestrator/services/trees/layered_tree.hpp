#pragma once

#include <list>
#include <map>

#include "services/trees/layer.hpp"

namespace matrix {

/// The files that are left once layers have been unpacked one over another.
class LayeredTree : public FileTree {
 public:
  /// A layer, and where its members go.
  struct Part {
    std::shared_ptr<const Layer> layer;
    /// Gives a member's path in the tree, or an empty text to leave the member out. By default, members lie
    /// under the root.
    std::function<std::string(std::string_view)> place;
    /// Gives the same layer with its contents, where `layer` only lists the members.
    std::function<std::shared_ptr<const Layer>()> whole;
  };

  /// Error messages call the tree `name`.
  explicit LayeredTree(std::string name) : use_{std::move(name)} {}

  /// Lays a layer over those before it, whose files its whiteouts remove. This is not safe for many threads.
  void add(Part part);

 protected:
  Status look_at(const std::string& path) const override;
  Strings names_in(const std::string& folder) const override;
  std::string read_text(const std::string& path) const override;
  Library read_library(const std::string& path, ReadDepth depth) const override;

 private:
  /// A file, a link or a folder. A folder needs no member.
  struct Item {
    const Part* part = nullptr;
    const Layer::Member* member = nullptr;
  };

  /// The path with the links among its folders followed. The folders that are missing are made.
  std::string make_way(const std::string& path);
  void remove_inside(const std::string& folder);

  ArchiveUse use_;
  std::list<Part> parts_;
  std::map<std::string, Item> items_;
  std::pair<std::string, std::string> last_way_;  ///< The folder that `make_way` last had, and its real path.
  mutable Memo<const Part*, std::shared_ptr<const Layer>> wholes_;
};

}  // namespace matrix
