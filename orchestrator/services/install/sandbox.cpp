#include "services/install/sandbox.hpp"

#include <stdexcept>

#include "services/install/column_copy.hpp"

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
  if (!request.may_repeat || !use_shared_copy(request, work)) use_private_copy(request, work);
}

Clone Sandboxes::kept(const SandboxRequest& request) const {
  if (!request.key) throw std::logic_error("an environment without a key cannot be kept");
  const Key key = tools_.cache.with_cache_path(*request.key);
  const CloneSource origin{request.column.python.prefix};
  const auto obtain = [&] {
    return tools_.cache.obtain(
        key, [&](const fs::path& folder) { request.create(Clone(request.column, {folder}, origin)); });
  };
  Entry entry = obtain();
  try {
    if (!entry.made_now) entry.require_intact();
  } catch (const InfrastructureError&) {
    // Files of the environment were deleted, so `require_intact` has dropped the entry.
    entry = obtain();
  }
  return {request.column, entry, origin};
}

void Sandboxes::use_mounted(const SandboxRequest& request, const Work& work) const {
  const ReadyColumn& column = request.column;
  const Entry scratch = home_for(request);
  const Clone clone = request.key ? kept(request) : Clone(column, {scratch.path}, {column.python.prefix});
  if (!request.key) request.create(clone);
  Overlay overlay{{clone.prefix(), column.python.prefix}, scratch.path / "changes"};
  append(overlay.folders, request.linked);
  if (!column.runtime.empty()) overlay.folders.push_back(column.runtime);
  // A torch that is developed in place.
  if (!column.torch.folder.empty() && !is_inside(column.torch.folder, column.python.prefix))
    overlay.folders.push_back(column.torch.folder);
  work(clone, overlay);
}

bool Sandboxes::use_shared_copy(const SandboxRequest& request, const Work& work) const {
  const ColumnCopy shared_copy(tools_.cache, request.column);
  Entry scratch = home_for(request);
  const Clone clone(request.column, {scratch.path}, {shared_copy.prefix(), Sharing::link, Sharing::copy});
  const auto unlink = [&] {
    if (!request.home.empty()) fs::remove_all(request.home);
    scratch = {};
  };
  if (!shared_copy.while_untouched([&] { request.create(clone); })) return false;
  try {
    work(clone, {});
  } catch (const std::runtime_error&) {
    if (shared_copy.while_untouched(unlink)) throw;
    return false;
  }
  return shared_copy.while_untouched(unlink);
}

void Sandboxes::use_private_copy(const SandboxRequest& request, const Work& work) const {
  const Entry scratch = home_for(request);
  const Clone clone(request.column, {scratch.path},
                    {request.column.python.prefix, Sharing::copy, Sharing::copy});
  request.create(clone);
  work(clone, {});
}

}  // namespace matrix
