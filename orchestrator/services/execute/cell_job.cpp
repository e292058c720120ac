#include "services/execute/cell_job.hpp"

#include <algorithm>

#include "model/json.hpp"
#include "services/build/commands.hpp"
#include "services/execute/stopwatch.hpp"
#include "services/probe/isolation.hpp"
#include "system/cache/hash.hpp"

namespace matrix {

CellJob::CellJob(Supplies& supplies, const Slot& slot)
    : workshop_(supplies.workshop()),
      row_(supplies.grid().rows[slot.row]),
      column_(supplies.column(slot.column)),
      artifact_(supplies.artifact(slot)),
      id_(supplies.grid().cell(slot).id),
      log_(supplies.cell_log(id_)),
      values_(placeholders(supplies.grid().columns[slot.column].variant, row_.python, column_.torch.cuda)) {
  const Recipe& recipe = *row_.recipe;
  const Settings settings = expand(row_.settings, values_);
  env_ = expand(overlaid(recipe.env, settings.env), values_);
  Sources sources = settings.sources;
  if (row_.kind == RowKind::release) {
    const Indexes& own = supplies.pinned_row(slot.row).indexes;
    sources = {own.urls.empty() ? "" : own.urls.front(), own.find_links};
  }
  indexes_ = column_.indexes.after(sources);

  Strings requirements = artifact_.requirements;
  append(requirements, expand(recipe.requirements, values_));
  append(requirements, settings.requirements);
  std::erase_if(requirements, [](const std::string& one) { return required_name(one) == "torch"; });
  additions_ = &workshop_.resolver.additions(requirements, indexes_, column_.base);

  environment_key_.add("torch environment", column_.base.key).add("extension", artifact_.sha256);
  if (artifact_.form == Artifact::Form::conda) environment_key_.add("extension", artifact_.path.string());
  workshop_.wheels.add_to_key(environment_key_, "requirements", additions_->packages, indexes_);

  verdict_key_.include(environment_key_).include(column_.key).add("env", env_);
  verdict_key_.add("prelude", Strings{sha256(recipe.prelude), sha256(row_.prelude)})
      .add("recipe", recipe.optional);
  for (const Probe& probe : recipe.probes) verdict_key_.add("probes", sha256(to_json_text(probe)));
  if (uses_source()) verdict_key_.add("source", workshop_.sources.pin(row_).identity);

  if (const auto baseline = supplies.grid().baseline(slot)) {
    baseline_name_ = supplies.grid().columns[baseline->column].name;
    if (baseline->obstacle)
      throw InfrastructureError(State::unavailable,
                                "its baseline is not there: " + baseline->obstacle->reason);
    baseline_ = std::make_unique<CellJob>(supplies, *baseline);
    baseline_->log_ = log_;
    verdict_key_.add("baseline", baseline_->verdict_key_).add("baseline", baseline_name_);
  }
}

bool CellJob::uses_source() const {
  const auto mentions = [](const Probe& probe) {
    return probe.kind == ProbeKind::command && contains(probe.code + join(probe.targets, " "), "{source}");
  };
  const auto sets = [](const auto& variable) { return contains(variable.second, "{source}"); };
  return row_.is_built() &&
         (std::ranges::any_of(row_.recipe->probes, mentions) || std::ranges::any_of(env_, sets));
}

std::optional<Evidence> CellJob::recall() const {
  const auto note = workshop_.tools.cache.read_note(verdict_key_);
  if (!note) return std::nullopt;
  auto evidence = from_json_text<Evidence>(*note);
  evidence.build = artifact_.build;
  return evidence;
}

std::string CellJob::why_new() const { return workshop_.tools.cache.why_missing(id_, verdict_key_); }

void CellJob::keep(const Evidence& evidence) const {
  const Toolbox& tools = workshop_.tools;
  tools.cache.write_note(verdict_key_, mask_json(tools.runner.secrets(), to_json_text(evidence)));
  tools.cache.remember(id_, verdict_key_);
}

void CellJob::create(const fs::path& folder) const {
  Clone(column_, folder / "env")
      .create(workshop_.tools, workshop_.wheels, additions_->packages, indexes_, artifact_, log_);
}

Python CellJob::spare_environment(const Entry& scratch) const {
  create(scratch.path);
  return interpreter(scratch, values(scratch, scratch));
}

StringMap CellJob::values(const Entry& environment, const Entry& scratch) const {
  StringMap all = values_;
  all["out"] = Clone(column_, environment.path / "env").locate(column_.python.site_packages);
  if (uses_source()) {
    all["source"] = scratch.path / "source";
    workshop_.sources.copy_out(row_, all["source"]);
  }
  return all;
}

Python CellJob::interpreter(const Entry& environment, const StringMap& values) const {
  const Clone clone(column_, environment.path / "env");
  const StringMap env = overlaid(workshop_.tools.scrubbed, expand(column_.variables(env_), values));
  return {clone.python(), clone.activated(env), log_};
}

Evidence CellJob::probe() const {
  Evidence evidence = run_probes(row_.recipe->probes, false);
  if (baseline_) compare_speed(*this, *baseline_, baseline_name_, evidence);
  return evidence;
}

ProbeEvidence CellJob::time(const std::string& probe) const {
  if ((artifact_.build && artifact_.build->failed) || !column_.torch.failure.empty()) return {};
  const std::vector<Probe>& all = row_.recipe->probes;
  const Evidence evidence = run_probes({all.front(), *std::ranges::find(all, probe, &Probe::name)}, true);
  if (evidence.obstacle) throw InfrastructureError(evidence.obstacle->state, evidence.obstacle->reason);
  return evidence.probes.back();
}

Evidence CellJob::run_probes(std::vector<Probe> probes, bool timing) const {
  const Recipe& recipe = *row_.recipe;
  Evidence evidence{
      .build = artifact_.build, .overruled = additions_->overruled, .optional = recipe.optional};
  const Entry home =
      workshop_.tools.cache.obtain(environment_key_, [&](const fs::path& folder) { create(folder); });
  const Clone clone(column_, home.path / "env");
  clone.describe(artifact_, evidence);
  if (const Package* numpy = find_package(additions_->packages, "numpy"))
    evidence.torch.numpy = numpy->version;

  const Entry source = uses_source() ? workshop_.tools.cache.scratch() : Entry();
  const StringMap all_values = values(home, source);
  Python python = interpreter(home, all_values);
  // A pool of threads on a busy machine waits for its slowest member, which swamps any real difference.
  if (timing) python.env.emplace("OMP_NUM_THREADS", "1");
  for (Probe& probe : probes) {
    if (probe.kind != ProbeKind::command) continue;
    if (!row_.is_built() && contains(probe.code + join(probe.targets, " "), "{source}")) {
      throw InfrastructureError(
          State::unavailable,
          "the probe " + probe.name + " needs {source}, and this row is not built from source");
    }
    probe.targets = expand(probe.targets, all_values);
    probe.code = expand_script(probe.code, all_values, python.env);
  }
  workshop_.agent.probe(python, trim(recipe.prelude + "\n" + row_.prelude), probes, evidence);
  if (!evidence.failed_loads.empty() || !std::ranges::all_of(evidence.probes, &ProbeEvidence::passed)) {
    home.require_whole();
    std::ranges::for_each(column_.holds, &Entry::require_whole);
  }
  if (timing) return evidence;

  Bounds bounds{workshop_.tools.cache.root(),
                {home.path, source.path, column_.runtime, artifact_.path},
                column_.runtime};
  append(bounds.own, column_.prefixes);
  check_isolation(bounds, evidence);
  evidence.linkage = workshop_.inspector.inspect(evidence, split(lookup(python.env, "LD_LIBRARY_PATH"), ':'));
  return evidence;
}

}  // namespace matrix
