#include "services/install/column.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <tuple>

#include "model/json.hpp"
#include "services/host/host_key.hpp"
#include "services/install/artifact.hpp"
#include "services/install/driver_libraries.hpp"
#include "services/install/link_tree.hpp"
#include "services/tools/conda.hpp"
#include "services/tools/inputs.hpp"
#include "system/binary/archive.hpp"
#include "system/binary/elf.hpp"
#include "system/cache/file_count.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

std::string label_of(const Column& column) { return fmt::format("{}/{}", column.name, column.python); }

/// The folders on an installation's path that hold installed packages, the first winning.
Strings site_folders(const PythonFacts& facts) {
  Strings folders;
  std::ranges::copy_if(facts.path, std::back_inserter(folders), [](const std::string& folder) {
    return folder.ends_with("-packages") && fs::is_directory(folder);
  });
  return folders;
}

Strings files_without_bytecode(const fs::path& folder) {
  Strings names = list_files(folder);
  std::erase_if(names, [](const std::string& name) { return contains(name, "__pycache__/"); });
  return names;
}

/// The files that are absolute links to files, as `uv --link-mode=symlink` installs them.
Strings linked_files(const fs::path& folder, Strings names) {
  std::erase_if(names, [&](const std::string& name) {
    std::error_code no_link;
    return !fs::read_symlink(folder / name, no_link).is_absolute() ||
           !fs::is_regular_file(folder / name, no_link);
  });
  return names;
}

/// Copies the packages in a folder of an installation. What `site` already has stays.
void copy_packages(const fs::path& folder, const fs::path& site) {
  const Strings names = files_without_bytecode(folder);
  for (const std::string& name : linked_files(folder, names)) {
    fs::create_directories((site / name).parent_path());
    fs::copy_file(folder / name, site / name, fs::copy_options::skip_existing);
  }
  copy_files(folder, names, site);
}

/// A hash of the files that are copied from an installation, and of a torch that is developed in place.
std::string content_of(const Cache& cache, const Pythons::Installation& found) {
  Strings folders = site_folders(found.facts);
  const auto holds_torch = [&](const std::string& folder) { return is_inside(found.torch.folder, folder); };
  if (!found.torch.folder.empty() && std::ranges::none_of(folders, holds_torch))
    folders.push_back(found.torch.folder);
  std::string content;
  for (const fs::path folder : folders) {
    const Strings names = files_without_bytecode(folder);
    Strings targets;
    for (const std::string& name : linked_files(folder, names))
      targets.push_back(fs::canonical(folder / name));
    content += cache.content_hash(folder, names) + cache.content_hash("/", targets);
  }
  for (const std::string& name : prefix_entries(found.facts.prefix)) {
    const fs::path entry = fs::path(found.facts.prefix) / name;
    content += fs::is_directory(fs::symlink_status(entry)) ? stamp_of_tree(entry, "__pycache__").modified
               : fs::is_regular_file(entry)
                   ? std::to_string(fs::last_write_time(entry).time_since_epoch().count())
                   : name;
  }
  return sha256(content);
}

/// glibc refuses an executable stack from 2.41, and torch asked for one up to 1.12.
bool is_refused_stack(const Machine& machine, const fs::path& library) {
  if (version_less(machine.glibc, "2.41")) return false;
  try {
    return read_elf(library, ReadDepth::without_exports).executable_stack;
  } catch (const BadBinary&) {
    return false;
  }
}

/// What ran must be what the column's name says.
void require_as_named(const Column& column, const TorchFacts& torch) {
  if (!is_made_of_wheels(column) || !torch.failure.empty()) return;
  // A build's own idea of its version may have another suffix than its wheel's.
  const auto release = [](const std::string& version) {
    return Version::parse(
        version.substr(0, std::min(version.find_first_not_of("0123456789."), version.find(".dev"))));
  };
  const std::string cuda = placeholders(column.variant, column.python).at("cuda");
  const bool other_variant =
      cuda.empty() ? starts_with_any(column.variant, {"cpu", "rocm", "xpu"}) && !torch.cuda.empty()
                   : !(torch.cuda + ".").starts_with(cuda + ".");
  const auto running = release(torch.own_version);
  if (!other_variant && (!running || !release(column.version) || running == release(column.version))) return;
  throw InfrastructureError(
      State::unavailable,
      fmt::format("what was installed as {} is torch {}, {}", column.name, torch.own_version,
                  torch.cuda.empty() ? "without CUDA" : "for CUDA " + torch.cuda));
}

