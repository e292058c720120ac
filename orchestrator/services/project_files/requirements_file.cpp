#include "services/project_files/requirements_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "packages/wheel_name.hpp"
#include "services/project_files/pyproject.hpp"
#include "system/files/text_file.hpp"

namespace matrix {
namespace {

[[noreturn]] void refuse(const std::string& where, const std::string& problem) {
  throw BadInput(mask_urls(fmt::format("{}: {}", where, problem)));
}

/// A path is tried from the file's folder, and then from ours, where pip looks.
std::string located(const std::string& place, const fs::path& base) {
  if (contains(place, "://")) return place;
  std::error_code ignored;
  return (fs::current_path() / (fs::exists(base / place, ignored) ? base / place : fs::path(place)))
      .lexically_normal();
}

std::string without_quotes(const std::string& text) {
  const bool quoted = text.size() > 1 && text.front() == text.back() && text.find_first_of("'\"") == 0;
  return quoted ? text.substr(1, text.size() - 2) : text;
}

/// pip takes any start of a long option that only one option has.
std::string whole_option(const std::string& given, const std::string& where) {
  static const Strings known = split(
      "--all-releases --constraint --editable --extra-index-url --find-links --index-url --no-binary "
      "--no-deps "
      "--no-index --no-require-hashes --only-binary --only-final --pre --prefer-binary --pypi-url "
      "--require-hashes --requirement --trusted-host --use-feature",
      ' ');
  if (!given.starts_with("--") || given.size() == 2 || contains(known, given)) return given;
  Strings fitting;
  std::ranges::copy_if(known, std::back_inserter(fitting),
                       [&](const std::string& one) { return one.starts_with(given); });
  if (fitting.size() > 1) refuse(where, fmt::format("{} may stand for {}", given, join(fitting, " or ")));
  return fitting.empty() ? given : fitting.front();
}

/// Whether a project has sources in a compiled language. One that is too large to look through may have.
bool may_have_compiled_code(const fs::path& folder) {
  constexpr int most_entries = 50'000;
  std::error_code error;
  int seen = 0;
  for (fs::recursive_directory_iterator item(folder, error), end; !error && item != end;
       item.increment(error)) {
    const std::string name = item->path().filename();
    if (++seen > most_entries ||
        matches_any({"*.c", "*.cc", "*.cpp", "*.cxx", "*.cu", "*.hip", "*.pyx", "*.rs", "*.so"}, name))
      return true;
    if (name.starts_with('.') || name == "site-packages" || name == "node_modules" || name == "conda-meta")
      item.disable_recursion_pending();
  }
  return static_cast<bool>(error);
}

/// The package's name in a place such as "git+URL#egg=NAME", if it shows there.
std::string name_in_place(const std::string& place) {
  if (const std::size_t egg = place.find("egg="); egg != std::string::npos)
    return required_name(place.substr(egg + 4, place.find('&', egg) - egg - 4));
  const std::string last = file_name(place);
  return matches_any({"pytorch", "pytorch[.@#]*", "torch", "torch-[0-9]*"}, last) ? "torch" : "";
}

class Reader {
 public:
  Reader(RequirementsFile& result, const StringMap& variables) : result_(result), variables_(variables) {}

  void read(const fs::path& file, bool constrains) {
    if (!seen_.contains({fs::weakly_canonical(file), constrains}))
      read_text(read_text_file(file, set_file_limit), file, constrains);
  }

  void read_text(const std::string& text, const fs::path& file, bool constrains) {
    std::error_code is_pipe;
    seen_.emplace(fs::weakly_canonical(file, is_pipe), constrains);
    std::string pending;
    std::size_t number = 0;
    std::size_t first = 0;
    // Word processors and web pages put in spaces that do not break.
    for (std::string line : lines(replace_all(text, "\u00a0", " ") + "\n\n")) {
      if (++number; pending.empty()) first = number;
      std::ranges::replace(line, '\t', ' ');
      // `pip freeze` names the package of an editable install in a comment above it.
      if (line.starts_with("# Editable ")) editable_name_ = required_name(line.substr(line.rfind('(') + 1));
      pending += trim(line.substr(0, (' ' + line).find(" #")));
      if (pending.ends_with('\\')) {
        pending.back() = ' ';
        continue;
      }
      const std::string whole = trim(std::exchange(pending, {}));
      if (!whole.empty())
        take_written(whole, fmt::format("{}:{}", file.string(), first), file.parent_path(), constrains);
    }
  }

