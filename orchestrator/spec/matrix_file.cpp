#include "spec/matrix_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/cause.hpp"
#include "model/fail_on.hpp"
#include "model/package.hpp"
#include "packages/version.hpp"
#include "packages/wheel_name.hpp"
#include "spec/build_section.hpp"
#include "spec/machine_section.hpp"
#include "spec/recipe_file.hpp"
#include "spec/toolchain_section.hpp"
#include "spec/values.hpp"
#include "system/files/text_file.hpp"

namespace matrix {
namespace {

Strings joined(Strings first, const Strings& second) {
  append(first, second);
  return first;
}

std::vector<const Node*> entries_of(const Node& root, std::string_view key) {
  const Node* list = root.find(key);
  return list != nullptr ? list->items() : std::vector<const Node*>();
}

Strings read_pythons(const Node& map) {
  Strings pythons;
  for (const Node* item : entries_of(map, "python")) {
    const std::string version = trim(item->text());
    const std::string number = version.substr(0, version.size() - (version.ends_with('t') ? 1 : 0));
    if (!number.starts_with("3.") || !Version::parse(number) ||
        number.find_first_not_of("0123456789.") != std::string::npos) {
      item->fail(fmt::format("'{}' is not a Python version such as 3.10", version));
    }
    if (number != version && (version_less(number, "3.13") || number != minor_version(number)))
      item->fail("a free-threaded Python is written as 3.13t, which is the first");
    if (version_less(number, "3.7"))
      item->fail(fmt::format("Python {} is too old; 3.7 is the first", version));
    if (!contains(pythons, version)) pythons.push_back(version);
  }
  return pythons;
}

Strings read_variants(const Node& map) {
  Strings variants;
  for (const Node* item : entries_of(map, "variants")) {
    const std::string variant = lower(read_name(*item));
    if (variant.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") != std::string::npos) {
      item->fail(fmt::format("'{}' is not a variant such as cpu or cu113", variant));
    }
    if (!contains(variants, variant)) variants.push_back(variant);
  }
  return variants;
}

void only_with(const Node& entry, const std::string& key, bool fits, const std::string& what) {
  const Node* node = entry.find(key);
  if (node != nullptr && !fits) node->fail(fmt::format("'{}' only goes with {}", key, what));
}

void read_latest(const Node& entry, Selection& selection) {
  only_with(entry, "latest", !selection.range.empty(), "a range of versions");
  if (const Node* latest = entry.find("latest")) selection.latest = latest->count();
}

/// `published` says that the entry names releases on an index.
void read_channel(const Node& entry, bool published, Sources& sources) {
  const Node* channel = entry.find("channel");
  if (channel == nullptr) return;
  only_with(entry, "channel", published && sources.index.empty(), "releases from PyTorch's index");
  channel->require_known("channel", channel->text(), {"release", "test"});
  sources.test_channel = channel->text() == "test";
}

std::string read_wheel(const Node& node, const fs::path& base) {
  std::string path = read_path(node, base);
  if (!WheelName::parse(file_name(path))) {
    node.fail("a wheel must keep its real file name, such as name-1.0-cp310-cp310-linux_x86_64.whl");
  }
  return path;
}

/// A version, or an absolute path.
std::string read_sdist(const Node& node, const fs::path& base) {
  if (Version::parse(node.text())) return trim(node.text());
  if (!sdist_version(file_name(node.text())))
    node.fail("a source package is a version, or a file such as name-1.0.tar.gz");
  return read_path(node, base);
}

/// Each item of `depends-on` must mean another entry.
void check_dependencies(const std::vector<const Node*>& nodes, const MatrixFile& matrix) {
  for (std::size_t place = 0; place < nodes.size(); ++place) {
    Strings names;
    for (const RowEntry& other : matrix.rows) {
      if (&other == &matrix.rows[place]) continue;
      names.push_back(other.common.recipe->name);
      if (!other.common.id.empty()) names.push_back(other.common.id);
    }
    for (const Node* item : entries_of(*nodes[place], "depends-on")) {
      if (names.empty()) item->fail("there is no other entry to depend on");
      item->require_known(
          "id or recipe",
          item->text().substr(
              0, contains(names, item->text()) ? std::string::npos : item->text().find_first_of("@=")),
          names);
    }
  }
}

ColumnEntry read_column(const Node& node, const fs::path& base, const Strings& pythons) {
  const Strings kinds{"version", "nightly", "conda", "wheel", "installed"};
  node.allow_keys(
      joined(joined(kinds, {"latest", "variants", "channel", "id", "python", "runtime"}), settings_keys()));
  const std::string kind = node.one_of(kinds);
  if (kind.empty()) node.fail("a torch entry needs one of: " + join(kinds, ", "));
  const Node& value = node.at(kind);

  ColumnEntry entry{.variants = read_variants(node),
                    .pythons = node.find("python") ? read_pythons(node) : pythons};
  Column& column = entry.common;
  column = {.where = node.where(),
            .runtime = read_arguments(node, "runtime"),
            .settings = read_settings(node, base)};
  if (const Node* id = node.find("id")) entry.id = read_name(*id);
  if (kind == "version") {
    entry.selection = read_versions(value);
  } else if (kind == "nightly") {
    entry.on_demand = !value.is_map() && value.texts() == Strings{night_before};
    if (!entry.on_demand) entry.selection = read_nights(value);
  } else if (kind == "conda") {
    column.kind = ColumnKind::conda;
    column.source = read_argument(value);
  } else if (kind == "wheel") {
    column.kind = ColumnKind::wheel;
    column.source = read_wheel(value, base);
  } else {
    column.kind = ColumnKind::installed;
    column.source = read_path(value, base);
  }
  read_latest(node, entry.selection);
  read_channel(node, kind == "version", column.settings.sources);
  only_with(node, "variants", column.kind == ColumnKind::index, "'version' and 'nightly'");
  only_with(node, "id", !entry.on_demand, "an entry that gives one column");
  only_with(node, "python", column.kind != ColumnKind::installed, "a torch that matrix installs");
  return entry;
}

/// An entry that names nothing stands for the recipe's own source.
void use_own_source(const Node& node, RowEntry& entry) {
  Row& row = entry.common;
  if (!row.recipe->source.empty() && node.find("git") == nullptr) {
    row.kind = RowKind::bundled;
    entry.items = {row.recipe->source};
  } else {
    entry.items = {"HEAD"};
  }
}

RowEntry read_row(const Node& node, const fs::path& base) {
  const Strings kinds{"commits", "path", "releases", "nightly", "wheels", "conda", "sdists"};
  allow_keys_beside_build(node, joined(joined(kinds, {"recipe", "git", "build-with", "latest", "variants",
                                                      "channel", "id", "prelude", "baseline", "depends-on"}),
                                       settings_keys()));
  RowEntry entry{.variants = read_variants(node)};
  Recipe recipe = read_recipe(node.at("recipe"), base);
  if (node.find("variants") != nullptr && !recipe.variant_package.empty())
    recipe.package = recipe.variant_package;
  Row& row = entry.common;
  row = {.where = node.where(),
         .recipe = std::make_shared<const Recipe>(std::move(recipe)),
         .prelude = node.text_of("prelude"),
         .baseline = node.text_of("baseline"),
         .settings = read_settings(node, base),
         .build_with = node.texts_of("build-with"),
         .depends_on = node.texts_of("depends-on")};
  if (const Node* id = node.find("id")) row.id = read_name(*id);

  const std::string kind = node.one_of(kinds);
  if (kind.empty()) {
    use_own_source(node, entry);
  } else if (kind == "releases" || kind == "nightly") {
    row.kind = RowKind::release;
    entry.selection = kind == "nightly" ? read_nights(node.at(kind)) : read_versions(node.at(kind));
  } else {
    if (kind == "path") row.kind = RowKind::tree;
    if (kind == "wheels") row.kind = RowKind::wheel;
    if (kind == "conda") row.kind = RowKind::conda;
    if (kind == "sdists") row.kind = RowKind::sdist;
    for (const Node* item : node.at(kind).items()) {
      if (row.kind == RowKind::wheel) {
        entry.items.push_back(read_wheel(*item, base));
      } else if (row.kind == RowKind::sdist) {
        entry.items.push_back(read_sdist(*item, base));
      } else {
        entry.items.push_back(row.kind == RowKind::tree ? read_path(*item, base) : read_argument(*item));
      }
    }
    if (entry.items.empty()) node.at(kind).fail(fmt::format("'{}' is empty", kind));
  }

  read_channel(node, kind == "releases", row.settings.sources);
  if (row.kind == RowKind::commit) {
    const Node* git = node.find("git");
    row.source = git != nullptr ? read_location(*git, base) : row.recipe->git;
    if (row.source.empty())
      node.fail("the recipe names no repository; give 'git', or one of: " + join(kinds, ", "));
  }
  read_latest(node, entry.selection);
  only_with(node, "baseline", std::ranges::count(row.recipe->probes, ProbeKind::benchmark, &Probe::kind) > 0,
            "a recipe that has a benchmark probe");
  only_with(node, "git", row.kind == RowKind::commit, "'commits'");
  only_with(node, "variants", row.kind == RowKind::release, "'releases' and 'nightly'");
  for (const char* key : {"build-with", "toolchain"})
    only_with(node, key, row.is_built(), "a row built from source");
  return entry;
}

CellPattern read_pattern(const Node& node, const Strings& more_keys) {
  node.allow_keys(joined({"extension", "torch", "python", "reason"}, more_keys));
  CellPattern pattern{node.where(),
                      node.texts_of("extension"),
                      node.texts_of("torch"),
                      node.texts_of("python"),
                      parse_cause_id(node.text_of("cause")),
                      node.text_of("reason"),
                      node.texts_of("probes"),
                      node.texts_of("tests")};
  if (const Node* cause = node.find("cause")) {
    cause->require_known("cause", node.text_of("cause"), cause_names());
  }
  if (pattern.extensions.empty() && pattern.torches.empty() && pattern.pythons.empty() && !pattern.cause &&
      pattern.probes.empty() && pattern.tests.empty()) {
    node.fail("this entry needs 'extension', 'torch' or 'python'");
  }
  return pattern;
}

MatrixFile read_root(const Node& root, const fs::path& file) {
  if (root.is_null()) root.fail("the file is empty; a matrix needs 'torch' and 'extensions'");
  Strings keys{"name",    "python", "torch",   "toolchains", "extensions",
               "exclude", "expect", "machine", "fail-on"};
  // "x-" keys are free for anchors, as in Compose files.
  for (const Node& member : root.members()) {
    if (member.key().starts_with("x-")) keys.push_back(member.key());
  }
  root.allow_keys(keys);
  const fs::path base = fs::absolute(file).parent_path();
  MatrixFile matrix{.name = root.text_of("name", file.stem()), .file = file};
  if (const Node* machine = root.find("machine")) matrix.machine = read_machine(*machine);
  if (const Node* fail_on = root.find("fail-on")) {
    const Strings words = fail_on->texts();
    try {
      matrix.fail_on = read_fail_on(words);
    } catch (const BadInput& fault) {
      fail_on->fail(fault.what());
    }
  }

  Strings toolchain_names;
  if (const Node* toolchains = root.find("toolchains")) {
    for (const Node& member : toolchains->members()) {
      matrix.toolchains[member.key()] = read_toolchain(member, base);
      toolchain_names.push_back(member.key());
    }
  }
  for (const char* key : {"torch", "extensions"}) {
    if (root.at(key).items().empty()) root.at(key).fail(fmt::format("'{}' has no entries", key));
    for (const Node* entry : root.at(key).items()) {
      const Node* toolchain = entry->find("toolchain");
      if (toolchain == nullptr || contains(toolchain->text(), "{")) continue;
      toolchain->require_known("toolchain", toolchain->text(), toolchain_names);
    }
  }
  const Strings pythons = read_pythons(root);
  for (const Node* entry : entries_of(root, "torch"))
    matrix.columns.push_back(read_column(*entry, base, pythons));
  for (const Node* entry : entries_of(root, "extensions")) matrix.rows.push_back(read_row(*entry, base));
  check_dependencies(entries_of(root, "extensions"), matrix);
  for (const Node* entry : entries_of(root, "exclude")) matrix.exclude.push_back(read_pattern(*entry, {}));
  for (const Node* entry : entries_of(root, "expect"))
    matrix.expect.push_back(read_pattern(*entry, {"cause", "probes", "tests"}));
  return matrix;
}

std::optional<std::string_view> shipped_text(const fs::path& file) {
  const std::string name = file.filename();
  const auto found = shipped_matrices().find(name.ends_with(".yaml") ? name : name + ".yaml");
  const bool is_plain = !file.has_parent_path() || file.parent_path() == "matrices";
  return is_plain && found != shipped_matrices().end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace

bool names_matrix_file(const std::string& argument) {
  return matches_any({"*.yaml", "*.yml"}, argument) || is_shipped_matrix(argument);
}

bool is_matrix_file(const fs::path& file) {
  if (!fs::is_regular_file(file) || !names_matrix_file(file)) return false;
  try {
    read_matrix(file);
    return true;
  } catch (const BadInput&) {
    return false;
  }
}

bool is_shipped_matrix(const fs::path& file) { return !fs::exists(file) && shipped_text(file).has_value(); }

MatrixFile read_matrix(const fs::path& file) {
  const auto shipped = fs::exists(file) ? std::nullopt : shipped_text(file);
  return parse_matrix(shipped ? std::string(*shipped) : read_text_file(file, file_size_limit), file);
}

MatrixFile parse_matrix(const std::string& text, const fs::path& file) {
  MatrixFile matrix = read_root(parse_document(text, file), file);
  matrix.text = text;
  return matrix;
}

}  // namespace matrix
