#include "commands/torchdb/torchdb.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "analysis/check/arguments.hpp"
#include "packages/wheel_name.hpp"
#include "services/install/column.hpp"
#include "services/install/wheels.hpp"
#include "services/scan/torch_recorder.hpp"
#include "session/services.hpp"
#include "torchdb/database.hpp"
#include "torchdb/details.hpp"

namespace matrix {
namespace {

TorchDb open_database(const TorchDbOptions& options) {
  return TorchDb(options.into.empty() ? TorchDb::user_folder() : fs::path(options.into),
                 options.into.empty());
}

/// The wheel of each Python that has one. A range stands for its newest version.
Packages find_wheels(const CheckServices& services, const std::string& text, const Strings& pythons,
                     const std::string& cpu) {
  const std::string version = Requirement::lenient(text).specifier.pinned();
  const Indexes indexes =
      services.resolver.places_for({}, variant_of(version), contains(version, ".dev")).back();
  Packages wheels;
  for (const std::string& python : pythons.empty() ? Strings{services.pythons.default_version()} : pythons) {
    try {
      Package wheel = services.resolver.find_for(text, indexes, cpu, services.pythons.get(python));
      wheel.url = services.resolver.authorize(wheel.url, indexes);
      if (wheels.empty() || wheels.back().url.text() != wheel.url.text()) wheels.push_back(std::move(wheel));
    } catch (const NotPublished&) {
      services.listener(
          Event::note(fmt::format("note: {} has no wheel for Python {} on {}", text, python, cpu)));
    }
  }
  if (wheels.empty()) return wheels;
  const std::string newest = std::ranges::max(wheels, version_less, &Package::version).version;
  std::erase_if(wheels, [&](const Package& wheel) { return wheel.version != newest; });
  return wheels;
}

class Adder {
 public:
  Adder(const CheckServices& services, const TorchDbOptions& options)
      : services_(services),
        options_(options),
        recorder_(services.tools, services.listener, !options.into.empty(),
                  [this](const Package& wheel, const fs::path& folder) { return install(wheel, folder); }) {}

  void add(const std::string& argument) {
    const bool local = is_path(argument);
    if (local && !fs::exists(argument)) throw BadInput("there is no " + argument);
    try {
      if (local && !argument.ends_with(".whl"))
        return store(recorder_.of_folder(fs::canonical(argument), open_database(options_)));
      if (local || is_url(argument)) return add_wheels({wheel_at(services_, argument)});
      bool found = false;
      for (const std::string& cpu :
           options_.cpus.empty() ? Strings{services_.machine().cpu} : options_.cpus) {
        const Packages wheels = find_wheels(services_, torch_requirement(argument), options_.pythons, cpu);
        found = found || !wheels.empty();
        add_wheels(wheels);
      }
      if (!found) throw NotPublished(fmt::format("the index has no wheel of {} for these Pythons", argument));
    } catch (const BadBinary& error) {
      if (local) throw BadInput(error.what());
      throw;
    }
  }

  TorchListing added;

 private:
  bool is_known(const std::string& sha256) const { return open_database(options_).has_wheel(sha256); }

  fs::path install(const Package& wheel, const fs::path& folder) const {
    const std::optional<WheelName> name = WheelName::parse(wheel.url.file());
    const std::string wanted = name ? name->tag.only_python() : "";
    const Interpreter& python =
        services_.pythons.get(wanted.empty() ? services_.pythons.default_version() : wanted);
    if (name && !name->tag.fits_machine(services_.machine().with_python(python.wanted)))
      throw std::invalid_argument("the wheel is for another machine");
    if (python.substitute) throw std::invalid_argument("there is no Python " + python.wanted);
    const Toolbox& tools = services_.tools;
    const std::string version = name ? name->version : wheel.version;
    const Indexes indexes{
        services_.resolver.places_for({}, variant_of(version), contains(version, ".dev")).back().urls};
    try {
      const Packages wheels = services_.resolver.closure({"torch", version, wheel.url}, {}, indexes, python);
      const fs::path log = folder.string() + ".log";
      create_venv(tools, python.facts.executable, folder, log);
      Wheels(tools, services_.resolver).install(folder / "bin/python", wheels, indexes, Sharing::link, log);
    } catch (const NotPublished& error) {
      throw std::invalid_argument(error.what());
    }
    return folder / "bin/python";
  }

  void add_wheels(Packages wheels) {
    const WheelReader& reader = services_.analyzer.wheels();
    std::erase_if(wheels, [&](const Package& wheel) {
      const bool known = is_known(reader.identity_of(wheel));
      if (known) services_.listener(Event::note(wheel.url.file() + " is known already"));
      return known;
    });
    if (!wheels.empty()) store(recorder_.of_wheels(wheels, open_database(options_)));
  }

  void store(const TorchRecord& record) {
    if (is_known(record.summary.wheels.front().sha256))
      return services_.listener(
          Event::note(fmt::format("this torch {} is known already", record.summary.version)));
    const bool chained = !options_.into.empty();
    added.records.emplace_back(record.summary).source = open_database(options_).add(record, chained);
  }

  const CheckServices& services_;
  const TorchDbOptions& options_;
  TorchRecorder recorder_;
};

TorchListing list(const TorchDbOptions& options) {
  const TorchDb database = open_database(options);
  TorchListing listing;
  for (const TorchSummary* summary : database.summaries()) {
    if (!options.torches.empty() && !matches_any(options.torches, summary->version)) continue;
    if (!options.cpus.empty() && !contains(options.cpus, summary->cpu)) continue;
    // A listing also shows that the record is whole.
    const TorchRecord record = database.record(*summary);
    listing.records.push_back(*summary);
    if (options.action == "show") listing.details.push_back(details_of(record, database.names_for(*summary)));
  }
  if (listing.records.empty() && !options.torches.empty())
    throw BadInput(fmt::format("there is no record of torch {}; `matrix torchdb` lists them",
                               join(options.torches, " or ")));
  return listing;
}

}  // namespace

Unmasked<TorchListing> run_torchdb(const TorchDbOptions& options, const Listener& listener) {
  if (options.torches.empty() && (options.action == "add" || options.action == "show"))
    throw BadInput(fmt::format("name the torch to {0}, as in `matrix torchdb {0} 2.7.1`", options.action));
  for (const std::string& python : options.pythons) {
    if (!matches("3.[0-9]*", python) || !Version::parse(python))
      throw BadInput(fmt::format("--python takes versions such as 3.12, not '{}'", python));
  }
  if (options.action != "add") return {list(options)};
  MatrixOptions places;
  places.cache = options.cache;
  places.missing_python = MissingPython::substitute;
  Services owner(places, {}, listener);
  const CheckServices services = owner.for_checks();
  Adder adder(services, options);
  for (const std::string& argument : options.torches) adder.add(argument);
  return {std::move(adder.added), owner.secrets()};
}

}  // namespace matrix