  void take(const std::string& line, const std::string& where, const fs::path& base, bool constrains) {
    if (line.starts_with('-')) return take_option(line, where, base, constrains);
    const std::size_t options = std::min(line.find(" --"), line.size());
    const std::size_t before = result_.lines.size();
    result_.add(trim(line.substr(0, options)), where, base);
    if (result_.lines.size() == before) return;
    for (const std::string& word : split(replace_all(line.substr(options), "=", " "), ' ')) {
      if (word.starts_with("sha256:")) result_.lines.back().hashes.push_back(word.substr(word.find(':') + 1));
    }
    if (!constrains) return;
    result_.constraints.push_back(result_.lines.back().requirement.constraint);
    result_.lines.pop_back();
  }

  /// Fills in a line's variables and takes it. What is said of the line has their names, not their values.
  void take_written(const std::string& written, const std::string& where, const fs::path& base,
                    bool constrains) {
    if (!contains(written, "${")) return take(written, where, base, constrains);
    std::string line = written;
    StringMap references;
    for (const auto& [name, value] : variables_) {
      const std::string reference = fmt::format("${{{}}}", name);
      if (contains(line, reference)) references[trim(value)] = reference;
      line = replace_all(std::move(line), reference, value);
    }
    const auto as_written = [&](const std::string& message) {
      std::string rest = message.substr(message.starts_with(where) ? where.size() : 0);
      const std::string opening = message.substr(0, message.size() - rest.size());
      for (auto one = references.rbegin(); one != references.rend() && !opening.empty(); ++one)
        rest = replace_all(std::move(rest), one->first, one->second);
      return opening + rest;
    };
    result_.with_variables.push_back(written);
    const std::size_t known = result_.unjudged.size();
    const std::size_t known_unreadable = result_.unreadable.size();
    const std::string unset = unset_variable(written);
    try {
      if (!trim(line).empty()) take(trim(line), where, base, constrains);
    } catch (const BadInput& fault) {
      if (unset.empty()) throw BadInput(as_written(fault.what()));
    }
    // An installer would send the reference itself as the password. A line that is not judged needs none.
    if (!unset.empty() && result_.unjudged.size() == known)
      refuse(where, fmt::format("the variable {} is not set", unset));
    for (std::size_t i = known; i < result_.unjudged.size(); ++i)
      result_.unjudged[i] = as_written(result_.unjudged[i]);
    for (std::size_t i = known_unreadable; i < result_.unreadable.size(); ++i)
      result_.unreadable[i].reason = as_written(result_.unreadable[i].reason);
  }

 private:
  /// The first variable of a line that is not set; empty if all are. pip knows only upper-case names.
  std::string unset_variable(const std::string& written) const {
    for (std::size_t at = 0; (at = written.find("${", at)) != std::string::npos; ++at) {
      const std::size_t end = written.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_", at + 2);
      if (end == std::string::npos || written[end] != '}') continue;
      if (std::string name = written.substr(at + 2, end - at - 2); !variables_.contains(name)) return name;
    }
    return {};
  }

  /// Handles pip's lists of packages, in which ":all:" and ":none:" each replace what came before.
  void take_formats(const std::string& list, const std::string& where) {
    for (const std::string& item : split(list, ',')) {
      if (item == ":none:") {
        std::erase_if(result_.no_binary,
                      [&](const auto& one) { return one.second.empty() == where.empty(); });
        continue;
      }
      if (item == ":all:") result_.no_binary.clear();
      result_.no_binary[item == ":all:" ? item : normal_name(item)] = where;
    }
  }

  void allow_prereleases(const std::string& list) {
    for (const std::string& item : split(list, ',')) {
      if (item.starts_with(':')) {
        result_.prereleases = item == ":all:";
      } else {
        // `constraint_options` has uv allow the pre-releases of a package with this constraint.
        result_.constraints.push_back(normal_name(item) + ">=0.dev0");
      }
    }
  }