Key environment_key(const PinnedColumn& pinned, Wheels& wheels) {
  Key key("columns", 2);
  key.add("Python", pinned.python.identity);
  if (pinned.column.kind == ColumnKind::conda) return key.add("packages", conda_key(pinned.packages));
  if (pinned.column.kind == ColumnKind::installed) {
    return key.add("installation", pinned.column.source)
        .add("installed files", pinned.content)
        .add("requires", pinned.column.settings.requirements);
  }
  wheels.add_to_key(key, "packages", pinned.packages, pinned.indexes);
  return key;
}

/// Fills in what the resolver needs to add packages to the environment `prefix`.
void describe_base(const Column& column, const fs::path& prefix, ReadyColumn& ready) {
  ready.base.python = prefix / "bin/python";
  ready.base.torch_version = ready.torch.version;
  ready.base.pinned = ready.torch.requirements;
  for (const std::string& requirement : column.settings.requirements) {
    // A conda spec such as "numpy=1.26" is no requirement to uv.
    const bool conda_only =
        column.kind == ColumnKind::conda && !matches("*[<>!~=]=*", requirement) && contains(requirement, "=");
    if (!conda_only && !contains(requirement, "::")) ready.base.pinned.push_back(requirement);
  }
}

/// What importing a column's torch showed. The note lies beside the verdicts, which cannot be found without
/// it.
struct NotedTorch {
  fs::path folder;  ///< The cache entry that had the environment.
  bool needs_execstack = false;
  TorchFacts facts;
};

Key torch_note_key(const ReadyColumn& ready) { return Key("verdicts", 1).add("torch of", ready.key); }

std::optional<NotedTorch> read_torch_note(const Toolbox& tools, const ReadyColumn& ready) {
  const auto note = NotedResult::read(tools.cache, torch_note_key(ready));
  const Strings parts = note ? lines(note->text) : Strings();
  if (!note || parts.size() != 3 || !note->inputs.why_stale(tools).empty()) return std::nullopt;
  return NotedTorch{parts[0], parts[1] == "true", from_json_text<TorchFacts>(parts[2])};
}

/// The key of the folder that has the facts of a column's Python, and the metadata of its packages.
Key metadata_key(const ReadyColumn& ready) { return Key("verdicts", 1).add("metadata of", ready.base.key); }

void copy_metadata(const ReadyColumn& ready, const fs::path& folder) {
  write_file(folder / "python.json", to_json_text(ready.python));
  for (const auto& entry : fs::directory_iterator(ready.python.site_packages)) {
    if (entry.path().extension() != ".dist-info") continue;
    Strings names{"METADATA", "WHEEL", "INSTALLER", "direct_url.json", "uv_cache.json"};
    std::erase_if(names, [&](const std::string& name) { return !fs::exists(entry.path() / name); });
    copy_files(entry, names, folder / "site-packages" / entry.path().filename());
  }
}

}  // namespace

bool is_made_of_wheels(const Column& column) {
  return column.kind == ColumnKind::index || column.kind == ColumnKind::wheel;
}

StringMap ReadyColumn::with_runtime(StringMap result) const {
  if (!runtime.empty()) {
    const std::string more = lookup(result, "LD_LIBRARY_PATH");
    result["LD_LIBRARY_PATH"] = more.empty() ? runtime : runtime + ":" + more;
  }
  if (needs_execstack) {
    const std::string more = lookup(result, "GLIBC_TUNABLES");
    result["GLIBC_TUNABLES"] = "glibc.rtld.execstack=2" + (more.empty() ? "" : ":" + more);
  }
  return with_driver(std::move(result));
}

StringMap ReadyColumn::with_driver(StringMap result) const {
  if (driver.empty()) return result;
  std::string& path = result["LD_LIBRARY_PATH"];
  path += path.empty() ? driver : ":" + driver;
  return result;
}

void create_venv(const Toolbox& tools, const fs::path& python, const fs::path& prefix, const fs::path& log) {
  Command command = uv_command(tools, {"venv", "--quiet", "--no-project", "--python", python, prefix});
  command.log = log;
  run_uv(tools, command);
}

std::pair<Package, Indexes> find_torch(Resolver& resolver, Pythons& pythons, const Column& column) {
  const Sources& sources = column.settings.sources;
  if (column.kind == ColumnKind::wheel)
    return {{"torch", column.version, Url::of_path(column.source)}, Indexes().after(sources)};
  return resolver.find_exact("torch", column.version, column.variant,
                             resolver.places_for(sources, column.variant, column.nightly),
                             pythons.get(column.python));
}

Columns::Columns(const Toolbox& tools, Resolver& resolver, Pythons& pythons, Wheels& wheels, Agent& agent)
    : tools_(tools), resolver_(resolver), pythons_(pythons), wheels_(wheels), agent_(agent) {}

