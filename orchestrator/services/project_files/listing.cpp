#include "services/project_files/listing.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace matrix {
namespace {

Strings words_of_row(const std::string& line) {
  Strings words = split(replace_all(replace_all(line, "\t", " "), "|", " "), ' ');
  std::erase(words, "");
  return words;
}

bool is_made_of(const std::string& word, std::string_view others) {
  return !word.empty() && std::ranges::all_of(word, [&](char letter) { return is_alnum_or(letter, others); });
}

bool is_table_header(const std::string& line) {
  Strings words = words_of_row(lower(line));
  if (!words.empty() && words.front() == "#") words.erase(words.begin());
  return words.size() >= 2 && (words[0] == "package" || words[0] == "name") && words[1] == "version";
}

/// A line that an installer prints in or after its table, such as a rule or a notice of its own new release.
bool is_table_filler(const std::string& line) {
  const std::string text = trim(line);
  return starts_with_any(text, {"#", "--", "| --", "|--", "─", "[notice]", "WARNING", "Note:", "DEPRECATION",
                                "You should", "..."}) ||
         text.empty();
}

/// The rows of `pip show`, which gives each package a paragraph of fields.
std::vector<ListedPackage> shown_by_pip(const Strings& lines, const std::string& file) {
  std::vector<ListedPackage> rows;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const std::string name = trim(lines[i - 1]);
    const std::string version = trim(lines[i]);
    if (!name.starts_with("Name: ") || !version.starts_with("Version: ")) continue;
    if (std::optional<ListedPackage> row = read_listed_package(name.substr(6) + version.substr(8))) {
      row->where = fmt::format("{}:{}", file, i);
      rows.push_back(std::move(*row));
    }
  }
  return rows;
}

/// The lines of `poetry show` without their descriptions. Other lines are returned as they are.
Strings without_descriptions(Strings lines) {
  const auto is_described = [](const std::string& line) {
    const Strings words = words_of_row(replace_all(line, " (!) ", " "));
    return words.size() > 5 && contains(trim(line), "  ") && matches("[0-9]*.*", words[1]) &&
           !contains_any(words[2], {"/", "\\", "_"});
  };
  if (std::ranges::any_of(lines, is_table_header) || std::ranges::count_if(lines, is_described) < 2)
    return lines;
  for (std::string& line : lines) {
    const Strings words = words_of_row(replace_all(line, " (!) ", " "));
    if (words.size() > 1 && read_listed_package(words[0] + ' ' + words[1])) line = words[0] + ' ' + words[1];
  }
  return lines;
}

}  // namespace

std::optional<ListedPackage> read_listed_package(const std::string& line) {
  Strings words = words_of_row(line);
  if (words.size() == 1 && matches("*[!=]=[0-9]*[!=]=[!=]*", words.front()))
    words = split(words.front(), '=');
  if (words.size() < 2 || !is_made_of(words[0], "._-") || !is_made_of(words[1], "._+!-") ||
      !matches_any({"[0-9]*", "v[0-9]*"}, words[1]))
    return std::nullopt;
  ListedPackage row{words[0], words[1]};
  if (words.size() == 2) return row;
  if (matches_any({"/*", "?:[\\\\/]*"}, words[2])) {
    // `pip list -v` shows where every package lies, and then its installer.
    if (!matches_any({"*site-packages", "*dist-packages"}, words[2])) row.folder = words[2];
    return row;
  }
  if (words.size() > 4 || !is_made_of(words[2], "._+<>")) return std::nullopt;
  if (words.size() == 4) row.channel = words[3];
  if (row.channel == "<develop>") row.folder = "its source";
  if (words[2] != "pypi_0" && words[2] != "<pip>" && row.folder.empty()) row.build = words[2];
  return row;
}

