#include "services/resolve/resolver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <stdexcept>

#include "packages/requirement.hpp"
#include "packages/version.hpp"
#include "services/project_files/pylock.hpp"
#include "services/project_files/requirements_file.hpp"
#include "services/resolve/set_query.hpp"
#include "services/resolve/unhashed.hpp"
#include "services/tools/conda.hpp"

namespace matrix {
namespace {

using Kind = LockQuery::Kind;

LockQuery question(Kind kind, const Strings& requirements, const Indexes& indexes,
                   const std::string& subject) {
  LockQuery query{kind, requirements, subject, indexes.urls};
  append(query.places, indexes.find_links);
  return query;
}

/// uv's output has no credentials, so a URL is taken from the requirement that gave it.
std::string as_written(const std::string& pin, const Strings& requirements) {
  const auto by_url = std::ranges::find_if(requirements, [&](const std::string& requirement) {
    return contains(requirement, "://") && required_name(requirement) == required_name(pin);
  });
  return by_url != requirements.end() ? *by_url : pin;
}

/// uv's name for a machine that is not this one; empty for this one. It knows only some versions of glibc.
std::string uv_platform(const Machine& machine, const std::string& glibc) {
  if (!machine.foreign && machine.stated.glibc.empty()) return {};
  if (machine.system == System::windows) return machine.cpu + "-pc-windows-msvc";
  const int minor = glibc.empty() ? 40 : std::stoi(glibc.substr(2));
  return fmt::format("{}-manylinux_2_{}", machine.cpu,
                     minor < 28   ? 17
                     : minor < 31 ? 28
                                  : std::min(minor, 40));
}

}  // namespace

std::vector<Indexes> Resolver::places_for(const Sources& sources, const std::string& variant,
                                          bool nightly) const {
  Indexes own = Indexes().after(sources);
  if (variant.empty() || !own.urls.empty()) return {own};
  const Channel channel = nightly                ? Channel::nightly
                          : sources.test_channel ? Channel::test
                                                 : Channel::release;
  const Indexes official{
      .urls = {variant_index(tools_, variant, channel)}, .find_links = own.find_links, .public_only = true};
  if (!contains(join(own.find_links, " "), variant)) return {official};
  // Links that are named for the variant may stand in for its index, where that is out of reach.
  own.links_only = true;
  return {own, official};
}

bool Resolver::uses_public_index(const Indexes& indexes) const { return checker_.is_public(indexes); }

std::optional<Key> Resolver::memory(const Indexes& indexes, const std::string& subject) const {
  // Only the public index is known never to change a file that it has published.
  if (!uses_public_index(indexes)) return std::nullopt;
  return Key("notes", 2)
      .add("subject", subject)
      .add("machine",
           Strings{machine_.platform().text(), machine_.glibc, uv_platform(machine_, machine_.glibc)})
      .add("wheels for a newer glibc", only_installable_ ? "refused" : "allowed")
      .add("settings", settings_.inputs);
}

void Resolver::stamp(Package& package, const Indexes& indexes) const {
  if (package.url.is_local()) package.sha256 = tools_.cache.file_hash(package.url.path());
  if (!package.sha256.empty()) return;
  const FileVersion served = FileVersion::at(tools_.network, authorize(package.url, indexes).text());
  package.size = served.size;
  package.stamp = served.stamp();
}

Indexes Resolver::to_search(Indexes indexes) const {
  indexes.refresh = indexes.refresh || pins_.refreshes();
  return indexes;
}

std::string Resolver::ask_uv(const Strings& requirements, const Indexes& indexes, const Interpreter& python,
                             const Strings& options, const SetQuery* search) const {
  return checker_.answer(
      {requirements, to_search(indexes), python.facts.executable, !contains(options, "--no-deps")},
      [&](const Indexes& searched) { return run_compile(requirements, searched, python, options, search); });
}

std::string Resolver::run_compile(const Strings& requirements, const Indexes& indexes,
                                  const Interpreter& python, const Strings& options,
                                  const SetQuery* search) const {
  const ScratchFolder folder;
  Command command =
      indexes.command(tools_, {"pip", "compile", write_requirements(folder, "in.txt", requirements),
                               "--python", python.facts.executable, "--no-header", "--no-annotate"});
  if (python.substitute) command.words.push_back("--python-version=" + python.facts.version);
  append(command.words, options);
  // Of a package without its dependencies, uv builds nothing.
  if (search != nullptr) {
    search->add_to(command, folder);
  } else if (!contains(options, "--no-deps") || std::ranges::none_of(options, [](const std::string& one) {
               return one.starts_with("--no-binary=");
             })) {
    command.words.emplace_back("--no-build");
  }
  command.capture = true;
  const std::string platform = uv_platform(machine_, machine_.glibc);
  if (platform.empty()) return run_uv(tools_, command).captured;
  command.words.push_back("--python-platform=" + platform);
  try {
    return run_uv(tools_, command).captured;
  } catch (const NotPublished&) {
    // A wheel for a newer glibc shows what is wrong better than none.
    if (only_installable_ || platform == uv_platform(machine_, "")) throw;
    command.words.back() = "--python-platform=" + uv_platform(machine_, "");
    return run_uv(tools_, command).captured;
  }
}

Packages Resolver::compile(const Strings& requirements, const Indexes& indexes, const Interpreter& python,
                           const Strings& options, const SetQuery* search) const {
  const SetQuery files_only;
  const auto ask = [&](const Strings& wanted, const Strings& more) {
    return ask_uv(wanted, indexes, python, more, search);
  };
  Packages packages;
  Strings rest = requirements;
  Strings rest_options = options;
  // uv takes preferences from its output file, and would write a lock's paths as seen from there.
  if (indexes.may_lack_hashes() || (search != nullptr && !search->preferred.empty())) {
    rest = lines(ask(requirements, options));
    rest_options = {"--no-deps"};
    if (search != nullptr) {
      search = &files_only;
      std::ranges::copy_if(options, std::back_inserter(rest_options),
                           [](const std::string& one) { return contains(one, "-binary="); });
    }
    Strings listed;
    for (std::string& pin : rest) {
      // "==1.0" would take 1.0+cpu, which the search may have ruled out.
      if (search != nullptr && !contains_any(pin, {" @ ", "+"})) pin = replace_all(pin, "==", "===");
      if (indexes.may_lack_hashes() && !contains(pin, " @ ")) listed.push_back(pin);
      pin = as_written(pin, requirements);
    }
    packages = find_unhashed(tools_, checker_, machine_, listed, to_search(indexes), python);
    std::erase_if(
        rest, [&](const std::string& pin) { return find_package(packages, required_name(pin)) != nullptr; });
  }
  rest_options.emplace_back("--format=pylock.toml");
  if (!rest.empty())
    std::ranges::move(read_pylock(ask(rest, rest_options), search != nullptr), std::back_inserter(packages));
  for (Package& package : packages) stamp(package, indexes);
  return packages;
}

Pin Resolver::find_one(const std::string& requirement, Indexes indexes, const Interpreter& python,
                       bool prereleases) const {
  indexes.exclusive = true;
  Strings options{"--no-deps"};
  if (prereleases) options.emplace_back("--prerelease=allow");
  Pin pin{compile({requirement}, indexes, python, options)};
  if (pin.packages.empty()) throw NotPublished(requirement + " does not apply to this Python");
  return pin;
}

Package Resolver::find(const std::string& requirement, const Indexes& indexes, const Interpreter& python) {
  const bool exact = !Requirement::lenient(requirement).specifier.pinned().empty();
  Package wheel = pins_
                      .get(question(Kind::wheel, {requirement}, indexes, "Python " + python.wanted),
                           exact ? memory(indexes, python.identity) : std::nullopt,
                           [&] { return find_one(requirement, indexes, python, false); })
                      .packages.at(0);
  checker_.add_witness(wheel.name, indexes);
  return wheel;
}

Package Resolver::find_source(const std::string& name, const std::string& version, const Indexes& indexes,
                              const Interpreter& python) {
  const std::string pin = fmt::format("{}=={}", name, version);
  const auto ask = [&] {
    const std::optional<Package> source = newest_source(pin, indexes, python);
    if (!source)
      throw NotPublished(
          fmt::format("the index has no source package of {} for Python {}", pin, python.wanted));
    return Pin{{*source}};
  };
  return pins_
      .get(question(Kind::source, {pin}, indexes, "Python " + python.wanted),
           memory(indexes, python.identity), ask)
      .packages.at(0);
}

Package Resolver::find_for(const std::string& requirement, const Indexes& indexes, const std::string& cpu,
                           const Interpreter& python) const {
  const Machine other{.cpu = cpu, .foreign = true};
  return Resolver(tools_, other, pins_).find_one(requirement, indexes, python, false).packages.front();
}

std::optional<Package> Resolver::find_newest(const std::string& requirement, const Indexes& indexes,
                                             const Interpreter& python, bool prereleases) {
  const Pin& pin =
      pins_.get(question(Kind::newest, {requirement}, indexes, "Python " + python.wanted), std::nullopt, [&] {
        try {
          return find_one(requirement, indexes, python, prereleases);
        } catch (const NotPublished&) {
          return Pin();
        }
      });
  return pin.packages.empty() ? std::nullopt : std::optional(pin.packages.front());
}

std::pair<Package, Indexes> Resolver::find_exact(const std::string& name, const std::string& version,
                                                 const std::string& variant,
                                                 const std::vector<Indexes>& places,
                                                 const Interpreter& python) {
  for (const Indexes& indexes : places) {
    try {
      Package wheel = find_variant(name, version, variant, indexes, python);
      checker_.add_witness(name, indexes);
      return {std::move(wheel), indexes};
    } catch (const NotPublished&) {
      if (&indexes == &places.back()) throw;
    }
  }
  throw std::logic_error("no place to look");
}

Package Resolver::find_variant(const std::string& name, const std::string& version,
                               const std::string& variant, const Indexes& indexes,
                               const Interpreter& python) {
  if (variant.empty()) return find(fmt::format("{}=={}", name, version), indexes, python);
  const std::string local = replace_all(normal_name(variant), "-", ".");
  const auto ask = [&] {
    try {
      return Pin{{find(fmt::format("{}=={}+{}", name, version, local), indexes, python)}};
    } catch (const NotPublished&) {
      const std::exception_ptr missing = std::current_exception();
      // Some builds stand on a variant's index with no local version, or with one such as "pt26cu124".
      try {
        const Package plain = find(fmt::format("{}=={}", name, version), indexes, python);
        const std::string own = local_version(plain.version);
        const bool for_another = matches_any({"*cpu*", "*cu[0-9]*", "*rocm*", "*xpu*"}, own) &&
                                 !matches_any({"*" + local, "*" + local + "[!0-9]*"}, own);
        if (own.empty() || (name != "torch" && !for_another)) return Pin{{plain}};
      } catch (const NotPublished&) {
        std::rethrow_exception(missing);
      }
      throw;
    }
  };
  const std::string wanted = fmt::format("{} {} {}", name, version, variant);
  return pins_.get(question(Kind::variant, {wanted}, indexes, "Python " + python.wanted), std::nullopt, ask)
      .packages.at(0);
}

Packages Resolver::closure(const Package& first, const Strings& requirements, const Indexes& indexes,
                           const Interpreter& python) {
  Strings all{first.name + (first.url.is_local() ? " @ " + first.url.text() : "==" + first.version)};
  append(all, requirements);
  const auto ask = [&] { return Pin{compile(all, indexes, python, {})}; };
  const std::string subject = fmt::format("Python {}", python.wanted);
  Packages packages =
      pins_.get(question(Kind::closure, all, indexes, subject), memory(indexes, python.identity), ask)
          .packages;
  for (Package& package : packages) {
    if (package.name == first.name) package = first;
  }
  return packages;
}

Strings Resolver::try_install(const Strings& requirements, const Indexes& indexes,
                              const BaseEnvironment& base, const Strings& left_out) const {
  Strings constraints{"torch==" + base.torch_version};
  for (const std::string& requirement : base.pinned)
    constraints.push_back(Requirement::lenient(requirement).constraint);
  const ScratchFolder folder;
  Strings words{"pip",
                "install",
                "--dry-run",
                "--no-build",
                "--python",
                base.python,
                "--requirements",
                write_requirements(folder, "in.txt", requirements),
                "--constraints",
                write_requirements(folder, "constraints.txt", constraints)};
  if (!left_out.empty()) append(words, {"--excludes", write_requirements(folder, "excludes.txt", left_out)});
  const auto ask = [&](const Indexes& searched) {
    Strings output = lines(run_uv(tools_, searched.command(tools_, words)).tail);
    std::erase_if(output, [](const std::string& line) { return !line.starts_with(" + "); });
    return join(output, "\n");
  };
  Strings added;
  for (const std::string& line :
       lines(checker_.answer({requirements, to_search(indexes), base.python}, ask))) {
    added.push_back(as_written(line.substr(3), requirements));
    if (required_name(added.back()) == "torch") throw NotPublished("the requirements would replace torch");
  }
  return added;
}

const Pin& Resolver::additions(const Strings& requirements, const Indexes& indexes,
                               const BaseEnvironment& base) {
  static const Pin nothing;
  if (requirements.empty()) return nothing;
  // PyTorch's index also has old copies of build tools. Its own packages still win there, by their local
  // versions.
  Indexes searched = indexes;
  searched.newest_wins = indexes.public_only;
  Interpreter python{.facts = base.facts};
  python.facts.executable = base.python;
  const auto ask = [&] {
    Strings pinned_names{"torch"};
    for (const std::string& text : base.pinned) {
      const Requirement pinned = Requirement::lenient(text);
      const bool is_pin = !pinned.specifier.text().empty() || !pinned.url.empty();
      if (is_pin && pinned.marker.holds(machine_.with_python("")) != false)
        pinned_names.push_back(pinned.name);
    }
    // First versions that agree with this torch; failing that, what they say of torch is passed over; and
    // last, what they say of anything that is pinned.
    const std::vector<Strings> attempts{{}, {"torch"}, pinned_names};
    for (std::size_t attempt = 0;; ++attempt) {
      try {
        const Strings added = try_install(requirements, searched, base, attempts[attempt]);
        Pin pin{added.empty() ? Packages() : compile(added, searched, python, {"--no-deps"})};
        std::ranges::copy_if(requirements, std::back_inserter(pin.overruled),
                             [&](const std::string& requirement) {
                               return contains(attempts[attempt], required_name(requirement));
                             });
        return pin;
      } catch (const NotPublished&) {
        if (attempt + 1 == attempts.size()) throw;
      }
    }
  };
  const Key subject = Key(base.key).add("pinned", base.pinned);
  return pins_.get(question(Kind::additions, requirements, indexes, base.name),
                   memory(indexes, subject.hash()), ask);
}

const Packages& Resolver::conda(const Strings& specs, const Strings& channels, bool with_dependencies) {
  const auto ask = [&] { return Pin{solve_conda(tools_, specs, channels, with_dependencies)}; };
  const std::string subject = with_dependencies ? "an environment" : "itself";
  const auto recent = channels.empty() ? std::optional(conda_settings_key(tools_)) : std::nullopt;
  return pins_.get(question(Kind::conda, specs, {channels}, subject), recent, ask).packages;
}

}  // namespace matrix