PinnedColumn Columns::pin(const Column& column) {
  const Settings& settings = column.settings;
  PinnedColumn pinned{column, {.wanted = column.python}, Indexes().after(settings.sources)};
  if (column.kind == ColumnKind::conda) {
    // A conda library finds its neighbours by RPATH, so a runtime has to be part of the environment.
    Strings specs{"python=" + column.python, column.source};
    append(specs, settings.requirements);
    append(specs, column.runtime);
    pinned.packages = resolver_.conda(specs, settings.sources.channels, true);
    return pinned;
  }
  if (!column.runtime.empty())
    pinned.runtime = resolver_.conda(column.runtime, settings.sources.channels, false);
  if (column.kind == ColumnKind::installed) {
    const auto& found = pythons_.installation(column.source, settings.env);
    pinned.python = found.base;
    pinned.content = content_of(tools_.cache, found);
    return pinned;
  }
  pinned.python = pythons_.get(column.python);
  Package torch;
  std::tie(torch, pinned.indexes) = find_torch(resolver_, pythons_, column);
  if (column.kind == ColumnKind::wheel) torch.sha256 = wheels_.fetch(torch, {}).sha256;
  pinned.packages = resolver_.closure(torch, settings.requirements, pinned.indexes, pinned.python);
  return pinned;
}

bool Columns::has_new_wheel(const PinnedColumn& pinned) const {
  const auto is_new = [&](const Package& package) { return wheels_.known_hash(package).empty(); };
  return pinned.column.kind != ColumnKind::conda && std::ranges::any_of(pinned.packages, is_new);
}

std::string Columns::why_missing(const PinnedColumn& pinned) {
  if (has_new_wheel(pinned)) return "a new wheel";
  if (!pinned.runtime.empty() && !has_conda(tools_, pinned.runtime)) return "a new runtime";
  const Key key = tools_.cache.with_cache_path(environment_key(pinned, wheels_));
  return tools_.cache.find(key) ? "" : tools_.cache.why_missing(label_of(pinned.column), key);
}

void Columns::remove(const Key& environment) const {
  tools_.cache.remove(tools_.cache.with_cache_path(environment));
}

void Columns::fill(const PinnedColumn& pinned, const fs::path& prefix, Wheels& wheels,
                   const WheelStorage& storage, const fs::path& log) {
  const Column& column = pinned.column;
  if (column.kind == ColumnKind::conda) {
    create_conda(tools_, prefix, pinned.packages, column.settings.sources.channels, log);
    return;
  }
  create_venv(tools_, pinned.python.facts.executable, prefix, log);
  Packages packages = pinned.packages;
  if (column.kind == ColumnKind::installed) {
    // Copies, not links: nothing that a probe does may reach the user's own files.
    const auto& found = pythons_.installation(column.source, column.settings.env);
    const fs::path site = site_packages_of(prefix, found.base.wanted);
    for (const std::string& folder : site_folders(found.facts)) copy_packages(folder, site);
    link_prefix(found.facts.prefix, found.facts.prefix, prefix, Sharing::copy);
    if (content_of(tools_.cache, found) != pinned.content)
      throw InfrastructureError(State::error, found.facts.prefix + " changed during the run");
    const BaseEnvironment own{label_of(column) + " as installed", prefix / "bin/python",
                              environment_key(pinned, wheels),    found.torch.version,
                              found.torch.requirements,           found.facts};
    packages = resolver_.additions(column.settings.requirements, pinned.indexes, own).packages;
  }
  wheels.install(prefix / "bin/python", packages, pinned.indexes, Sharing::link, log, storage);
}

ReadyColumn Columns::outline(const PinnedColumn& pinned, Wheels& wheels, const fs::path& log) {
  const Column& column = pinned.column;
  const Key environment = environment_key(pinned, wheels);
  ReadyColumn ready{.base = {.name = label_of(column), .key = environment, .facts = pinned.python.facts},
                    .packages = pinned.packages,
                    .indexes = pinned.indexes,
                    .env = column.settings.env,
                    .key = Key("notes", 1)};
  if (!pinned.runtime.empty()) {
    ready.holds.push_back(obtain_conda(tools_, pinned.runtime, column.settings.sources.channels, log));
    ready.runtime = ready.holds.back().path / "env/lib";
  }
  if (const std::optional<DriverLibraries> driver = link_driver_libraries(tools_)) {
    ready.holds.push_back(driver->links);
    ready.driver = driver->links.path;
    ready.key.add("driver", driver->key);
  }
  ready.key.add("torch environment", environment)
      .add("runtime", conda_key(pinned.runtime))
      .add("env", ready.env)
      .add("agent", agent_.key())
      .add("host", host_.get(0, [&] { return host_key(tools_); }));
  return ready;
}

