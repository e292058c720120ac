#include "services/execute/prober.hpp"

#include <algorithm>

#include "model/json.hpp"
#include "services/build/commands.hpp"
#include "services/probe/isolation.hpp"
#include "services/probe/speed.hpp"
#include "services/tools/named_files.hpp"
#include "system/cache/hash.hpp"
#include "torchdb/database.hpp"

namespace matrix {
namespace {

bool names_source(const Probe& probe) {
  return probe.kind == ProbeKind::command && contains(probe.code + join(probe.targets, " "), "{source}");
}

bool uses_source(const PinnedCell& cell) {
  const auto sets = [](const auto& variable) { return contains(variable.second, "{source}"); };
  return cell.row.is_built() &&
         (std::ranges::any_of(cell.row.recipe->probes, names_source) || std::ranges::any_of(cell.env, sets));
}

/// What the package needs beside torch. uv is left to decide any marker that does not speak of extras.
Strings requirements_of(const Metadata& metadata, const Platform& platform) {
  Strings texts;
  for (const Requirement& one : metadata.requirements) {
    if (!matches("*;*extra*", one.text) || one.marker.holds(platform) != false) texts.push_back(one.text);
  }
  return texts;
}

}  // namespace

void PinnedCell::compare_with(PinnedCell other) {
  key.add("baseline", other.key).add("baseline", other.column_name);
  baseline = std::make_shared<const PinnedCell>(std::move(other));
}

PinnedCell Prober::pin(const Row& row, const Column& column, const ReadyColumn& ready,
                       const Artifact& artifact, const Indexes& found_at, const fs::path& log) {
  const Recipe& recipe = *row.recipe;
  PinnedCell cell{row,         ready, artifact,
                  column.name, log,   placeholders(column.variant, row.python, ready.torch.cuda)};
  const Settings settings = expand(row.settings, cell.values);
  cell.env = expand(cell_variables(row, column), cell.values);
  const Sources own{found_at.urls.empty() ? "" : found_at.urls.front(), found_at.find_links};
  cell.indexes = ready.indexes.after(row.kind == RowKind::release ? own : settings.sources);

  Strings requirements =
      requirements_of(artifact.metadata, resolver_.machine().with_python(ready.python.version));
  append(requirements, expand(recipe.requirements, cell.values));
  append(requirements, settings.requirements);
  std::erase_if(requirements, [](const std::string& one) { return required_name(one) == "torch"; });
  cell.additions = &resolver_.additions(requirements, cell.indexes, ready.base);

  cell.environment.add("torch environment", ready.base.key).add("extension", artifact.sha256);
  if (artifact.form == Artifact::Form::conda) cell.environment.add("extension", artifact.path.string());
  wheels_.add_to_key(cell.environment, "requirements", cell.additions->packages, cell.indexes);
  cell.key.include(cell.environment).include(ready.key).add("env", cell.env);
  cell.key.add("prelude", Strings{sha256(recipe.prelude), sha256(row.prelude)})
      .add("recipe", recipe.optional);
  cell.key.add("torch database", TorchDb::standard().identity());
  Strings commands;
  for (const Probe& probe : recipe.probes) {
    cell.key.add("probes", sha256(to_json_text(probe)));
    if (probe.kind != ProbeKind::command) continue;
    append(commands, probe.targets);
    commands.push_back(probe.code);
  }
  add_named_files(cell.key, tools_, expand(commands, cell.values), cell.env);
  if (uses_source(cell)) cell.key.add("source", sources_.pin(row).identity);
  return cell;
}

void Prober::visit(const PinnedCell& cell, bool may_repeat, const std::function<void(Site)>& work) {
  const std::string& site_packages = cell.column.python.site_packages;
  const auto create = [&](const Clone& clone) {
    clone.create(tools_, wheels_, cell.additions->packages, cell.indexes, cell.artifact, cell.log);
    Agent::add_hook(clone.locate(site_packages));
  };
  SandboxRequest request{
      .column = cell.column, .create = create, .key = cell.environment, .may_repeat = may_repeat};
  if (cell.artifact.form == Artifact::Form::conda) request.linked = {cell.artifact.path};
  sandboxes_.use(request, [&](const Clone& clone, const Overlay& overlay) {
    StringMap values = overlaid(cell.values, {{"out", clone.locate(site_packages)}});
    const Entry scratch = uses_source(cell) ? tools_.cache.scratch() : Entry();
    if (uses_source(cell)) sources_.copy_out(cell.row, values["source"] = scratch.path / "source");
    const StringMap env = overlaid(tools_.scrubbed, expand(cell.column.with_runtime(cell.env), values));
    work({clone, {clone.python(), clone.activated(env), cell.log, overlay}, values});
  });
}

void Prober::enter(const PinnedCell& cell, const std::function<void(const Python&)>& work) {
  visit(cell, false, [&](const Site& site) { work(site.python); });
}

Evidence Prober::probe(const PinnedCell& cell) {
  Evidence evidence;
  visit(cell, true,
        [&](Site site) { evidence = run_probes(cell, std::move(site), cell.row.recipe->probes); });
  const auto rounds = [this](const PinnedCell& one) {
    return [this, &one](const std::string& probe) { return time(one, probe); };
  };
  if (cell.baseline)
    compare_speed(rounds(cell), rounds(*cell.baseline), cell.baseline->column_name, evidence);
  return evidence;
}

Evidence Prober::of_broken(const ReadyColumn& column) {
  const PackageSet set{column.python,
                       column.torch,
                       {},
                       split(lookup(column.with_runtime(column.env), "LD_LIBRARY_PATH"), ':')};
  Evidence evidence = describe(set, {}, resolver_.machine(), Depth::probed);
  evidence.output = column.torch.failure;
  return linker_.link(set, {}, std::move(evidence));
}

ProbeEvidence Prober::time(const PinnedCell& cell, const std::string& probe) {
  if ((cell.artifact.build && cell.artifact.build->failed) || !cell.column.torch.failure.empty()) return {};
  const std::vector<Probe>& all = cell.row.recipe->probes;
  Evidence evidence;
  visit(cell, true, [&](Site site) {
    // A pool of threads on a busy machine waits for its slowest member, which swamps any real difference.
    site.python.env.emplace("OMP_NUM_THREADS", "1");
    evidence = run_probes(cell, std::move(site), {all.front(), *std::ranges::find(all, probe, &Probe::name)});
  });
  if (evidence.obstacle) throw InfrastructureError(evidence.obstacle->state, evidence.obstacle->reason);
  return evidence.probes.back();
}

Evidence Prober::run_probes(const PinnedCell& cell, Site site, std::vector<Probe> probes) {
  const Recipe& recipe = *cell.row.recipe;
  const ReadyColumn& column = cell.column;
  auto& [clone, python, values] = site;
  for (Probe& probe : probes) {
    if (probe.kind != ProbeKind::command) continue;
    if (!cell.row.is_built() && names_source(probe)) {
      throw InfrastructureError(
          State::unavailable,
          "the probe " + probe.name + " needs {source}, and this row is not built from source");
    }
    probe.targets = expand(probe.targets, values);
    probe.code = expand_script(probe.code, values, python.env);
  }

  PackageFacts package = clone.facts_of(cell.artifact);
  package.optional = recipe.optional;
  PackageSet set = clone.set();
  set.packages = {&package};
  set.library_path = split(lookup(python.env, "LD_LIBRARY_PATH"), ':');
  if (const Package* numpy = find_package(cell.additions->packages, "numpy"))
    set.torch.numpy = numpy->version;
  Evidence evidence = describe(set, package, resolver_.machine(), Depth::probed);
  evidence.overruled = cell.additions->overruled;
  agent_.probe(python, trim(recipe.prelude + "\n" + cell.row.prelude), probes, evidence);
  if (!evidence.failed_loads.empty() || !std::ranges::all_of(evidence.probes, &ProbeEvidence::passed)) {
    clone.home().require_whole();
    std::ranges::for_each(column.holds, &Entry::require_whole);
  }

  Bounds bounds{
      tools_.cache.root(),
      {clone.prefix(), clone.origin().prefix, lookup(values, "source"), column.runtime, cell.artifact.path},
      column.runtime};
  append(bounds.own, column.prefixes);
  check_isolation(bounds, evidence);
  return linker_.link(set, package, std::move(evidence));
}

}  // namespace matrix
