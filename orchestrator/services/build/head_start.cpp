#include "services/build/head_start.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "system/cache/hash.hpp"

namespace matrix {
namespace {

bool is_code(const std::string& name) {
  return matches_any({".c", ".cc", ".cpp", ".cxx", ".cu", ".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl",
                      ".ipp", ".tcc", ".tpp", ".def", ".gch", ".pch"},
                     fs::path(name).extension());
}

/// In nanoseconds; 0 for a file that is gone.
std::int64_t change_time(const fs::path& file) {
  struct stat status{};
  lstat(file.c_str(), &status);
  return (status.st_ctim.tv_sec * 1'000'000'000) + status.st_ctim.tv_nsec;
}

std::string listing(const StringMap& hashes) {
  std::string text;
  for (const auto& [name, hash] : hashes) text += fmt::format("{} {}\n", hash, name);
  return text;
}

bool compiles(const CompileStep& step, const fs::path& file) {
  return std::ranges::any_of(step.words, [&](const std::string& word) {
    return word.ends_with(file.filename().native()) && fs::weakly_canonical(step.folder / word) == file;
  });
}

/// Where it runs and where it writes.
std::vector<fs::path> folders_of(const CompileStep& step) {
  std::vector<fs::path> folders{step.folder};
  for (std::size_t i = 1; i < step.words.size(); ++i) {
    if (step.words[i - 1] == "-o" || step.words[i - 1] == "-MF")
      folders.push_back(fs::weakly_canonical(step.folder / step.words[i]).parent_path());
  }
  return folders;
}

}  // namespace

HeadStart::HeadStart(const Toolbox& tools, const Key& setting, Place place)
    : tools_(tools), note_(Key("notes", 1).add("steps of", setting)), place_(std::move(place)) {
  place_.scratch = fs::canonical(place_.scratch);
  place_.source = fs::canonical(place_.source);
  for (const auto& variable : place_.env) note_.add("variable", variable.first);
  Strings others;
  for (const std::string& name : list_files(place_.source)) {
    if (matches_any({".git/*", "*/.git/*"}, name)) continue;
    if (is_code(name)) {
      hashes_[name] = sha256_of_files(place_.source, {name});
    } else {
      others.push_back(name);
    }
    // Builds write their version and metadata into these.
    if (!matches_any({"*.py", "*.egg-info/*"}, name)) change_times_[name] = change_time(place_.source / name);
  }
  hashes_[""] = sha256_of_files(place_.source, others);
  write_file(place_.steps, "");
  // The variables may hold credentials.
  fs::permissions(place_.steps, fs::perms::owner_read | fs::perms::owner_write);
}

Strings HeadStart::edited_since(const std::string& earlier) const {
  const Strings listed = lines(earlier);
  const std::set<std::string> known(listed.begin(), listed.end());
  Strings edited;
  for (const auto& [name, hash] : hashes_) {
    if (known.contains(fmt::format("{} {}", hash, name))) continue;
    if (name.empty()) return {};
    edited.push_back(name);
  }
  return edited;
}

void HeadStart::begin(const Strings& launcher, int count) {
  const std::string note = tools_.cache.read_note(note_).value_or("");
  const std::size_t end = note.find('\0');
  if (end == std::string::npos) return;
  const Strings edited = edited_since(note.substr(0, end));
  for (const CompileStep& step : read_steps(note.substr(end))) {
    const auto is_its = [&](const std::string& name) { return compiles(step, place_.source / name); };
    if (std::ssize(compilers_) < count && std::ranges::any_of(edited, is_its)) start(step, launcher);
  }
}

void HeadStart::start(const CompileStep& step, const Strings& launcher) {
  const Entry changes = tools_.cache.scratch();
  Command command{.words = launcher, .folder = step.folder, .overlay = {{place_.scratch}, changes.path}};
  for (const fs::path& folder : folders_of(step)) {
    if (!is_inside(folder.native(), place_.scratch.native())) return;
    fs::create_directories(command.overlay.changes_of(0) / folder.lexically_relative(place_.scratch));
  }
  append(command.words, step.words);
  for (const std::string& variable : step.variables) {
    const std::string name = variable.substr(0, variable.find('='));
    if (name != variable) {
      command.env[name] = variable.substr(name.size() + 1);
    } else if (place_.env.contains(name)) {
      command.env[name] = place_.env.at(name);
    }
  }
  compilers_.emplace_back([this, command, changes](const std::stop_token& stop) mutable {
    command.stop = stop;
    try {
      tools_.runner.run(command);
    } catch (const std::exception&) {
      return;  // The build compiles the file itself, and tells of whatever is wrong.
    }
  });
}

bool HeadStart::build_wrote_code() const {
  const auto is_changed = [&](const auto& one) {
    return change_time(place_.source / one.first) != one.second;
  };
  const auto is_new_code = [&](const std::string& name) {
    // What CMake tries the compiler on, and what setuptools copies for the wheel, is on no include path.
    return is_code(name) &&
           !matches_any({"*/CMakeFiles/*CompilerId*", "*/build/lib.*", "*/build/lib/*"}, name) &&
           !hashes_.contains((place_.scratch / name).lexically_relative(place_.source));
  };
  try {
    return std::ranges::any_of(change_times_, is_changed) ||
           std::ranges::any_of(list_files(place_.scratch), is_new_code);
  } catch (const fs::filesystem_error&) {
    return true;  // It left a folder that cannot be read.
  }
}

std::string HeadStart::steps_to_keep() const {
  std::string all;
  for (CompileStep& step : read_steps(read_file(place_.steps))) {
    // What the build was given is kept by name alone.
    for (std::string& variable : step.variables) {
      const std::string name = variable.substr(0, variable.find('='));
      if (place_.env.contains(name) && variable == name + "=" + place_.env.at(name)) variable = name;
    }
    const std::string text = step.text();
    if (tools_.runner.secrets().mask(text) == text) all += text;
  }
  return all;
}

bool HeadStart::finish(bool succeeded) {
  const bool began = !compilers_.empty();
  compilers_.clear();
  const bool wrote_code = build_wrote_code();
  if (wrote_code) {
    tools_.cache.write_note(note_, "");
  } else if (succeeded && fs::exists(place_.steps)) {
    tools_.cache.write_note(note_, listing(hashes_) + '\0' + steps_to_keep());
  }
  return !(began && wrote_code);
}

}  // namespace matrix