std::optional<ReadyColumn> Columns::recall(const PinnedColumn& pinned, const fs::path& log) {
  if (!is_made_of_wheels(pinned.column) || has_new_wheel(pinned) ||
      (!pinned.runtime.empty() && !has_conda(tools_, pinned.runtime)))
    return std::nullopt;
  ReadyColumn ready = outline(pinned, wheels_, log);
  const std::optional<Entry> metadata = tools_.cache.find(metadata_key(ready));
  const std::optional<NotedTorch> noted = metadata ? read_torch_note(tools_, ready) : std::nullopt;
  if (!metadata || !noted || !FileCount::holds(metadata->path)) return std::nullopt;
  ready.is_installed = false;
  ready.needs_execstack = noted->needs_execstack;
  ready.torch = noted->facts;
  // The noted folder is gone, and may have lain in another cache.
  ready.torch.folder = tools_.cache.root();
  require_as_named(pinned.column, ready.torch);
  ready.python = from_json_text<PythonFacts>(read_file(metadata->path / "python.json"));
  // To tell what a row would add, uv needs an environment, and reads only its packages' metadata.
  const fs::path prefix = ready.holds.emplace_back(tools_.cache.scratch()).path / "env";
  create_venv(tools_, pinned.python.facts.executable, prefix, {});
  link_tree(metadata->path / "site-packages", site_packages_of(prefix, ready.python.release()),
            Sharing::link);
  describe_base(pinned.column, prefix, ready);
  return ready;
}

ReadyColumn Columns::install(const PinnedColumn& pinned, const fs::path& log, const WheelStorage& storage) {
  const Column& column = pinned.column;
  // The run's own `Wheels` holds each file that it has fetched until the run ends.
  Wheels brief(tools_, resolver_);
  Wheels& wheels = storage.apart.empty() ? wheels_ : brief;
  ReadyColumn ready = outline(pinned, wheels, log);
  const Key environment = ready.base.key;

  const auto python_in = [&](const fs::path& folder, bool writes_bytecode) {
    const fs::path site = site_packages_of(folder / "env", pinned.python.wanted);
    ready.needs_execstack = is_refused_stack(resolver_.machine(), site / "torch/lib/libtorch_cpu.so");
    Python python{folder / "env/bin/python", overlaid(tools_.scrubbed, ready.with_runtime(ready.env)), log};
    if (!writes_bytecode) python.env["PYTHONDONTWRITEBYTECODE"] = "1";
    return python;
  };
  std::optional<TorchFacts> torch;
  Inputs inputs;
  const auto import_torch = [&](Python python) {
    inputs = inputs_of(tools_, [&](FileTrace* trace) {
      python.trace = trace;
      torch = agent_.torch_facts(python);
    });
  };
  const Entry entry =
      tools_.cache.obtain(tools_.cache.with_cache_path(environment), [&](const fs::path& folder) {
        fill(pinned, folder / "env", wheels, storage, log);
        // One import compiles just the bytecode that imports need, for every cell to come.
        const bool in_place = column.kind == ColumnKind::installed &&
                              !is_inside(pythons_.installation(column.source, ready.env).torch.folder,
                                         pythons_.installation(column.source, ready.env).facts.prefix);
        const Python python = python_in(folder, !in_place);
        write_file(folder / "python.json", to_json_text(agent_.python_facts(python)));
        import_torch(python);
        tools_.cache.remember(ready.base.name, tools_.cache.with_cache_path(environment));
      });
  const Python python = python_in(entry.path, false);
  const std::optional<NotedTorch> noted = torch ? std::nullopt : read_torch_note(tools_, ready);
  if (noted && noted->folder == entry.path) {
    ready.torch = noted->facts;
  } else {
    if (!torch) import_torch(python);
    ready.torch = torch.value_or(TorchFacts());
    const std::string note =
        fmt::format("{}\n{}\n{}", entry.path.string(), ready.needs_execstack, to_json_text(ready.torch));
    if (ready.torch.failure.empty()) NotedResult{note, inputs}.write(tools_.cache, torch_note_key(ready));
  }
  require_as_named(column, ready.torch);
  ready.python = from_json_text<PythonFacts>(read_file(entry.path / "python.json"));
  ready.made_now = entry.made_now;
  ready.holds.push_back(entry);
  if (!ready.torch.failure.empty()) std::ranges::for_each(ready.holds, &Entry::require_intact);
  if (is_made_of_wheels(column)) {
    tools_.cache.obtain(metadata_key(ready), [&](const fs::path& folder) {
      copy_metadata(ready, folder);
      entry.require_intact();
    });
  }
  describe_base(column, entry.path / "env", ready);
  return ready;
}

}  // namespace matrix
