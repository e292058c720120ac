#include "torchdb/details.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "abi/layouts.hpp"
#include "abi/shims.hpp"

namespace matrix {
namespace {

KnownLibrary describe(const std::string& path, const Library& library) {
  const SharedObject& object = library.object;
  const Strings names = object.exports.names();
  std::vector<std::uint64_t> keys = object.exports.keys();
  std::ranges::sort(keys);
  SharedObject rest = object;
  rest.exports = {};
  Packer all;
  pack(rest, all);
  all.list(names);
  for (const std::uint64_t key : keys) all.number(key);
  return {.path = path,
          .needs = object.needed,
          .read = !library.unread,
          .exports = names.size(),
          .digest = fmt::format("{:016x}", symbol_key(all.bytes))};
}

}  // namespace

TorchDetails details_of(const TorchRecord& record, const std::optional<RecordedNames>& names) {
  TorchDetails details{.summary = record.summary, .landmarks = record.landmarks.names()};
  std::set<std::string> shims;
  for (std::size_t place = 0; place < record.wheels.size(); ++place) {
    for (const auto& [path, file] : record.wheels[place].files) {
      const KnownLibrary library = describe(path, file.library);
      auto same = std::ranges::find_if(details.libraries, [&](const KnownLibrary& one) {
        return one.path == library.path && one.digest == library.digest;
      });
      if (same == details.libraries.end()) same = details.libraries.insert(same, library);
      same->wheels.push_back(record.summary.wheels[place].file);
      for (const std::string_view prefix : shim_prefixes) {
        for (std::string& name : file.library.object.exports.names(prefix)) shims.insert(std::move(name));
      }
    }
  }
  std::ranges::stable_sort(details.libraries, {}, &KnownLibrary::path);
  details.shims.assign(shims.begin(), shims.end());
  for (const std::string& entry : record.layouts.names()) {
    if (!contains(entry, "\t")) details.layouts[entry] = layout_of(record.layouts, entry);
  }
  for (const std::string& module : names ? names->names->modules() : Strings()) {
    const imports::ModuleNames* found = names ? names->find(module) : nullptr;
    details.python_modules += found == nullptr ? 0 : 1;
    details.python_names += found == nullptr ? 0 : found->names.size();
  }
  return details;
}

}  // namespace matrix
