#include "services/build/fixed_paths.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace matrix {
namespace {

/// The link in a build's folder that leads to the site-packages of its environment.
constexpr const char* site_link = "site-packages";

std::string fixed_root() { return fmt::format("/proc/self/fd/{}", FixedPaths::descriptor); }

/// Whether the word makes the compiler write paths that other tools read later, in files that stay as they
/// are.
bool leaves_paths_for_later(const std::string& word) {
  return starts_with_any(word, {"--coverage", "-coverage", "-fprofile", "-ftest-coverage", "-gsplit-dwarf",
                                "-save-temps", "-fmodule", "-MJ", "@"}) ||
         contains(word, ",-M");
}

/// Whether a macro is the length of a folder above one of the files. Code cuts that much off `__FILE__`.
bool defines_path_length(const Strings& words, const fs::path& folder) {
  Strings endings;
  for (const std::string& word : words) {
    if (!is_inside(word, folder.native())) continue;
    for (auto slash = folder.native().size(); slash != std::string::npos; slash = word.find('/', slash + 1))
      append(endings, {fmt::format("-D*={}", slash), fmt::format("-D*={}", slash + 1)});
  }
  return std::ranges::any_of(words, [&](const std::string& word) { return matches_any(endings, word); });
}

/// The value of the last of these options, given as one word or as two; empty if there is none.
std::string value_of_option(const Strings& words, const std::string& option) {
  std::string value;
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1] == option) {
      value = words[i];
    } else if (words[i].starts_with(option)) {
      value = words[i].substr(option.size());
    }
  }
  return value;
}

/// The dependency file that the command writes; empty for none, and nothing if its name is not known.
std::optional<std::string> dependency_file_of(const Strings& words) {
  for (const char* option : {"-MF", "--dependency-output"}) {
    if (std::string file = value_of_option(words, option); !file.empty())
      return file.starts_with('=') || file == "-" ? std::nullopt : std::optional(std::move(file));
  }
  const auto asks = [](const std::string& word) { return starts_with_any(word, {"-M", "--generate-dep"}); };
  if (std::ranges::none_of(words, asks)) return "";
  const auto output = std::ranges::find(words, "-o");
  if ((!contains(words, "-MD") && !contains(words, "-MMD")) || words.end() - output < 2) return std::nullopt;
  return fs::path(output[1]).replace_extension(".d").string();
}

/// Where the path starts in a word that names a file or folder to read; npos if the word names none.
std::size_t start_of_input(const std::string& previous, const std::string& word) {
  if (matches_any({"-o", "-D", "-M[FTQ]", "--dependency-*", "--output-file"}, previous))
    return std::string::npos;
  const std::size_t start = word.find('/');
  const bool is_input =
      matches_any({"", "-I", "-isystem", "-isystem=", "-iquote", "-idirafter", "-include", "-f*-prefix-map="},
                  word.substr(0, start));
  return is_input ? start : std::string::npos;
}

}  // namespace

void FixedPaths::prepare(const fs::path& folder, const fs::path& site_packages) {
  fs::create_directory_symlink(site_packages, folder / site_link);
}

bool FixedPaths::is_prepared(const fs::path& folder) { return fs::is_symlink(folder / site_link); }

std::optional<FixedPaths> FixedPaths::of(const fs::path& folder, const fs::path& current,
                                         const Strings& words) {
  const std::optional<std::string> dependency_file = dependency_file_of(words);
  if (!dependency_file || std::ranges::any_of(words, leaves_paths_for_later) ||
      defines_path_length(words, folder))
    return std::nullopt;
  const fs::path site_packages = fs::read_symlink(folder / site_link);
  FixedPaths paths;
  paths.add_python_folder(folder, current, replace_all(site_packages.parent_path().filename(), "python", ""));
  paths.folders_.emplace_back(site_packages, fixed_root() + "/" + site_link);
  paths.folders_.emplace_back(folder, fixed_root());
  paths.current_folder_ = paths.fixed(current);
  paths.dependency_file_ = *dependency_file;
  paths.words_ = words;
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::size_t start = start_of_input(words[i - 1], words[i]);
    // The scripts that stand for a build's compilers lie in its folder too.
    if (start == std::string::npos || words[i - 1] == "-ccbin") continue;
    const std::size_t end = std::min(words[i].find('=', start), words[i].size());
    paths.words_[i].replace(start, end - start, paths.fixed(words[i].substr(start, end - start)));
  }
  return paths;
}

// setuptools compiles in build/temp.linux-x86_64-cpython-310, and other backends have such folders too.
void FixedPaths::add_python_folder(const fs::path& folder, const fs::path& current,
                                   const std::string& python) {
  if (!is_inside(current.native(), folder.native())) return;
  const std::string digits = replace_all(python, ".", "");
  fs::path inner;
  for (const fs::path& part : current.lexically_relative(folder)) {
    std::string neutral = part;
    for (const std::string& tag : {"cpython-" + digits, "cp" + digits, "-" + python})
      neutral = replace_all(neutral, tag, "python");
    const std::string name = "folder-" + percent_encoded((inner / neutral).native());
    inner /= part;
    if (neutral == part) continue;
    std::error_code is_there;
    fs::create_directory_symlink(inner, folder / name, is_there);
    if (fs::read_symlink(folder / name, is_there) == inner)
      folders_.emplace_back(folder / inner, fixed_root() + "/" + name);
    return;
  }
}

std::string FixedPaths::fixed(const std::string& path) const {
  for (const auto& [real, fixed] : folders_) {
    if (is_inside(path, real)) return fixed + path.substr(real.size());
  }
  return path;
}

std::string FixedPaths::restore_messages(std::string text) const {
  for (const auto& [real, fixed] : folders_) text = replace_all(std::move(text), fixed, real);
  return text;
}

std::string FixedPaths::restore_dependencies(std::string text) const {
  for (const auto& [real, fixed] : folders_) {
    const std::string escaped =
        replace_all(replace_all(replace_all(real, " ", "\\ "), "#", "\\#"), "$", "$$");
    text = replace_all(std::move(text), fixed, escaped);
  }
  return text;
}

}  // namespace matrix