  void take_option(const std::string& line, const std::string& where, const fs::path& base, bool constrains) {
    const std::size_t end = line.starts_with("--") ? std::min(line.find_first_of(" ="), line.size()) : 2;
    const std::string name = whole_option(line.substr(0, end), where);
    std::string value = trim(line.substr(
        std::min(end + (line.substr(std::min(end, line.size())).starts_with('=') ? 1 : 0), line.size())));
    const auto is = [&](std::initializer_list<std::string_view> names) {
      return std::ranges::count(names, name) > 0;
    };
    const bool is_flag = is(
        {"--no-index", "--pre", "--prefer-binary", "--require-hashes", "--no-require-hashes", "--no-deps"});
    const std::size_t next = is_flag ? 0 : std::min(value.find(" -"), value.size());
    const std::string rest = trim(value.substr(next));
    value = without_quotes(trim(value.substr(0, next)));
    if (!is_flag && value.empty()) refuse(where, name + " needs a value");
    if (is({"-r", "--requirement", "-c", "--constraint"})) {
      if (contains(value, "://"))
        refuse(where, "a file on a server is not fetched; save it, and name the copy");
      if (!fs::is_regular_file(base / value))
        refuse(where, fmt::format("there is no {}", (base / value).string()));
      read(base / value, constrains || is({"-c", "--constraint"}));
    } else if (is({"-e", "--editable"})) {
      const std::size_t extras =
          contains(value, "://") ? value.size() : std::min(value.find('['), value.size());
      return result_.add_source(std::exchange(editable_name_, {}) + value.substr(extras),
                                located(value.substr(0, extras), base), where);
    } else if (is({"-i", "--index-url", "--pypi-url"})) {
      result_.indexes.default_url = located(value, base);
    } else if (is({"--extra-index-url"})) {
      result_.indexes.urls.push_back(located(value, base));
    } else if (is({"-f", "--find-links"})) {
      result_.indexes.find_links.push_back(located(value, base));
    } else if (is({"--no-binary", "--only-binary"})) {
      take_formats(value, name == "--no-binary" ? where : "");
    } else if (is({"--all-releases"})) {
      allow_prereleases(value);
    } else if (is({"--only-final"})) {
      if (value == ":all:") result_.prereleases = false;
    } else if (!is_flag && !is({"--trusted-host", "--use-feature"})) {
      refuse(where, fmt::format("{} is no option of a requirements file", name));
    }
    result_.indexes.no_index = result_.indexes.no_index || name == "--no-index";
    result_.prereleases = result_.prereleases || name == "--pre";
    result_.prefers_wheels = result_.prefers_wheels || name == "--prefer-binary";
    if (!rest.empty()) take(rest, where, base, constrains);
  }

