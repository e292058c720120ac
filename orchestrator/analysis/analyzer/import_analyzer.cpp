#include "analysis/analyzer/import_analyzer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/analyzer/read_ahead.hpp"
#include "diagnose/missing_names.hpp"
#include "services/scan/python_folders.hpp"
#include "system/parser/python_parser.hpp"

namespace matrix {
namespace {

using imports::Distribution;
using imports::Statement;

Distribution distribution_of(const PackageFacts& package) {
  const PackageFacts::Python& python = package.python;
  return {.name = python.is_users_code ? package.metadata.name : normal_name(package.metadata.name),
          .version = package.metadata.version,
          .files = python.files,
          .followed = python.uses_torch || !package.binaries.empty(),
          .is_source = python.is_source,
          .is_plugin = python.is_plugin,
          .is_users_code = python.is_users_code};
}

/// The packages that lie deep in a distribution's files, inside no other package. A `.pth` file or the
/// distribution's own code may put their folder on Python's path.
Strings nested_packages(const imports::PythonFiles& files) {
  constexpr std::string_view init = "/__init__.py";
  Strings names;
  for (const std::string& path : files.paths()) {
    if (!path.ends_with(init)) continue;
    const std::string_view folder = std::string_view(path).substr(0, path.size() - init.size());
    const std::size_t slash = folder.rfind('/');
    if (slash != std::string_view::npos &&
        !std::ranges::binary_search(files.paths(), std::string(folder.substr(0, slash)).append(init)))
      names.emplace_back(folder.substr(slash + 1));
  }
  return names;
}

/// The ranges under extras that leave out a package of the set. Where several extras name that package, one
/// that admits it is enough. The extras for a project's own developers do not count, nor those such as `all`,
/// which include them.
std::vector<ExtraBound> extra_bounds(const PackageFacts& package, const imports::ImportSet& set) {
  std::map<std::string, std::optional<ExtraBound>> found;
  for (const Requirement& one : package.metadata.requirements) {
    const auto other = std::ranges::find(set.packages, one.name, &Distribution::name);
    if (other == set.packages.end() || !Version::parse(other->version) ||
        one.name == normal_name(package.metadata.name))
      continue;
    if (one.marker.holds(set.platform) != false) found[one.name].reset();
    for (const std::string& extra : one.marker.extras()) {
      const bool is_for_developers = contains_any(lower(extra), {"dev", "test", "doc", "lint", "qual",
                                                                 "bench", "typ", "strict", "example"}) ||
                                     matches_any({"ci", "all", "full", "complete"}, extra);
      if (is_for_developers || one.marker.holds(set.platform, extra) != true) continue;
      const auto [entry, is_new] =
          found.try_emplace(one.name, ExtraBound{one.name + one.specifier.text(), extra, other->version});
      if (one.specifier.admits(other->version)) entry->second.reset();
    }
  }
  std::vector<ExtraBound> bounds;
  for (const auto& [name, bound] : found) {
    if (bound) bounds.push_back(*bound);
  }
  return bounds;
}

/// The missing name that ended a probe. A command may fail in many ways at once, and then none is given.
std::optional<ImportFault> raised_by(const ProbeEvidence& probe) {
  if (probe.passed || !probe.raised) return std::nullopt;
  const RaisedException& raised = *probe.raised;
  const auto tells = [](const std::string& line) { return missing_name_in(line).has_value(); };
  if (probe.kind == ProbeKind::command)
    return std::ranges::all_of(lines(raised.message), tells) ? missing_name_in(raised.message) : std::nullopt;
  // A package may wrap the error in one of its own.
  if (!tells(raised.message) && !raised.deliberate) return std::nullopt;
  return missing_name_in(fmt::format("{}\n{}", raised.traceback, raised.message));
}

}  // namespace

Statement ImportAnalyzer::statement_of(const std::string& given) {
  const std::string trimmed = trim(given);
  const std::string text =
      !trimmed.empty() && std::ranges::all_of(split(trimmed, '.'), imports::is_identifier)
          ? "import " + trimmed
          : trimmed;
  const std::shared_ptr<const imports::Syntax> syntax = parse_python(text);
  const auto is_import = [](const imports::Node& node) {
    return node.kind == imports::Kind::import ||
           (node.kind == imports::Kind::import_from && !node.text.starts_with('.'));
  };
  if (syntax->root.count == 0 || !std::ranges::all_of(syntax->root.children(), is_import))
    throw BadInput(fmt::format(
        "--import takes a module's name, or a statement such as 'from a import b', not '{}'", given));
  return {text, syntax};
}

void ImportAnalyzer::ask_for(const ImportRequest& request) {
  std::ranges::transform(request.statements, std::back_inserter(statements_), statement_of);
  std::ranges::transform(request.code, std::back_inserter(code_), users_code);
}

bool ImportAnalyzer::is_about(const Statement& statement, const PackageFacts& package) {
  const std::string_view module = statement.syntax->root[0].text;
  if (!package.python.files || package.python.is_users_code) return false;
  // A folder without an `__init__.py` may be shared by several packages.
  for (std::size_t end = 0; end != std::string_view::npos;) {
    end = module.find('.', end + 1);
    const std::optional<imports::ModuleFile> file = package.python.files->find(module.substr(0, end));
    if (!file || file->form != imports::ModuleFile::Form::folder) return file.has_value();
  }
  return true;
}

std::vector<Statement> ImportAnalyzer::statements_for(const PackageFacts& package) const {
  std::vector<Statement> own;
  std::ranges::copy_if(statements_, std::back_inserter(own),
                       [&](const Statement& one) { return is_about(one, package); });
  if (!statements_.empty() || !package.python.files || package.python.is_users_code) return own;
  const std::string module = package.python.files->main_module(package.metadata.name);
  // A module may be named after a keyword.
  const std::shared_ptr<const imports::Syntax> syntax = parse_python("import " + module);
  if (syntax->error.empty()) own.push_back({"import " + module, syntax});
  return own;
}

bool ImportAnalyzer::knows(const TorchFacts& torch, const std::string& cpu) const {
  return torches_
      .names_for({.version = torch.version, .cpu = cpu, .commit = torch.commit, .cuda = torch.cuda})
      .has_value();
}

const std::string& ImportAnalyzer::releases_having(const std::string& name) const {
  return releases_.get(name, [&] { return torches_.releases_having(name).text(); });
}

Distribution ImportAnalyzer::torch_of(const PackageSet& set, const Platform& platform) const {
  const TorchFacts& facts = set.torch;
  Distribution torch{.name = "torch", .version = facts.version, .own_version = facts.own_version};
  if (const auto names = torches_.names_for(
          {.version = facts.version, .cpu = platform.cpu, .commit = facts.commit, .cuda = facts.cuda})) {
    const TorchSummary& source = *names->summary;
    torch.recorded = [recorded = *names](std::string_view module) { return recorded.find(module); };
    torch.same_build = source.version == facts.version && source.commit == facts.commit &&
                       source.cpu == platform.cpu && source.cuda == facts.cuda &&
                       platform.system == System::gnu_linux;
    if (torch.same_build && torch.own_version.empty()) torch.own_version = names->find("torch")->version;
  }
  for (const PackageFacts* package : set.packages) {
    if (package->metadata.name != "torch") continue;
    if (!torch.recorded && package->python.files) torch.files = package->python.files;
    if (torch.own_version.empty()) torch.own_version = package->python.own_version;
  }
  if (torch.own_version.empty()) torch.own_version = facts.version;
  return torch;
}

ImportEvidence ImportAnalyzer::follow(const PackageSet& set, const PackageFacts& package,
                                      const std::vector<Statement>& statements, const Platform& platform,
                                      const Strings& variables) const {
  imports::ImportSet all{
      .platform = platform,
      .complete = set.complete,
      .variables = variables,
      .some_torch_has = [this](const std::string& name) { return !releases_having(name).empty(); }};
  if (package.python.files && package.metadata.name != "torch")
    all.packages.emplace_back(distribution_of(package)).followed = true;
  const Distribution& torch = all.packages.emplace_back(torch_of(set, platform));
  if (!torch.recorded && !torch.files)
    return {.unjudged = fmt::format("the record of torch {} has no Python names; delete it, and add it again",
                                    set.torch.version)};
  for (const PackageFacts* other : set.packages) {
    const std::string name = normal_name(other->metadata.name);
    if (std::ranges::count(all.packages, name, &Distribution::name) > 0) continue;
    all.complete = all.complete && other->python.files;
    if (other->python.files) all.packages.push_back(distribution_of(*other));
  }
  for (const Distribution& one : all.packages) {
    if (one.files && all.complete) append(all.maybe_present, nested_packages(*one.files));
  }
  // What torch requires is installed with it, also where the set does not list that.
  for (const std::string& text : set.torch.requirements) {
    const std::string name = required_name(text);
    if (std::ranges::count(all.packages, name, &Distribution::name) == 0)
      append(all.maybe_present, {replace_all(name, "-", "_"), name.substr(0, name.find('-'))});
  }
  const ImportReadAhead reading(all, statements);
  ImportEvidence evidence = package.python.is_users_code ? follow_code(all, all.packages.front())
                                                         : follow_statements(all, statements);
  for (ImportFault& fault : evidence.faults) {
    if (fault.provider == "torch" && !fault.name.empty()) fault.releases = releases_having(fault.name);
  }
  for (const Statement& one : statements) {
    const auto file =
        package.python.files ? package.python.files->find(one.syntax->root[0].text) : std::nullopt;
    for (const std::string& line : evidence.not_followed) {
      if (file && file->path.ends_with(".py") && line.starts_with(file->path) &&
          !package.python.files->syntax(file->path).error.empty())
        evidence.unjudged = line;
    }
  }
  if (statements_.empty() && statements.empty() && !package.python.is_users_code)
    evidence.unjudged = "it has neither a binary nor a module to check";
  evidence.bounds = extra_bounds(package, all);
  evidence.native_source = package.python.native_source;
  return evidence;
}

void ImportAnalyzer::add_raised(Evidence& evidence,
                                const std::function<std::string(const std::string&)>& locate) const {
  std::optional<ImportFault> fault;
  for (const ProbeEvidence& probe : evidence.probes) fault = fault ? fault : raised_by(probe);
  const bool has_failed = !std::ranges::all_of(evidence.probes, &ProbeEvidence::passed);
  const auto is_certain = [](const ImportFault& one) { return one.reach == ImportFault::Reach::certain; };
  if (evidence.imports && !evidence.probes.empty()) {
    std::vector<ImportFault>& faults = evidence.imports->faults;
    const auto is_same = [&](const ImportFault& one) {
      return is_certain(one) && (!fault || one.name == fault->name);
    };
    if (has_failed && std::ranges::any_of(faults, is_same)) return;
    // The import has run, so all that may have stopped it is settled.
    std::erase_if(faults, [&](const ImportFault& one) { return !has_failed || is_certain(one); });
  }
  if (!fault) return;
  Strings folders{locate(evidence.python.site_packages)};
  for (const std::string& entry : evidence.python.path) folders.push_back(locate(entry));
  const std::string path = replace_all(fault->name.substr(0, fault->name.rfind('.')), ".", "/");
  for (std::string& place : fault->chain) {
    const std::size_t site = place.rfind("-packages/");
    if (site != std::string::npos) place.erase(0, site + 10);
  }
  // The frames before the first installed one are the probe's own.
  std::erase_if(fault->chain,
                [](const std::string& place) { return file_name(place).starts_with("matrix_"); });
  const std::vector<PackageFacts> installed = installed_distributions(folders);
  const auto owner_of = [&](std::string_view module) {
    return std::ranges::find_if(
        installed, [&](const PackageFacts& one) { return one.python.files->find(module).has_value(); });
  };
  const auto provider = owner_of(fault->name.substr(0, fault->name.starts_with("torch.") ? 5 : path.size()));
  if (provider == installed.end()) return;
  const auto module_at = [](const std::string& place) {
    return imports::PythonFiles::module_of(place.substr(0, place.rfind(':')));
  };
  // The frames of a module's `__getattr__` only pass on what their caller asked for.
  while (!fault->chain.empty() && module_at(fault->chain.back()) == replace_all(path, "/", "."))
    fault->chain.pop_back();
  const auto user = fault->chain.empty() ? installed.end() : owner_of(module_at(fault->chain.back()));
  const bool is_own = user == provider || (user == installed.end() && normal_name(provider->metadata.name) ==
                                                                          normal_name(evidence.package));
  if (is_own) return;
  if (user != installed.end())
    std::tie(fault->user, fault->user_version) =
        std::pair(normal_name(user->metadata.name), user->metadata.version);
  std::tie(fault->provider, fault->provider_version) =
      std::pair(normal_name(provider->metadata.name), provider->metadata.version);
  if (fault->provider == "torch") fault->releases = releases_having(fault->name);
  if (fault->chain.empty()) fault->chain = {"a probe"};
  (evidence.imports ? *evidence.imports : evidence.imports.emplace()).faults.push_back(std::move(*fault));
}

}  // namespace matrix
