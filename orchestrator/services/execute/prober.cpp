#include "services/execute/prober.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "model/json.hpp"
#include "packages/wheel_name.hpp"
#include "services/build/commands.hpp"
#include "services/probe/isolation.hpp"
#include "services/probe/pytest_settings.hpp"
#include "services/probe/speed.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

bool names_source(const Probe& probe) {
  if (probe.pytest && !contains(probe.targets, "--pyargs")) return true;
  return probe.kind == ProbeKind::command && contains(probe.code + join(probe.targets, " "), "{source}");
}

bool uses_source(const PinnedCell& cell) {
  const auto sets = [](const auto& variable) { return contains(variable.second, "{source}"); };
  return cell.row.is_built() &&
         (std::ranges::any_of(cell.row.recipe->probes, names_source) || std::ranges::any_of(cell.env, sets));
}

/// A wheel that another Python built runs only where its tag says that it does.
void require_fitting_tag(const Row& row, const Artifact& artifact, const ReadyColumn& column) {
  const std::optional<WheelName> wheel = WheelName::parse(artifact.path.filename().string());
  if (row.builder_python() == row.python || !wheel || wheel->tag.fits_python(column.python.release())) return;
  const std::string file = artifact.path.filename();
  if (wheel->tag.only_python().empty())
    throw InfrastructureError(State::excluded, fmt::format("{} does not claim Python {}", file, row.python));
  throw InfrastructureError(
      State::unavailable,
      fmt::format("{} is for one Python, not abi3; leave the Python out of `build-with` to build it on each",
                  file));
}

/// The role of the copy of a row's source among the `folders` of a ProbeRecord.
constexpr const char* source_role = "source";
/// The role of the folder with copies of editable packages.
constexpr const char* editable_role = "editable";

/// The folders from which a cell in this environment may load files, each under its role.
StringMap folders_of(const PinnedCell& cell, const Clone& clone, const std::string& source) {
  return {{"environment", clone.prefix()},          {"origin", clone.origin().prefix},
          {"column", cell.column.python.prefix},    {"python", cell.column.python.base_prefix},
          {"runtime", cell.column.runtime},         {"extension", cell.artifact.path},
          {editable_role, clone.editable_copies()}, {source_role, source},
          {"interpreter", clone.base_prefix()}};
}

/// Whether the probes loaded a library from their copy of the source, or could have.
bool loads_from_source(const ProbeRecord& record) {
  const std::string source = lookup(record.folders, source_role);
  const auto is_in_source = [&](const std::string& path) { return is_inside(path, source); };
  return !source.empty() && (std::ranges::any_of(record.evidence.loaded, is_in_source) ||
                             std::ranges::any_of(record.evidence.library_path, is_in_source));
}

bool is_test_tool(const std::string& name) { return matches_any({"pytest", "pytest-*"}, name); }

/// The names of the required packages, and of all that the packages installed in `site` say that those need.
std::set<std::string> needed_by(Strings requirements, const fs::path& site, const Platform& platform) {
  std::map<std::string, fs::path> infos;
  for (const fs::path& entry : fs::directory_iterator(site)) {
    const std::string name = entry.filename();
    if (name.ends_with(".dist-info") && fs::exists(entry / "METADATA"))
      infos[normal_name(name.substr(0, name.find('-')))] = entry / "METADATA";
  }
  std::set<std::string> names;
  for (std::size_t next = 0; next < requirements.size(); ++next) {
    const Requirement wanted = Requirement::lenient(requirements[next]);
    names.insert(wanted.name);
    if (!infos.contains(wanted.name)) continue;
    const Metadata metadata = Metadata::parse(read_file(infos[wanted.name]));
    for (const Requirement& one : metadata.requirements) {
      // Any extra stands for all of them, which can only keep more.
      if (!wanted.extras.empty() || one.marker.holds(platform) != false) append_once(requirements, one.text);
    }
  }
  return names;
}

/// The key of the note with the names that `needed_by` gave for a cell.
Key needed_note(const PinnedCell& cell) {
  return Key("verdicts", 1).add("needed in", cell.environment).add("requirements", cell.needs_to_run);
}

}  // namespace

void PinnedCell::compare_with(PinnedCell other) {
  key.add("baseline", other.key).add("baseline", other.column_name);
  baseline = std::make_shared<const PinnedCell>(std::move(other));
}

