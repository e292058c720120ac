#include "services/install/sandbox.hpp"

#include <stdexcept>

#include "services/install/column_copy.hpp"
#include "services/install/editable.hpp"

namespace matrix {
namespace {

/// Whether the column's interpreter lies in the cache, as that of a conda column does, and one that was
/// installed for want of another.
bool has_cached_interpreter(const Cache& cache, const ReadyColumn& column) {
  return is_inside(fs::weakly_canonical(column.python.base_prefix).string(),
                   fs::weakly_canonical(cache.root()).string());
}

}  // namespace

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

Inputs Sandboxes::use(const SandboxRequest& request, const Work& work) {
  const Strings editable = editable_folders(request.column);
  if (!request.may_repeat) {
    const TracedWork untraced = [&](const Clone& clone, const Overlay& overlay) {
      work(clone, overlay, nullptr);
    };
    can_mount() ? use_mounted(request, editable, untraced)
                : use_private_copy(request, editable, true, untraced);
    return Inputs::unknown("it was not traced");
  }
  // Only a tracer can see when the mounts are in the way, or when an editable package is written to.
  std::string why_untraced = why_untraceable(tools_);
  for (bool mounts = request.may_mount && can_mount(), shares = true;;) {
    const bool traced = why_untraced.empty();
    FileTrace trace = start_trace(tools_, request.no_inputs);
    for (const std::string& folder : editable) trace.read_only.push_back(fs::weakly_canonical(folder));
    const TracedWork once = [&](const Clone& clone, const Overlay& overlay) {
      work(clone, overlay, traced ? &trace : nullptr);
    };
    try {
      if (traced && mounts) {
        use_mounted(request, editable, once);
      } else if (!shares || (!traced && !editable.empty())) {
        use_private_copy(request, editable, !traced, once);
      } else if (!use_shared_copy(request, editable, traced && request.may_mount ? &trace : nullptr, once)) {
        shares = false;
        continue;
      }
      return traced ? Inputs(tools_, trace) : Inputs::unknown(why_untraced);
    } catch (const TraceStopped& stop) {
      mounts = false;
      if (stop.reason() == TraceStopped::Reason::shared_file) {
        shares = false;
      } else if (stop.reason() != TraceStopped::Reason::mounts) {
        why_untraced = stop.what();
      }
    }
  }
}

Clone Sandboxes::kept(const SandboxRequest& request) const {
  return kept(request, {request.column.python.prefix});
}

Clone Sandboxes::kept(const SandboxRequest& request, const CloneSource& origin) const {
  if (!request.key) throw std::logic_error("an environment without a key cannot be kept");
  const Key key = tools_.cache.with_cache_path(*request.key);
  {
    const std::scoped_lock lock(mutex_);
    kept_[request.column.python.prefix].push_back(key);
  }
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

std::vector<Key> Sandboxes::entries_of(const ReadyColumn& column) const {
  const std::scoped_lock lock(mutex_);
  std::vector<Key> keys = kept_[column.python.prefix];
  for (const bool is_traced : {false, true}) keys.push_back(ColumnCopy::key_of(column, is_traced));
  return keys;
}

void Sandboxes::use_mounted(const SandboxRequest& request, const Strings& editable,
                            const TracedWork& work) const {
  const ReadyColumn& column = request.column;
  const Entry scratch = home_for(request);
  const CloneSource origin{.prefix = column.python.prefix, .editable = editable};
  const Clone clone = request.key ? kept(request, origin) : Clone(column, {scratch.path}, origin);
  if (!request.key) request.create(clone);
  Overlay overlay{{clone.prefix(), column.python.prefix}, scratch.path / "changes"};
  append(overlay.folders, request.linked);
  if (has_cached_interpreter(tools_.cache, column) && column.python.base_prefix != column.python.prefix)
    overlay.folders.push_back(column.python.base_prefix);
  if (!column.runtime.empty()) overlay.folders.push_back(column.runtime);
  for (const std::string& folder : request.may_repeat ? Strings() : editable) {
    // A mount cannot keep its changes inside the folder that it covers.
    if (!is_inside(scratch.path.string(), fs::weakly_canonical(folder).string()))
      overlay.folders.push_back(folder);
  }
  // A mount spares a copy of a torch that is developed in place, which may have gigabytes.
  if (!column.torch.folder.empty() && !is_inside(column.torch.folder, column.python.prefix))
    overlay.folders.push_back(column.torch.folder);
  work(clone, overlay);
}

bool Sandboxes::use_shared_copy(const SandboxRequest& request, const Strings& editable, FileTrace* trace,
                                const TracedWork& work) const {
  const ColumnCopy shared_copy(tools_, request.column, trace != nullptr);
  if (trace != nullptr) shared_copy.protect_large_files(*trace);
  Entry scratch = home_for(request);
  const Clone clone(request.column, {scratch.path},
                    {shared_copy.prefix(), Sharing::link, Sharing::copy, editable, false,
                     has_cached_interpreter(tools_.cache, request.column)});
  const auto unlink = [&] {
    if (!request.home.empty()) fs::remove_all(request.home);
    scratch = {};
  };
  const auto create = [&] {
    request.create(clone);
    shared_copy.link_large_files(clone);
  };
  if (!shared_copy.while_untouched(create)) return false;
  try {
    work(clone, {});
  } catch (const std::runtime_error&) {
    if (shared_copy.while_untouched(unlink)) throw;
    return false;
  }
  return shared_copy.while_untouched(unlink);
}

void Sandboxes::use_private_copy(const SandboxRequest& request, const Strings& editable, bool copies_editable,
                                 const TracedWork& work) const {
  const Entry scratch = home_for(request);
  const Clone clone(request.column, {scratch.path},
                    {request.column.python.prefix, Sharing::copy, Sharing::copy, editable, copies_editable,
                     has_cached_interpreter(tools_.cache, request.column)});
  request.create(clone);
  work(clone, {});
}

}  // namespace matrix
