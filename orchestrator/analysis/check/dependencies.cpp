#include "analysis/check/dependencies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "abi/library_names.hpp"

namespace matrix {
namespace {

std::set<std::string> outside_needs(const PackageFacts& package, const Machine& machine) {
  std::set<std::string> names;
  for (const auto& [path, file] : package.files)
    names.insert(file.library.object.needed.begin(), file.library.object.needed.end());
  for (const auto& [path, file] : package.files) {
    names.erase(file_name(path));
    names.erase(file.library.object.soname);
  }
  std::erase_if(names, [&](const std::string& name) {
    const auto has = [&](const fs::path& folder) {
      std::error_code ignored;
      return fs::exists(folder / name, ignored);
    };
    return is_expected_library(name) || is_system_library(name) || is_driver_library(name) ||
           ((!machine.stated.is_given() || is_on_every_system(name)) &&
            std::ranges::any_of(machine.library_folders, has));
  });
  return names;
}

/// The row's own index comes first, and need not have what the row depends on.
Package find_wheel(Resolver& resolver, const std::string& requirement, const Indexes& indexes,
                   const Interpreter& python) {
  try {
    return resolver.find(requirement, indexes, python);
  } catch (const NotPublished&) {
    if (indexes.urls.empty()) throw;
    return resolver.find(requirement, {}, python);
  }
}

}  // namespace

const Interpreter& interpreter_for(const CheckServices& services, const std::string& python) {
  return services.pythons.get(Version::parse(python) ? python : services.pythons.default_version());
}

NoVerdict unsearched(const std::string& name, const NoVerdict& trouble) {
  return {trouble.state, fmt::format("{} could not be searched for libraries: {}", name, trouble.reason)};
}

Dependencies dependencies_with_libraries(const CheckServices& services, const PackageFacts& package,
                                         const Indexes& indexes, const std::string& python,
                                         const Strings& provided) {
  const WheelReader& reader = services.analyzer.wheels();
  std::set<std::string> wanted = outside_needs(package, services.machine());
  Dependencies found;
  std::vector<Requirement> queue = package.metadata.requirements;
  std::set<std::string> seen{"torch", normal_name(package.metadata.name)};
  seen.insert(provided.begin(), provided.end());
  for (std::size_t next = 0; next < queue.size() && !wanted.empty(); ++next) {
    const Requirement one = queue[next];
    try {
      const Interpreter& interpreter = interpreter_for(services, python);
      if (one.marker.holds(services.machine().with_python(interpreter.wanted)) == false ||
          !seen.insert(one.name).second)
        continue;
      Package wheel = find_wheel(services.resolver, one.text, indexes, interpreter);
      if (wheel.url.file().ends_with("-any.whl")) continue;
      wheel.url = services.resolver.authorize(wheel.url, indexes);
      std::size_t met = 0;
      for (const std::string& name : reader.library_names(wheel)) met += wanted.erase(name);
      if (met == 0) continue;
      const PackageFacts& dependency = found.packages.emplace_back(reader.extension(wheel));
      wanted.merge(outside_needs(dependency, services.machine()));
      queue.insert(queue.end(), dependency.metadata.requirements.begin(),
                   dependency.metadata.requirements.end());
    } catch (const NotPublished& trouble) {
      services.listener(
          Event::note(fmt::format("note: {} was not searched for libraries: {}", one.name, trouble.what())));
    } catch (...) {
      found.trouble = unsearched(one.name, current_obstacle());
    }
  }
  if (wanted.empty()) found.trouble.reset();
  return found;
}

std::set<std::string> list_required_libraries(const CheckServices& services, const Metadata& package,
                                              const std::string& python) {
  const Interpreter& interpreter = interpreter_for(services, python);
  std::set<std::string> names;
  for (const Requirement& one : package.requirements) {
    if (one.marker.holds(services.machine().with_python(interpreter.wanted)) == false) continue;
    Package wheel = services.resolver.find(one.text, {}, interpreter);
    if (wheel.url.file().ends_with("-any.whl")) continue;
    wheel.url = services.resolver.authorize(wheel.url, {});
    for (const std::string& name : services.analyzer.wheels().library_names(wheel)) names.insert(lower(name));
  }
  return names;
}

}  // namespace matrix
