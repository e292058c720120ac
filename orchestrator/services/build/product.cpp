#include "services/build/product.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "model/json.hpp"
#include "services/install/link_tree.hpp"
#include "system/binary/archive.hpp"
#include "system/binary/device_code.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

Strings with_suffix(const fs::path& folder, const Strings& patterns) {
  Strings names = fs::exists(folder) ? list_files(folder) : Strings();
  std::erase_if(names, [&](const std::string& name) {
    return !matches_any(patterns, name) || contains(name, "CMakeFiles/");
  });
  return names;
}

/// The files of a wheel or of a folder, alike.
class Contents {
 public:
  Contents(fs::path out, fs::path scratch) : out_(std::move(out)), scratch_(std::move(scratch)) {
    const fs::path wheel = wheel_in(out_);
    if (wheel.empty()) {
      names_ = list_files(out_);
      return;
    }
    for (const Archive::Member& member : wheel_.emplace(wheel).members()) names_.push_back(member.name);
  }

  Strings matching(const std::string& pattern) const {
    Strings names = names_;
    std::erase_if(names,
                  [&](const std::string& name) { return !matches_any({pattern, "*/" + pattern}, name); });
    return names;
  }

  Strings device_code(const std::string& name) const {
    if (!wheel_) return read_device_code(out_ / name);
    const Descriptor copy(scratch_ / "member", O_WRONLY | O_CREAT | O_TRUNC);
    wheel_->stream(*std::ranges::find(wheel_->members(), name, &Archive::Member::name),
                   [&](std::string_view bytes) {
                     copy.write(bytes);
                     return true;
                   });
    return read_device_code(scratch_ / "member");
  }

 private:
  fs::path out_;
  fs::path scratch_;
  std::optional<Archive> wheel_;
  Strings names_;
};

/// The rest of a sentence about the first promise that the files do not keep.
std::string broken_promise(const Build& build, const Contents& contents, BuildEvidence& evidence) {
  Strings promised = build.produces;
  append(promised, build.device_code);
  for (const std::string& pattern : promised) {
    if (!contents.matching(pattern).empty()) continue;
    evidence.missing = pattern;
    const Strings libraries = contents.matching("*.so*");
    return fmt::format("left no {}\nits libraries: {}", pattern,
                       libraries.empty() ? "none" : join(libraries, ", ").substr(0, 600));
  }
  std::set<std::string> all;
  for (const std::string& pattern : build.device_code) {
    Strings found;
    for (const std::string& name : contents.matching(pattern)) append(found, contents.device_code(name));
    if (found.empty()) {
      evidence.missing = pattern;
      return "left no device code in " + join(contents.matching(pattern), ", ").substr(0, 600);
    }
    all.insert(found.begin(), found.end());
  }
  evidence.device_code = {all.begin(), all.end()};
  return {};
}

std::string find_fault(const Build& build, const fs::path& out, const fs::path& scratch,
                       BuildEvidence& evidence) {
  const Strings wheels = with_suffix(out, {"*.whl"});
  if (wheels.size() > 1) return "left more than one wheel: " + join(wheels, ", ");
  if (with_suffix(out, {"*"}).empty()) return "left nothing in {out}";
  try {
    return broken_promise(build, Contents(out, scratch), evidence);
  } catch (const BadBinary& fault) {
    return "left a broken wheel: " + replace_all(fault.what(), out.string() + "/", "");
  }
}

/// Gives each file that has further names, as after `cp -l` from the user's folders, an inode of its own.
void break_hard_links(const fs::path& out) {
  for (const std::string& name : list_files(out)) {
    const fs::path file = out / name;
    if (fs::is_symlink(file) || fs::hard_link_count(file) == 1) continue;
    const fs::path copy = out.string() + ".copy";
    fs::copy_file(file, copy);
    fs::rename(copy, file);
  }
}

}  // namespace

fs::path wheel_in(const fs::path& out) {
  const Strings wheels = with_suffix(out, {"*.whl"});
  return wheels.empty() ? fs::path() : out / wheels.front();
}

void copy_uninstalled_libraries(const fs::path& work, const fs::path& out) {
  const Strings libraries{"*.so", "*.so.*"};
  if (with_suffix(out, libraries).empty()) copy_files(work, with_suffix(work, libraries), out);
}

bool check_product(const Build& build, const fs::path& out, const std::string& maker, const fs::path& scratch,
                   BuildEvidence& evidence) {
  const std::string fault = find_fault(build, out, scratch, evidence);
  if (!fault.empty()) evidence.first_error = maker + " " + fault;
  return fault.empty();
}

void keep_product(const fs::path& out, const fs::path& folder, const BuildEvidence& evidence) {
  break_hard_links(out);
  const fs::path wheel = wheel_in(out);
  if (wheel.empty()) {
    fs::rename(out, folder / "files");
    write_file(folder / "sha256", sha256_of_files(folder / "files", list_files(folder / "files")));
  } else {
    write_file(folder / "sha256", sha256_of_file(wheel));
    fs::create_directory(folder / "wheel");
    const fs::path kept = folder / "wheel" / wheel.filename();
    fs::is_symlink(wheel) ? fs::copy(wheel, kept) : fs::rename(wheel, kept);
  }
  write_file(folder / "build.json", to_json_text(evidence));
}

Artifact read_product(const Entry& entry, const std::string& package) {
  const std::string hash = read_file(entry.path / "sha256");
  const fs::path wheel = wheel_in(entry.path / "wheel");
  Artifact artifact =
      wheel.empty() ? folder_artifact(entry.path / "files", package, hash) : wheel_artifact(wheel, hash);
  artifact.build = from_json_text<BuildEvidence>(read_file(entry.path / "build.json"));

  artifact.hold = entry;
  return artifact;
}

}  // namespace matrix
