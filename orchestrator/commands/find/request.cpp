#include "commands/find/request.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace matrix {
namespace {

/// One requirement that asks for all that both do.
Requirement merged(const Requirement& first, const Requirement& second) {
  Strings extras = first.extras;
  for (const std::string& extra : second.extras) append_once(extras, extra);
  Strings clauses = split(first.specifier.text(), ',');
  append(clauses, split(second.specifier.text(), ','));
  const std::string& url = first.url.empty() ? second.url : first.url;
  return Requirement::lenient(fmt::format("{}{}{}", first.name,
                                          extras.empty() ? "" : "[" + join(extras, ",") + "]",
                                          url.empty() ? join(clauses, ",") : " @ " + url));
}

}  // namespace

FindInputs read_inputs(const FindOptions& options, const Listener& listener) {
  for (const std::string& text : options.requirements) {
    if (matches_any({"*.txt", "*.in", "*.toml", "*.lock"}, text) && fs::is_regular_file(text))
      throw BadInput(fmt::format(
          "to take the requirements of a file, put -r before it, or to change its set, --from: -r {}", text));
  }
  if (options.requirements.empty() && options.files.empty() && options.from.empty())
    throw BadInput(
        "name the packages that you want, or with -r a file of them, or with --from the set to mend");
  FindInputs inputs{.machine = read_machine(options.machine_words)};
  inputs.named.take(own_pip_settings());
  for (const std::string& text : options.requirements) inputs.named.add(text, "the command line");
  for (const auto& [given, places] : {std::pair(&options.indexes, &inputs.named.indexes.urls),
                                      std::pair(&options.find_links, &inputs.named.indexes.find_links)}) {
    for (const std::string& place : *given) {
      if (!contains(place, "://") && !fs::exists(place)) throw BadInput("there is no " + place);
      append_once(*places, contains(place, "://") ? place : fs::absolute(place).string());
    }
  }
  inputs.addresses = inputs.named.addresses();
  const auto read = [&](const Strings& paths) -> std::optional<SetFiles> {
    if (paths.empty()) return std::nullopt;
    SetFiles files = read_set_files({.python = options.python, .set_files = paths}, inputs.machine,
                                    options.cache, listener);
    inputs.machine = files.machine;
    append(inputs.addresses, files.addresses);
    add_places(inputs.named.indexes, files.requirements.indexes);
    return files;
  };
  inputs.start = read(options.from.empty() ? Strings() : Strings{options.from});
  inputs.files = read(options.files);
  return inputs;
}

void add_places(const Indexes& more, Indexes& indexes) {
  for (const std::string& url : more.urls) append_once(indexes.urls, url);
  for (const std::string& url : more.find_links) append_once(indexes.find_links, url);
  if (indexes.default_url.empty()) indexes.default_url = more.default_url;
  indexes.no_index = indexes.no_index || more.no_index;
}

RequirementsFile requested_by(const FindInputs& inputs, const CheckServices& services,
                              const FindOptions& options, const std::string& python) {
  const RequirementsFile& named = inputs.named;
  RequirementsFile file = named;
  if (inputs.files) {
    file = requirements_of(
        services, *inputs.files,
        {.python = python, .set_files = options.files, .extras = inputs.start ? Strings() : options.extras});
    file.lines.insert(file.lines.begin(), named.lines.begin(), named.lines.end());
    append(file.unjudged, named.unjudged);
    for (const std::string& constraint : named.constraints) append_once(file.constraints, constraint);
    add_places(named.indexes, file.indexes);
  }
  if (file.lines.empty() && !inputs.start)
    throw BadInput(services.tools.runner.secrets().mask(
        trim("no package is named that an index could have\n" + join(file.unjudged, "\n"))));
  return file;
}

Request request_of(const RequirementsFile& file, const Platform& platform) {
  Request request{.constraints = file.constraints,
                  .indexes = file.indexes,
                  .no_binary = file.no_binary,
                  .prefers_wheels = file.prefers_wheels,
                  .overrides = file.overrides,
                  .provided = file.provided};
  request.indexes.prereleases = file.prereleases;
  std::map<std::string, std::size_t> places;
  for (const RequirementsFile::Line& line : file.lines) {
    const Requirement& one = line.requirement;
    if (one.marker.holds(platform) == false) continue;
    const auto [place, is_new] = places.emplace(one.name, request.packages.size());
    if (is_new) {
      request.packages.push_back(one);
    } else {
      request.packages[place->second] = merged(request.packages[place->second], one);
    }
  }
  return request;
}

}  // namespace matrix