std::optional<Listing> read_listing(const Strings& pasted, const std::string& file) {
  if (std::vector<ListedPackage> shown = shown_by_pip(pasted, file); !shown.empty())
    return listing_of_rows(std::move(shown), file);
  const Strings lines = without_descriptions(pasted);
  const auto header = std::ranges::find_if(lines, is_table_header);
  const bool has_header = header != lines.end();
  const bool of_pip = has_header && contains(lower(*header), "package");
  std::vector<ListedPackage> rows;
  std::size_t others = 0;
  std::size_t first_other = 0;  // The number of a line that is no row, though a row came before it.
  for (auto line = has_header ? header + 1 : lines.begin(); line != lines.end(); ++line) {
    const auto number = static_cast<std::size_t>(line - lines.begin()) + 1;
    if (is_table_filler(*line) || is_table_header(*line)) continue;
    std::optional<ListedPackage> row = read_listed_package(*line);
    if (!row) {
      ++others;
      if (!rows.empty() && first_other == 0) first_other = number;
      continue;
    }
    if (first_other != 0 && has_header)
      throw BadInput(mask_urls(fmt::format("{}:{}: '{}' is not a row of the listing", file, first_other,
                                           trim(lines[first_other - 1]).substr(0, 200))));
    // The third column of `pip list` is a wheel's build tag. Where conda shows channels, it omits its
    // default.
    if (of_pip) row->build.clear();
    if (row->from_conda() && row->channel.empty() && !contains(*line, "=")) row->channel = "defaults";
    row->where = fmt::format("{}:{}", file, number);
    rows.push_back(std::move(*row));
  }
  if (rows.empty() || (!has_header && (others > rows.size() || (first_other != 0 && others > 2))))
    return std::nullopt;
  Listing listing = listing_of_rows(std::move(rows), file);
  for (const std::string& line : lines) {
    if (matches("Using Python 3.[0-9]* environment*", trim(line)))
      listing.python = minor_version(words_of_row(line)[2]);
  }
  return listing;
}

Listing listing_of_rows(std::vector<ListedPackage> rows, const std::string& file) {
  Listing listing;
  Strings names;
  for (ListedPackage& row : rows) {
    const std::string name = normal_name(row.name);
    names.push_back(name);
    if (name == "python") listing.python = minor_version(row.version);
    // Above a table of pip's, "Python 3.10.12" is a title.
    if (name != "python" || row.from_conda()) listing.packages.push_back(std::move(row));
  }
  listing.machine = machine_of_names(names, file);
  // Every environment with a torch has one of these, so a listing without them has been through grep.
  listing.is_partial = std::ranges::none_of(
      names, [](const std::string& name) { return name == "pip" || name == "typing-extensions"; });
  return listing;
}

MachineSpec machine_of_names(const Strings& names, const std::string& file) {
  const auto has = [&](const Strings& patterns) {
    return std::ranges::any_of(names, [&](const std::string& name) { return matches_any(patterns, name); });
  };
  if (has({"appnope", "pyobjc-core", "mlx-metal", "*-osx-arm64", "*-osx-64"}))
    throw BadInput(file + " lists an environment on macOS, whose binaries cannot be judged");
  if (has({"pywin32", "pywinpty", "triton-windows", "pyreadline3", "ucrt", "vs20*-runtime", "vc14-runtime"}))
    return machine_of_platforms({{System::windows, "x86_64"}});
  if (has({"*-linux-aarch64"}) && !has({"*-linux-64"}))
    return machine_of_platforms({{System::gnu_linux, "aarch64"}});
  return has({"*-linux-64"}) ? machine_of_platforms({{System::gnu_linux, "x86_64"}}) : MachineSpec();
}

SetFormPointer form_of(const Listing& listing) {
  auto form = std::make_shared<FixedForm>();
  form->stated_machine = listing.machine;
  form->stated_python = listing.python;
  DeclaredSet& selection = form->selection;
  selection.is_listing = selection.requirements.no_deps = true;
  selection.is_partial = selection.conda.with_dependencies = listing.is_partial;
  selection.torch_cuda = listing.torch_cuda;
  selection.locked.warnings = listing.warnings;
  for (const ListedPackage& row : listing.packages) {
    if (row.from_conda()) {
      const std::string channel = starts_with_any(row.channel, {"pkgs/", "<"}) ? "defaults" : row.channel;
      if (!channel.empty()) append_once(selection.conda.channels, channel);
      selection.conda.specs.push_back(fmt::format("{}={}={}", row.name, row.version, row.build));
    } else if (!row.folder.empty() || !Version::parse(row.version)) {
      selection.locked.add_unreadable({normal_name(row.name), row.version}, row.where);
    } else {
      selection.requirements.add_pin(row.name, row.version, row.where);
    }
  }
  if (!selection.conda.specs.empty() && listing.is_partial && !listing.python.empty())
    selection.conda.specs.push_back("python=" + listing.python);
  return form;
}

}  // namespace matrix
