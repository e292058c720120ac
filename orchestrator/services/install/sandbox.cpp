#include "services/install/sandbox.hpp"

#include <algorithm>
#include <stdexcept>

#include "system/cache/hash.hpp"

namespace matrix {
namespace {

/// Compiling the row again would be much of a cell's next run. Bytecode is kept only from a run that changed
/// nothing else, since it might be that of a changed source.
void keep_bytecode(const fs::path& changes, const fs::path& prefix) {
  const Strings files = list_files(changes);
  const auto is_bytecode = [&](const fs::path& file) {
    const fs::path folder = prefix / file.parent_path().parent_path();
    const std::string name = file.filename();
    return matches("*/__pycache__/*.pyc", file) && !fs::exists(prefix / file) &&
           fs::exists(folder / (name.substr(0, name.find('.')) + ".py"));
  };
  if (!std::ranges::all_of(files, is_bytecode)) return;
  std::error_code ignored;
  for (const std::string& file : files) {
    fs::create_directory((prefix / file).parent_path(), ignored);
    fs::rename(changes / file, prefix / file, ignored);
  }
}

}  // namespace

bool Sandboxes::can_mount() {
  return can_mount_.get(0, [this] {
    const Entry lower = tools_.cache.scratch();
    const Entry upper = tools_.cache.scratch();
    try {
      return lookup(tools_.own, "MATRIX_NO_MOUNT").empty() &&
             tools_.runner
                 .run({.words = {"/bin/sh", "-c", ":"},

                       .overlay = {{lower.path}, upper.path}})
                 .ok();
    } catch (const InfrastructureError&) {
      return false;
    }
  });
}

void Sandboxes::use(const SandboxRequest& request, const Work& work) {
  if (request.may_mount && can_mount()) return use_mounted(request, work);
  if (!request.may_repeat || !use_spare(request, work))
    use_unmounted(request, {request.column.python.prefix, Sharing::copy, Sharing::copy}, work);
}

void Sandboxes::use_mounted(const SandboxRequest& request, const Work& work) const {
  const ReadyColumn& column = request.column;
  const Origin origin{column.python.prefix};
  const auto fill = [&](const fs::path& folder) { request.create(Clone(column, {folder}, origin)); };
  const Entry scratch = tools_.cache.scratch();
  if (!request.key) fill(scratch.path);
  const Clone clone(
      column,
      request.key ? tools_.cache.obtain(tools_.cache.anchored(*request.key), fill) : Entry{scratch.path},
      origin);
  Overlay overlay{{clone.prefix(), origin.prefix}, scratch.path / "changes"};
  append(overlay.folders, request.linked);
  if (!column.runtime.empty()) overlay.folders.push_back(column.runtime);
  // A torch that is developed in place.
  if (!column.torch.folder.empty() && !is_inside(column.torch.folder, column.python.prefix))
    overlay.folders.push_back(column.torch.folder);
  work(clone, overlay);
  if (request.key && fs::exists(overlay.changes_of(0))) keep_bytecode(overlay.changes_of(0), clone.prefix());
}

bool Sandboxes::use_spare(const SandboxRequest& request, const Work& work) const {
  const fs::path original = request.column.python.prefix;
  const Entry spare =
      tools_.cache.obtain(Key("spares", 1).add("column", original.string()), [&](const fs::path& folder) {
        link_tree(original, folder / "env", Sharing::copy);
        for (const Entry& entry : request.column.holds) entry.require_whole();
        write_file(folder / "stamp", stamp_of_tree(folder / "env"));
      });
  const std::string stamp = read_file(spare.path / "stamp");
  const auto is_untouched = [&] {
    if (stamp_of_tree(spare.path / "env") == stamp) return true;
    // It is made again once all who use it have ended, and they find what we found.
    fs::remove(spare.path / Cache::complete_mark);
    return false;
  };
  try {
    use_unmounted(request, {spare.path / "env", Sharing::link, Sharing::copy}, work);
  } catch (const std::runtime_error&) {
    if (is_untouched()) throw;
    return false;
  }
  return is_untouched();
}

void Sandboxes::use_unmounted(const SandboxRequest& request, Origin origin, const Work& work) const {
  const Entry scratch = tools_.cache.scratch();
  const Clone clone(request.column, {scratch.path}, std::move(origin));
  request.create(clone);
  work(clone, {});
}

}  // namespace matrix