  RequirementsFile& result_;
  const StringMap& variables_;
  std::set<std::pair<fs::path, bool>> seen_;
  std::string editable_name_;
};

}  // namespace

void RequirementsFile::read(const fs::path& file, const StringMap& variables) {
  Reader(*this, variables).read(file, false);
}

void RequirementsFile::read_text(const std::string& text, const fs::path& file, const StringMap& variables) {
  Reader(*this, variables).read_text(text, file, false);
}

void RequirementsFile::take_line(const std::string& line, const std::string& where, const fs::path& base,
                                 const StringMap& variables) {
  if (!trim(line).empty()) Reader(*this, variables).take_written(trim(line), where, base, false);
}

void RequirementsFile::take(const PipSettings& settings) {
  const StringMap no_variables;
  Reader reader(*this, no_variables);
  for (const auto& [name, setting] : settings) {
    if (contains(Strings{"pre", "prefer-binary", "no-index"}, name) && setting.is_on())
      reader.take("--" + name, setting.where, {}, false);
    if (!contains(Strings{"constraint", "no-binary", "only-binary", "all-releases"}, name)) continue;
    for (const std::string& value : split(setting.value, ' ')) {
      if (!value.empty()) reader.take(fmt::format("--{} {}", name, value), setting.where, {}, false);
    }
  }
}

std::string RequirementsFile::must_build(const std::string& name) const {
  return lookup(no_binary, no_binary.contains(name) ? name : ":all:");
}

bool RequirementsFile::may_build(const std::string& name) const {
  return !prefers_wheels && !no_binary.contains(name) && !no_binary.contains(":all:");
}

void RequirementsFile::add(const std::string& text, const std::string& where, const fs::path& base) {
  const std::optional<Requirement> parsed = Requirement::parse(text);
  const std::string head = trim(text.substr(0, text.find(contains(text, "://") ? " ;" : ";")));
  const bool is_place = (!parsed || parsed->url.empty()) && !head.starts_with('[') &&
                        (contains(head, "/") || head.starts_with('.') ||
                         matches_any({"*.whl", "*.whl[[]*]", "*.tar.gz", "*.zip"}, head));
  if (!is_place && !parsed) refuse(where, fmt::format("'{}' is not a requirement", text.substr(0, 200)));
  if (!is_place && parsed->url.empty()) return lines.push_back({where, *parsed});

  // pip takes extras after a wheel's path, as in "dist/ext-1.0-py3-none-any.whl[gpu]".
  const std::string extras =
      is_place && matches("*[[]*]", head) && !contains(head, "#") ? head.substr(head.rfind('[')) : "";
  const std::string place =
      located(is_place ? head.substr(0, head.size() - extras.size()) : parsed->url, base);
  const Url url = contains(place, "://") ? Url(place) : Url::of_path(place);
  const std::optional<WheelName> wheel = WheelName::parse(url.file());
  const std::string marker = trim(text.substr(std::min(text.find(';', head.size()), text.size())));
  const std::string name = !is_place ? trim(text.substr(0, text.find('@')))
                           : wheel   ? wheel->name + extras
                                     : extras;
  if (!wheel || (url.is_local() && !fs::exists(url.path())))
    return add_source(fmt::format("{} {}", name, marker), url.is_local() ? url.path() : place, where);
  lines.push_back({where, Requirement::lenient(trim(fmt::format("{} @ {} {}", name, url.text(), marker)))});
}

void RequirementsFile::add_pin(const std::string& name, const std::string& version, const std::string& where,
                               const Strings& hashes, const std::string& index) {
  const std::optional<Requirement> pin = Requirement::parse(fmt::format("{}=={}", name, version));
  if (!pin || !Version::parse(version) || pin->name != normal_name(name))
    refuse(where, fmt::format("'{} {}' is not a package with its version", name.substr(0, 100),
                              version.substr(0, 100)));
  Line& line = lines.emplace_back(Line{where, *pin, {}, index});
  for (const std::string& hash : hashes) {
    if (hash.starts_with("sha256:")) line.hashes.push_back(hash.substr(hash.find(':') + 1));
  }
}

void RequirementsFile::add_source(const std::string& requirement, const std::string& place,
                                  const std::string& where) {
  const Requirement wanted = Requirement::lenient(trim(requirement));
  std::error_code ignored;
  const bool is_remote = contains(place, "://");
  const bool is_folder = !is_remote && fs::is_directory(place, ignored);
  const Pyproject project = is_folder ? read_pyproject(fs::path(place) / "pyproject.toml") : Pyproject();
  std::string name = wanted.name.empty() ? normal_name(project.name) : wanted.name;
  if (name.empty()) name = name_in_place(place);
  const bool is_elsewhere = !is_remote && !fs::exists(place, ignored);
  const bool is_archive = starts_with_any(place, {"http://", "https://"}) && sdist_version(Url(place).file());
  const std::string reason = fmt::format(
      "{}: {} is {}, and is not judged", where, name.empty() || is_archive ? mask_urls(place) : name,
      !is_elsewhere ? "installed from its source"
                    : fmt::format("installed from {}, which is not on this machine", place));
  unjudged.push_back(reason);
  if (!is_folder || name == "torch" || !(project.states_requirements || no_deps) ||
      may_have_compiled_code(place)) {
    return unreadable.push_back({name, name.empty() ? where : name, reason, wanted.marker,
                                 is_archive ? Url(place) : Url(), "", is_elsewhere});
  }
  if (contains(provided, name)) return;
  provided.push_back(name);
  Strings texts = project.requirements;
  for (const std::string& extra : wanted.extras) {
    if (project.extras.contains(extra)) append(texts, project.extras.at(extra));
  }
  for (const std::string& text : no_deps ? Strings() : texts) add(text, where, place);
}

void ResolvedSet::add_unreadable(const Package& package, const std::string& where) {
  const std::string pin =
      package.version.empty() ? package.name : fmt::format("{}=={}", package.name, package.version);
  const bool is_archive = starts_with_any(package.url.text(), {"http://", "https://"});
  unreadable.push_back(
      {.name = package.name,
       .label = pin,
       .reason = fmt::format("{}: {} is installed from its source, and is not judged", where, package.name),
       .source = is_archive ? package.url : Url()});
}

Strings RequirementsFile::addresses() const {
  Strings all{indexes.default_url};
  append(all, indexes.urls);
  append(all, indexes.find_links);
  append(all, with_variables);
  for (const Line& line : lines) append(all, {line.requirement.url, line.index});
  return all;
}

std::string write_requirements(const ScratchFolder& folder, const char* name, const Strings& requirements) {
  for (const std::string& line : requirements) {
    if (trim(line).starts_with('-') || line.find_first_of("\r\n") != std::string::npos)
      throw InfrastructureError(State::error, fmt::format("'{}' is not a requirement", line));
  }
  write_file(folder / name, join(requirements, "\n") + "\n");
  return folder / name;
}

}  // namespace matrix