PinnedCell Prober::pin(const Row& row, const Column& column, const ReadyColumn& ready,
                       const Artifact& artifact, const std::vector<const Artifact*>& dependencies,
                       const Indexes& found_at, const fs::path& log) {
  const Recipe& recipe = *row.recipe;
  PinnedCell cell{row,         ready, artifact,
                  column.name, log,   placeholders(column.variant, row.python, ready.torch.cuda)};
  const Settings settings = expand(row.settings, cell.values);
  cell.env = expand(cell_variables(row, column), cell.values);
  const Sources own{found_at.urls.empty() ? "" : found_at.urls.front(), found_at.find_links};
  cell.indexes = ready.indexes.after(row.kind == RowKind::release ? own : settings.sources);

  require_fitting_tag(row, artifact, ready);
  cell.dependencies = dependencies;
  const Platform platform = resolver_.machine().with_python(ready.python.version);
  Strings requirements = requirements_of(artifact.metadata, platform);
  cell.needs_to_run = with_dependency_requirements(dependencies, requirements, platform);
  Strings added = expand(recipe.requirements, cell.values);
  append(added, settings.requirements);
  append(requirements, added);
  std::erase_if(added, [](const std::string& one) { return is_test_tool(required_name(one)); });
  append(cell.needs_to_run, added);
  if (std::ranges::any_of(recipe.probes, &Probe::pytest) &&
      std::ranges::count(requirements, "pytest", required_name) == 0)
    requirements.emplace_back("pytest");
  requirements = with_dependency_requirements(dependencies, std::move(requirements), platform);
  cell.additions = &resolver_.additions(requirements, cell.indexes, ready.base);

  cell.environment.add("agent", agent_.key());
  cell.environment.add("torch environment", ready.base.key).add("extension", artifact.sha256);
  for (const Artifact* other : dependencies) cell.environment.add("depends on", other->sha256);
  if (artifact.form == Artifact::Form::conda) cell.environment.add("extension", artifact.path.string());
  wheels_.add_to_key(cell.environment, "requirements", cell.additions->packages, cell.indexes);
  cell.key.include(cell.environment).include(ready.key).add("env", cell.env);
  cell.key.add("prelude", Strings{sha256(recipe.prelude), sha256(row.prelude)})
      .add("recipe", recipe.optional);
  for (const Probe& probe : recipe.probes) cell.key.add("probes", sha256(to_json_text(probe)));
  if (uses_source(cell)) cell.key.add("source", sources_.pin(row).identity);
  return cell;
}

SandboxRequest Prober::request_for(const PinnedCell& cell) {
  const auto create = [this, &cell](const Clone& clone) {
    Clone::Rows rows = cell.dependencies;
    rows.push_back(&cell.artifact);
    clone.create(tools_, wheels_, cell.additions->packages, cell.indexes, rows, cell.log, true);
    Agent::add_hook(clone.locate(cell.column.python.site_packages));
  };
  SandboxRequest request{.column = cell.column, .create = create, .key = cell.environment};
  if (cell.artifact.form == Artifact::Form::conda) request.linked = {cell.artifact.path};
  return request;
}

Inputs Prober::visit(const PinnedCell& cell, bool may_repeat, const std::function<void(Site)>& work) {
  const std::string& site_packages = cell.column.python.site_packages;
  SandboxRequest request = request_for(cell);
  request.may_repeat = may_repeat;
  // pytest numbers its temporary folders after those that are there, which would make them inputs.
  std::optional<ScratchFolder> temporary;
  if (std::ranges::count(cell.row.recipe->probes, ProbeKind::command, &Probe::kind) > 0)
    request.no_inputs = {temporary.emplace().path()};
  return sandboxes_.use(request, [&](const Clone& clone, const Overlay& overlay, FileTrace* trace) {
    StringMap values = overlaid(cell.values, {{"out", clone.locate(site_packages)}});
    const Entry scratch = uses_source(cell) ? tools_.cache.scratch() : Entry();
    if (uses_source(cell)) {
      sources_.copy_out(cell.row, values["source"] = scratch.path / "source");
      keep_pytest_inside(values["source"], cell.row.recipe->build.folder);
    }
    StringMap env = overlaid(tools_.scrubbed, expand(cell.column.with_runtime(cell.env), values));
    if (uses_source(cell)) env["MATRIX_SOURCE"] = values["source"];
    if (temporary) env.emplace("PYTEST_DEBUG_TEMPROOT", temporary->path());
    work({clone, {clone.python(), clone.activated(env), cell.log, overlay, trace}, values});
  });
}

void Prober::enter(const PinnedCell& cell, const std::function<void(const Python&)>& work) {
  visit(cell, false, [&](const Site& site) { work(site.python); });
}

ProbeRecord Prober::probe(const PinnedCell& cell, Inputs& inputs) {
  ProbeRecord record;
  inputs.add(visit(cell, true,
                   [&](Site site) { record = run_probes(cell, std::move(site), cell.row.recipe->probes); }));
  const auto rounds = [&](const PinnedCell& one) {
    return [this, &one, &inputs](const std::string& probe) { return time(one, probe, inputs); };
  };
  if (cell.baseline)
    compare_speed(rounds(cell), rounds(*cell.baseline), cell.baseline->column_name, record.evidence);
  return record;
}

