#include "services/install/rows.hpp"

#include <algorithm>

#include "services/tools/conda.hpp"

namespace matrix {
namespace {

Sources sources_of(const Row& row) {
  return expand(row.settings, placeholders(row.variant, row.python)).sources;
}

PinnedRow pin_conda(Resolver& resolver, const Row& row) {
  const std::string python = "python=" + row.python;
  const Strings channels = sources_of(row).channels;
  const Package* package =
      find_package(resolver.conda({python, row.source}, channels, true), required_name(row.source));
  if (package == nullptr) throw NotPublished("no conda package matches " + row.source);
  Strings needs{python};
  std::ranges::copy_if(package->depends, std::back_inserter(needs), [](const std::string& spec) {
    return !matches_any({"pytorch", "pytorch-?pu", "libtorch", "-*"}, required_name(spec));
  });
  PinnedRow pinned{*package, {}, resolver.conda(needs, channels, true)};
  pinned.environment.push_back(*package);
  return pinned;
}

Key row_note(const PinnedRow& pinned) { return Key("verdicts", 1).add("row", wheel_key(pinned.package)); }

}  // namespace

std::vector<Indexes> places_of(const Resolver& resolver, const Row& row) {
  return resolver.places_for(sources_of(row), row.variant, row.nightly);
}

PinnedRow pin_row(Resolver& resolver, Pythons& pythons, const Row& row) {
  if (row.kind == RowKind::conda) return pin_conda(resolver, row);
  if (row.kind == RowKind::wheel) return {{row.recipe->package, row.ref, Url::of_path(row.source)}};
  const auto [package, indexes] = resolver.find_exact(row.recipe->package, row.ref, row.variant,
                                                      places_of(resolver, row), pythons.get(row.python));
  return {package, indexes};
}

Artifact fetch_row(const Toolbox& tools, Wheels& wheels, const Row& row, const PinnedRow& pinned,
                   const fs::path& log) {
  Artifact artifact;
  if (row.kind == RowKind::conda) {
    const Entry entry = obtain_conda(tools, pinned.environment, sources_of(row).channels, log);
    artifact = conda_artifact(entry.path / "env", pinned.package);
    artifact.hold = entry;
  } else {
    const LocalWheel& wheel = wheels.fetch(pinned.package, pinned.indexes);
    artifact = wheel_artifact(wheel.path, wheel.sha256);
    artifact.hold = wheel.hold;
    Strings facts{artifact.sha256, artifact.metadata.name, artifact.metadata.version};
    for (const Requirement& one : artifact.metadata.requirements) facts.push_back(one.text);
    if (wheel.hold.made_now) tools.cache.write_note(row_note(pinned), join(facts, "\n"));
  }
  return artifact;
}

std::optional<Artifact> recall_row(const Toolbox& tools, const PinnedRow& pinned) {
  const Strings facts = lines(tools.cache.read_note(row_note(pinned)).value_or(""));
  if (facts.size() < 3) return std::nullopt;
  Artifact artifact{.path = pinned.package.url.file(), .sha256 = facts[0], .metadata = {facts[1], facts[2]}};
  for (std::size_t i = 3; i < facts.size(); ++i)
    artifact.metadata.requirements.push_back(Requirement::lenient(facts[i]));
  return artifact;
}

}  // namespace matrix
