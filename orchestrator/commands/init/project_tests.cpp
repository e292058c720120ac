#include "commands/init/project_tests.hpp"

#include <algorithm>

#include "commands/init/text_of.hpp"
#include "packages/requirement.hpp"

namespace matrix {
namespace {

const Strings& test_names() {
  static const Strings names{"test", "tests", "testing"};
  return names;
}

/// The words of a shell command that has no more than plain quotes.
Strings words_of(const std::string& command) {
  Strings words{""};
  char quote = 0;
  for (const char letter : command) {
    if (letter == quote || (quote == 0 && (letter == '"' || letter == '\''))) {
      quote = quote == 0 ? letter : '\0';
    } else if (quote == 0 && (letter == ' ' || letter == '\n')) {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  std::erase(words, "");
  return words;
}

/// The quoted texts of the Python list that follows the first of these openings.
Strings list_after(const std::string& code, const Strings& openings) {
  for (const std::string& opening : openings) {
    for (std::size_t at = code.find(opening); at != std::string::npos; at = code.find(opening, at + 1)) {
      at = code.find_first_not_of(" =:\n", at + opening.size());
      if (at == std::string::npos) break;
      if (code[at] != '[') continue;
      Strings items;
      while ((at = code.find_first_of("]#'\"", at + 1)) != std::string::npos && code[at] != ']') {
        const std::size_t end = code.find(code[at] == '#' ? '\n' : code[at], at + 1);
        if (end == std::string::npos) break;
        if (code[at] != '#') items.push_back(code.substr(at + 1, end - at - 1));
        at = end;
      }
      return items;
    }
  }
  return {};
}

/// The indented lines of one key under [options.extras_require].
Strings extra_in_setup_cfg(const std::string& text) {
  Strings items;
  std::string section;
  std::string key;
  for (const std::string& line : lines(text)) {
    std::string value = line;
    if (line.starts_with('[')) section = trim(line);
    if (!starts_with_any(line, {" ", "\t"})) {
      key = trim(line.substr(0, line.find('=')));
      value = line.substr(std::min(line.find('='), line.size() - 1) + 1);
    }
    if (section == "[options.extras_require]" && contains(test_names(), key)) items.push_back(trim(value));
  }
  return items;
}

Strings declared_requirements(const fs::path& folder, Pyproject declared) {
  Strings items;
  for (const std::string& text : declared.cibuildwheel["test-requires"])
    append(items, declared.cibuildwheel["test-requires"].size() == 1 && !Requirement::parse(text)
                      ? words_of(text)
                      : Strings{text});
  Strings groups = test_names();
  for (const char* key : {"test-extras", "test-groups"})
    append(groups, split(replace_all(join(declared.cibuildwheel[key], ","), " ", ","), ','));
  for (const std::string& group : groups) append(items, declared.extras[group]);
  append(items,
         list_after(text_of(folder / "setup.py"), {"'test'", "\"test\"", "'tests'", "\"tests\"", "'testing'",
                                                   "\"testing\"", "test_requires", "tests_require"}));
  append(items, extra_in_setup_cfg(text_of(folder / "setup.cfg")));
  for (const char* file : {"requirements-test.txt", "test-requirements.txt", "requirements_test.txt",
                           "requirements/test.txt", "test/requirements.txt", "tests/requirements.txt"}) {
    for (const std::string& line : lines(text_of(folder / file)))
      items.push_back(trim(line.substr(0, line.find(" #"))));
  }
  return items;
}

Strings test_files(const fs::path& folder) {
  Strings files = fs::is_directory(folder) ? list_files(folder) : Strings();
  std::erase_if(files, [](const std::string& name) {
    return !matches_any({"test_*.py", "*_test.py"}, file_name(name));
  });
  return files;
}

/// The top-level modules that the tests import as they are loaded.
Strings imports_of(const fs::path& folder) {
  Strings modules;
  for (const std::string& file : test_files(folder)) {
    for (const std::string& line : lines(text_of(folder / file))) {
      if (!starts_with_any(line, {"import ", "from "})) continue;
      const std::string rest = line.substr(line.find(' ') + 1);
      append_once(modules, rest.substr(0, rest.find_first_of(" .,")));
    }
  }
  return modules;
}

/// Adds to `wanted` what the tests' imports need of the project's other extras and dependency groups.
void add_from_groups(const Pyproject& declared, const Strings& imported, Strings& wanted) {
  static const StringMap projects{
      {"sklearn", "scikit-learn"}, {"skimage", "scikit-image"}, {"yaml", "pyyaml"}, {"PIL", "pillow"}};
  const auto is_missing_import = [&](const std::string& text) {
    const std::string name = required_name(text);
    const auto gives = [&](const std::string& module) {
      return lookup(projects, module, normal_name(module)) == name;
    };
    return std::ranges::any_of(imported, gives) && name != "torch" && name != "numpy" && name != "pytest" &&
           std::ranges::count(wanted, name, required_name) == 0 &&
           std::ranges::count(declared.requirements, name, required_name) == 0;
  };
  // A group for developers has much that tests do not need. Any other group is one feature, which needs all
  // of it.
  for (const bool for_developers : {true, false}) {
    for (const auto& [group, items] : declared.extras) {
      if (matches_any({"dev*", "all", "full", "doc*", "bench*", "lint*", "example*"}, group) !=
          for_developers)
        continue;
      const bool is_feature = !for_developers && std::ranges::any_of(items, is_missing_import);
      for (const std::string& text : items) {
        const bool is_plugin = group.starts_with("dev") && required_name(text).starts_with("pytest-");
        if (is_feature || is_plugin || is_missing_import(text)) wanted.push_back(text);
      }
    }
  }
}

/// What cibuildwheel is told to run, if anything.
void take_command(const Strings& commands, ProjectTests& tests) {
  Strings trimmed;
  std::ranges::transform(commands, std::back_inserter(trimmed),
                         [](const std::string& one) { return trim(one); });
  const std::string command = join(trimmed, " && ");
  const Strings words = words_of(command);
  const auto start = std::ranges::find(words, "pytest");
  const bool starts_with_pytest = start == words.begin() || (start - words.begin() == 2 && words[1] == "-m");
  if (start != words.end() && starts_with_pytest &&
      command.find_first_of("&;|$<>`\\\n") == std::string::npos) {
    for (auto word = start + 1; word != words.end(); ++word)
      tests.arguments.push_back(replace_all(expand(*word, {{"project", "."}, {"package", "."}}), "./", ""));
  } else {
    tests.command = expand(command, {{"project", "{source}"}, {"package", "{source}"}});
  }
}

}  // namespace

std::optional<ProjectTests> find_tests(const fs::path& folder, const Pyproject& declared,
                                       const std::string& package) {
  Strings places = declared.test_paths;
  if (places.empty())
    places = {"tests", "test", replace_all(package, "-", "_") + "/tests",
              replace_all(package, "-", "_") + "/test"};
  std::erase_if(places, [&](const std::string& place) { return test_files(folder / place).empty(); });
  ProjectTests tests;
  if (const auto command = declared.cibuildwheel.find("test-command"); command != declared.cibuildwheel.end())
    take_command(command->second, tests);
  // cibuildwheel's command is often only a smoke test, and the suite tells more.
  if (!places.empty() && !contains_any(tests.command, {"pytest", "unittest"}))
    std::swap(tests.smoke, tests.command);
  if (tests.arguments.empty()) tests.arguments = places;
  if (tests.arguments.empty() && tests.command.empty()) return std::nullopt;

  Strings imported;
  for (const std::string& place : places) append(imported, imports_of(folder / place));
  Strings wanted = declared_requirements(folder, declared);
  add_from_groups(declared, imported, wanted);
  // Tests take these packages for granted.
  for (const char* name : {"scipy", "expecttest", "hypothesis", "parameterized", "einops", "packaging"}) {
    if (contains(imported, name)) wanted.emplace_back(name);
  }
  // torch does not always declare these. It warns without the first, and torch.compile needs the second.
  append(wanted, {"numpy", "setuptools"});
  for (const std::string& text : wanted) {
    const std::optional<Requirement> one = Requirement::parse(text);
    if (!one || one->name == "torch" || one->name == normal_name(package) ||
        (one->text == "pytest" && tests.command.empty()))
      continue;
    if (!one->url.empty() || std::ranges::count(declared.unpublished, one->name, normal_name) > 0) {
      append_once(tests.without, replace_all(one->name, "-", "_"));
    } else if (std::ranges::count(tests.requirements, one->name, required_name) == 0) {
      tests.requirements.push_back(text);
    }
  }
  return tests;
}

}  // namespace matrix