Evidence Prober::link(const PinnedCell& cell, const ProbeRecord& record, std::set<std::string>& libraries) {
  const Clone clone = sandboxes_.kept(request_for(cell));
  Entry scratch;
  std::string source;
  if (loads_from_source(record)) {
    scratch = tools_.cache.scratch();
    source = scratch.path / "source";
    sources_.copy_out(cell.row, source);
  }
  StringMap moved;
  for (const auto& [role, now] : folders_of(cell, clone, source)) {
    const std::string before = lookup(record.folders, role);
    if (!before.empty() && !now.empty() && before != now) moved[before] = now;
  }
  // Those copies are gone, and each lay at the original's absolute path.
  if (record.folders.contains(editable_role)) moved[record.folders.at(editable_role)] = "";
  const Evidence& evidence = record.evidence;
  const PackageFacts package{cell.artifact.metadata, evidence.roots, evidence.binaries, evidence.optional};
  const PackageSet set{evidence.python, evidence.torch, {&package}, evidence.library_path};
  return analyzer_.analyze(set, package, resolver_.machine(), evidence, std::move(moved), &libraries)
      .evidence;
}

bool Prober::knows_additions_to_run(const PinnedCell& cell) const {
  return std::ranges::none_of(cell.additions->packages, is_test_tool, &Package::name) ||
         tools_.cache.read_note(needed_note(cell));
}

Packages Prober::additions_to_run(const PinnedCell& cell) {
  Packages packages = cell.additions->packages;
  if (std::ranges::none_of(packages, is_test_tool, &Package::name)) return packages;
  std::optional<std::string> note = tools_.cache.read_note(needed_note(cell));
  if (!note) {
    const Clone clone = sandboxes_.kept(request_for(cell));
    const std::set<std::string> names =
        needed_by(cell.needs_to_run, clone.locate(cell.column.python.site_packages),
                  resolver_.machine().with_python(cell.column.python.version));
    note = join({names.begin(), names.end()}, "\n") + "\n";
    tools_.cache.write_note(needed_note(cell), *note);
  }
  const Strings needed = lines(*note);
  std::erase_if(packages, [&](const Package& one) { return !contains(needed, normal_name(one.name)); });
  return packages;
}

Evidence Prober::broken_torch_evidence(const ReadyColumn& column) {
  const PackageSet set{column.python,
                       column.torch,
                       {},
                       split(lookup(column.with_runtime(column.env), "LD_LIBRARY_PATH"), ':')};
  Evidence evidence = describe(set, {}, resolver_.machine(), Depth::probed);
  evidence.output = column.torch.failure;
  return analyzer_.analyze(set, {}, resolver_.machine(), std::move(evidence)).evidence;
}

ProbeEvidence Prober::time(const PinnedCell& cell, const std::string& probe, Inputs& inputs) {
  if ((cell.artifact.build && cell.artifact.build->failed) || !cell.column.torch.failure.empty()) return {};
  const std::vector<Probe>& all = cell.row.recipe->probes;
  Evidence evidence;
  inputs.add(visit(cell, true, [&](Site site) {
    // A pool of threads on a busy machine waits for its slowest member, which swamps any real difference.
    site.python.env.emplace("OMP_NUM_THREADS", "1");
    evidence = run_probes(cell, std::move(site), {all.front(), *std::ranges::find(all, probe, &Probe::name)})
                   .evidence;
  }));
  if (evidence.obstacle) throw InfrastructureError(evidence.obstacle->state, evidence.obstacle->reason);
  return evidence.probes.back();
}

ProbeRecord Prober::run_probes(const PinnedCell& cell, Site site, std::vector<Probe> probes) {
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
    if (probe.pytest && names_source(probe))
      python.env["MATRIX_PROJECT"] = fs::path(values.at("source")) / recipe.build.folder;
    probe.targets = expand(probe.targets, values);
    probe.code = expand_script(probe.code, values, python.env);
  }

  PackageFacts package = clone.facts_of(cell.artifact);
  package.optional = recipe.optional;
  PackageSet set = clone.set();
  set.packages = {&package};
  set.library_path = split(lookup(python.env, "LD_LIBRARY_PATH"), ':');
  if (const Package* numpy = find_package(cell.additions->packages, "numpy");
      numpy != nullptr && numpy->version != set.torch.numpy) {
    set.torch.numpy = numpy->version;
    set.torch.numpy_failure.clear();
  }
  Evidence evidence = describe(set, package, resolver_.machine(), Depth::probed);
  evidence.overruled = cell.additions->overruled;
  const auto reading = package.binaries.empty() ? std::future<void>()
                                                : analyzer_.read_ahead(column.torch, resolver_.machine());
  agent_.probe(python, trim(recipe.prelude + "\n" + cell.row.prelude), probes, evidence);
  if (reading.valid()) reading.wait();
  if (!evidence.failed_loads.empty() || !std::ranges::all_of(evidence.probes, &ProbeEvidence::passed)) {
    clone.home().require_intact();
    std::ranges::for_each(column.holds, &Entry::require_intact);
  }

  ProbeRecord record{std::move(evidence), folders_of(cell, clone, lookup(values, "source"))};
  AllowedFolders bounds{.cache = tools_.cache.root(), .runtime = column.runtime};
  for (const auto& [role, folder] : record.folders) bounds.own.push_back(folder);
  check_isolation(bounds, record.evidence);
  return record;
}

}  // namespace matrix
