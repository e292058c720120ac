#include "services/install/sandbox.hpp"

#include <stdexcept>

#include "services/install/bytecode.hpp"
#include "services/install/spare.hpp"

namespace matrix {

bool Sandboxes::can_mount() {
  return can_mount_.get(0, [this] {
    const Entry lower = tools_.cache.scratch();
    const Entry upper = tools_.cache.scratch();
    try {
      return lookup(tools_.own, "MATRIX_NO_MOUNT").empty() &&
             tools_.runner.run({.words = {"/bin/sh", "-c", ":"}, .overlay = {{lower.path}, upper.path}}).ok();
    } catch (const InfrastructureError&) {
      return false;
    }
  });
}

Entry Sandboxes::home_for(const SandboxRequest& request) const {
  if (request.home.empty()) return tools_.cache.scratch();
  fs::remove_all(request.home);
  fs::create_directories(request.home);
  return {request.home};
}

void Sandboxes::use(const SandboxRequest& request, const Work& work) {
  if (request.may_mount && can_mount()) return use_mounted(request, work);
  if (!request.may_repeat || !use_spare(request, work)) use_copy(request, work);
}

Entry Sandboxes::bring_home(const SandboxRequest& request, const Key& key, const Fill& fill) const {
  const auto obtain = [&] {
    return tools_.cache.obtain(Key(key).add("home", request.home.string()), [&](const fs::path& folder) {
      fill(request.home);
      fs::rename(request.home / Clone::folder, folder / Clone::folder);
    });
  };
  Entry kept = obtain();
  try {
    kept.require_whole();
  } catch (const InfrastructureError&) {
    // Its last work did not come to an end, and so did not bring it back.
    kept = obtain();
  }
  fs::rename(kept.path / Clone::folder, request.home / Clone::folder);
  return kept;
}

void Sandboxes::use_mounted(const SandboxRequest& request, const Work& work) const {
  const ReadyColumn& column = request.column;
  const Origin origin{column.python.prefix};
  const auto fill = [&](const fs::path& folder) { request.create(Clone(column, {folder}, origin)); };
  const Entry scratch = home_for(request);
  Entry home{scratch.path};
  Entry away;
  if (!request.key) {
    fill(scratch.path);
  } else if (request.home.empty()) {
    home = tools_.cache.obtain(tools_.cache.anchored(*request.key), fill);
  } else {
    away = bring_home(request, *request.key, fill);
  }
  const Clone clone(column, home, origin);
  Overlay overlay{{clone.prefix(), origin.prefix}, scratch.path / "changes"};
  append(overlay.folders, request.linked);
  if (!column.runtime.empty()) overlay.folders.push_back(column.runtime);
  // A torch that is developed in place.
  if (!column.torch.folder.empty() && !is_inside(column.torch.folder, column.python.prefix))
    overlay.folders.push_back(column.torch.folder);
  work(clone, overlay);
  if (request.key && fs::exists(overlay.changes_of(0))) keep_bytecode(overlay.changes_of(0), clone.prefix());
  if (away.hold) fs::rename(clone.prefix(), away.path / Clone::folder);
}

bool Sandboxes::use_spare(const SandboxRequest& request, const Work& work) const {
  const Spare spare(tools_.cache, request.column);
  Entry scratch = home_for(request);
  const Clone clone(request.column, {scratch.path}, {spare.prefix(), Sharing::link, Sharing::copy});
  const auto unlink = [&] {
    if (!request.home.empty()) fs::remove_all(request.home);
    scratch = {};
  };
  if (!spare.while_untouched([&] { request.create(clone); })) return false;
  try {
    work(clone, {});
  } catch (const std::runtime_error&) {
    if (spare.while_untouched(unlink)) throw;
    return false;
  }
  return spare.while_untouched(unlink);
}

void Sandboxes::use_copy(const SandboxRequest& request, const Work& work) const {
  const Entry scratch = home_for(request);
  const Clone clone(request.column, {scratch.path},
                    {request.column.python.prefix, Sharing::copy, Sharing::copy});
  request.create(clone);
  work(clone, {});
}

}  // namespace matrix
