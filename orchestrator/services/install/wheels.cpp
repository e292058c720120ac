#include "services/install/wheels.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/workers.hpp"
#include "packages/version.hpp"
#include "packages/wheel_name.hpp"
#include "services/install/record.hpp"
#include "services/tools/downloads.hpp"
#include "system/binary/archive.hpp"

namespace matrix {
namespace {

/// The note that keeps the hash of a wheel whose index gives none, even after the wheel is pruned. A
/// verdict cannot be found without it.
Key hash_note(const Package& package) { return Key("verdicts", 1).add("hash of", wheel_key(package)); }

void require_sound(const fs::path& wheel, bool lacks_hash) {
  const Archive whole(wheel);
  // With no hash to go by, the members' checksums must show that no byte was spoiled on the way.
  for (const Archive::Member& member : whole.members()) {
    if (lacks_hash) whole.stream(member, [](std::string_view) { return true; });
  }
}

}  // namespace

Key wheel_key(const Package& package) {
  Key key("wheels", 1);
  key.add("file", package.url.file());
  return package.sha256.empty() ? key.add("url", package.url.text()).add("stamp", package.stamp)
                                : key.add("sha256", package.sha256);
}

Key unpacked_key(const Package& package) { return Key("unpacked", 1).add("wheel", wheel_key(package)); }

bool Wheels::is_kept_whole(const Package& package) {
  return package.url.is_local() || package.sha256.empty() || !night_of(package.version).empty();
}

fs::path Wheels::unpacked_mark(const Package& package) const {
  return tools_.cache.downloads("uv") / "matrix-unpacked" / wheel_key(package).hash();
}

bool Wheels::is_unpacked(const Package& package) const { return fs::exists(unpacked_mark(package)); }

std::string Wheels::known_hash(const Package& package) const {
  return package.sha256.empty() ? tools_.cache.read_note(hash_note(package)).value_or("") : package.sha256;
}

bool Wheels::is_kept(const Package& package) const {
  return package.url.is_local() || tools_.cache.find(wheel_key(package)).has_value();
}

const LocalWheel& Wheels::fetch(const Package& package, const Indexes& indexes) {
  const auto hash_of = [&](const fs::path& file) {
    std::string hash = tools_.cache.file_hash(file);
    require_hash(package, hash);
    return hash;
  };
  const auto download = [&](const fs::path& folder) {
    const bool is_wheel = WheelName::parse(package.url.file()).has_value();
    if (!is_wheel && !sdist_version(package.url.file()))
      throw InfrastructureError(State::error, package.url.file() + " is not a wheel's name");
    const fs::path file = folder / package.url.file();
    Descriptor output;
    const HttpResponse response = transfer(
        tools_.network, {.url = resolver_.authorize(package.url, indexes).text(),
                         .on_start = [&] { output = Descriptor(file, O_WRONLY | O_CREAT | O_TRUNC); },
                         .on_data = [&](std::string_view bytes) { output.write(bytes); }});
    // The file is kept under its stamp, so it must be the file that had this stamp.
    if (package.sha256.empty() && !pins_.has_hash(package))
      require_version(package, FileVersion::of(response.headers));
    const std::string hash = hash_of(file);
    if (is_wheel) require_sound(file, package.sha256.empty());
    write_file(folder / "sha256", hash);
    if (package.sha256.empty()) pins_.record_hash(package, hash);
  };
  return fetched_.get(package.url.text() + wheel_key(package).hash(), [&]() -> LocalWheel {
    if (package.url.is_local()) {
      if (!fs::exists(package.url.path()))
        throw InfrastructureError(State::unavailable, "there is no wheel " + package.url.path());
      return {package.url.path(), hash_of(package.url.path())};
    }
    const Entry entry = tools_.cache.obtain(wheel_key(package), download);
    const std::string hash = read_file(entry.path / "sha256");
    if (package.sha256.empty()) {
      pins_.record_hash(package, hash);
      tools_.cache.write_note(hash_note(package), hash);
    }
    return {entry.path / package.url.file(), hash, entry};
  });
}

void Wheels::add_to_key(Key& key, std::string_view label, const Packages& packages, const Indexes& indexes) {
  for (const Package& package : packages) {
    std::string hash = known_hash(package);
    if (hash.empty()) hash = fetch(package, indexes).sha256;
    if (package.sha256.empty()) pins_.record_hash(package, hash);
    key.add(label, package.url.file() + " " + hash);
  }
}

void Wheels::install(const fs::path& python, const Packages& packages, const Indexes& indexes,
                     Sharing sharing, const fs::path& log, const WheelStorage& storage) {
  Packages together;
  Packages apart;
  for (const Package& package : packages)
    (storage.apart.contains(unpacked_key(package).hash()) ? apart : together).push_back(package);
  std::ranges::stable_sort(apart, std::greater(), &Package::size);
  // Calls of uv for one environment take turns, so each wheel is first downloaded for a folder of its own.
  std::vector<Entry> caches(apart.size());
  constexpr int at_once = 8;
  const auto fetch_one = [&](std::size_t i) {
    if (i == apart.size())
      return install_at({python, sharing, {}, {}, storage.copies_from_user}, together, indexes, log);
    caches[i] = tools_.cache.obtain(unpacked_key(apart[i]), [&](const fs::path& folder) {
      const Entry target = tools_.cache.scratch();
      install_at({python, Sharing::link, folder / "uv", target.path}, {apart[i]}, indexes, {});
    });
  };
  apart.empty() ? fetch_one(0) : for_each_index(apart.size() + 1, at_once, fetch_one);
  for (std::size_t i = 0; i < apart.size(); ++i) {
    Destination place{
        .python = python, .sharing = sharing, .uv_cache = caches[i].path / "uv", .offline = true};
    try {
      install_at(place, {apart[i]}, indexes, log);
    } catch (const InfrastructureError&) {
      // uv keeps no copy of a page whose server forbids that.
      place.offline = false;
      install_at(place, {apart[i]}, indexes, log);
    }
  }
}

std::vector<Entry> Wheels::lock_downloads(const Packages& packages) const {
  constexpr std::uint64_t worth_waiting = 20'000'000;
  // Every install takes its locks in the order of the names, so that no two wait for each other.
  std::map<std::string, const Package*> large;
  for (const Package& package : packages) {
    const bool may_be_large = package.size == 0 && !package.url.file().ends_with("-any.whl");
    if (may_be_large || package.size >= worth_waiting) large[package.name] = &package;
  }
  std::vector<Entry> locks;
  for (const auto& [name, package] : large) {
    if (is_unpacked(*package)) continue;
    Entry lock = tools_.cache.scratch(unpacked_key(*package));
    if (!is_unpacked(*package)) locks.push_back(std::move(lock));
  }
  return locks;
}

void Wheels::install_at(const Destination& place, const Packages& packages, const Indexes& indexes,
                        const fs::path& log) {
  if (packages.empty()) return;
  const fs::path& python = place.python;
  const ScratchFolder folder;
  const auto command_for = [&](const std::string& list, Sharing how) {
    write_file(folder / "wheels.txt", list);
    Command command = uv_command(tools_, {"pip", "install", "--python", python, "--no-deps", "--no-build",
                                          how == Sharing::link ? "--link-mode=hardlink" : "--link-mode=copy",
                                          "--requirements", folder / "wheels.txt"});
    append(command.words, indexes.arguments());
    if (!place.target.empty()) append(command.words, {"--target", place.target});
    if (!place.uv_cache.empty()) command.env["UV_CACHE_DIR"] = place.uv_cache;
    if (place.offline) command.env["UV_OFFLINE"] = "1";
    command.timeout = 4 * 3600;
    return command;
  };
  // The user may have edited these files through any environment that links to them, or may do so later.
  Strings edited;
  const auto take_from_user = [&](const Package& package, const std::string& line) {
    if (!place.copies_from_user || !matches_any({"torch", "triton", "nvidia-*"}, package.name) ||
        users_cache().empty())
      return false;
    Command command = command_for(line, Sharing::copy);
    command.env["UV_CACHE_DIR"] = users_cache();
    command.env["UV_OFFLINE"] = "1";
    if (!tools_.runner.run(command).ok()) return false;
    if (matches_its_record(python.parent_path().parent_path(), package.name)) return true;
    edited.push_back("--reinstall-package=" + package.name);
    return false;
  };
  const auto from_own_cache = [&](const Package& package) {
    const LocalWheel& file = fetch(package, indexes);
    // A file of the user's may have been replaced since it was hashed.
    const bool is_ours = is_inside(file.path.string(), tools_.cache.root().string());
    return fmt::format("{} @ {}{}\n", package.name, Url::of_path(file.path.string()).text(),
                       is_ours ? "" : " --hash=sha256:" + file.sha256);
  };
  StringMap line_of;
  for (const Package& package : packages) {
    if (is_kept_whole(package)) {
      line_of[package.name] = from_own_cache(package);
    } else if (package.direct) {
      line_of[package.name] = fmt::format("{} @ {} --hash=sha256:{}\n", package.name,
                                          resolver_.authorize(package.url, indexes).text(), package.sha256);
    } else if (const std::string line =
                   fmt::format("{}=={} --hash=sha256:{}\n", package.name, package.version, package.sha256);
               !take_from_user(package, line)) {
      line_of[package.name] = line;
    }
  }
  // Returns false if none of these packages was left for uv to find.
  const auto download_here = [&](const Strings& names) {
    bool changed = false;
    for (const Package& package : packages) {
      if (!contains(names, package.name)) continue;
      const std::string own = from_own_cache(package);
      changed = std::exchange(line_of[package.name], own) != own || changed;
    }
    return changed;
  };
  Packages wanted = packages;
  std::erase_if(wanted,
                [&](const Package& one) { return !place.uv_cache.empty() || !line_of.contains(one.name); });
  const std::vector<Entry> locks = lock_downloads(wanted);
  while (!line_of.empty()) {
    std::string list;
    for (const auto& [name, line] : line_of) list += line;
    Command command = command_for(list, place.sharing);
    append(command.words, edited);
    command.log = log;
    try {
      run_uv(tools_, command);
      for (const Package& package : packages) {
        if (place.uv_cache.empty() && line_of.contains(package.name)) write_file(unpacked_mark(package), "");
      }
      return;
    } catch (const HashMismatch& mismatch) {
      // uv's cache may hold an earlier file of this name, such as a release candidate, and uv never replaces
      // it.
      if (!download_here({mismatch.package})) throw;
    } catch (const NoSolution& missing) {
      // The file's URL is known, so a page that uv misses need not stop the install.
      if (place.offline || !download_here(missing.packages())) throw;
    }
  }
}

const std::string& Wheels::users_cache() {
  return users_cache_.get(0, [&]() -> std::string {
    Command command = uv_command(tools_, {"cache", "dir"});
    command.env.erase("UV_CACHE_DIR");
    if (const std::string named = lookup(tools_.installer, "UV_CACHE_DIR"); !named.empty())
      command.env["UV_CACHE_DIR"] = fs::absolute(named);
    command.capture = true;
    const fs::path folder = trim(tools_.runner.run(command).captured);
    std::error_code ignored;
    return fs::exists(folder / "CACHEDIR.TAG", ignored) ? folder : "";
  });
}

}  // namespace matrix
