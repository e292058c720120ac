#include "torchdb/chain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "abi/library_names.hpp"
#include "system/binary/frames.hpp"

namespace matrix {
namespace {

constexpr std::string_view magic = "matrix torch record\n";
/// Users keep such files, so a new format comes with a reader for this one. It rests on `symbol_key` and on
/// the keys of `read_elf` too.
constexpr std::uint64_t format = 1;

/// The places of the sets that every record has. Its libraries' follow.
enum : std::size_t { all_exports, layouts, landmarks, fixed_sets };

template <class Work>
auto reading(const std::string& name, const Work& work) {
  try {
    return work();
  } catch (const BadBinary&) {
    throw BadInput(fmt::format(
        "the torch record {} is damaged; remove it, and make it again with `matrix torchdb add`", name));
  }
}

template <class Summary>
auto texts_of(Summary& it) {
  return std::array{&it.version, &it.cpu, &it.commit, &it.released, &it.cuda, &it.string_abi, &it.pybind11};
}

EntryRanges difference(const EntryRanges& left, const EntryRanges& right) {
  EntryRanges edges;
  std::ranges::set_symmetric_difference(left, right, std::back_inserter(edges));
  return edges;
}

void pack_library(const Library& library, Packer& packer) {
  const SharedObject& object = library.object;
  packer.number(library.unread ? 1 : 0);
  packer.number(static_cast<std::uint64_t>(library.traits.abi));
  packer.number(object.executable_stack ? 1 : 0);
  for (const std::string* text : {&object.machine, &object.soname, &object.pybind11}) packer.text(*text);
  for (const Strings* list : {&object.needed, &object.rpath, &object.runpath, &object.versions})
    packer.list(*list);
  for (const VersionNeed& need : object.version_needs) packer.list({need.library, need.version});
}

Library unpack_library(Unpacker unpacker, SymbolSet exports) {
  const bool unread = unpacker.number() != 0;
  const auto abi = static_cast<CxxAbi>(unpacker.index(static_cast<std::size_t>(CxxAbi::libcxx) + 1));
  SharedObject object{.executable_stack = unpacker.number() != 0, .exports = std::move(exports)};
  for (std::string* text : {&object.machine, &object.soname, &object.pybind11}) *text = unpacker.text();
  for (Strings* list : {&object.needed, &object.rpath, &object.runpath, &object.versions})
    *list = unpacker.list();
  while (!unpacker.rest.empty()) {
    const Strings need = unpacker.list();
    if (need.size() != 2) damaged_record();
    object.version_needs.push_back({need[0], need[1]});
  }
  Library library(std::move(object), abi);
  library.unread = unread;
  return library;
}

/// The keys of all that torch's own libraries export. Their names come with those libraries' sets.
SymbolSet union_of(const TorchRecord& record) {
  std::vector<std::uint64_t> keys;
  for (const PackageFacts& wheel : record.wheels) {
    for (const auto& [path, file] : wheel.files) {
      if (is_torch_library(file_name(path)))
        std::ranges::copy(file.library.object.exports.keys(), std::back_inserter(keys));
    }
  }
  return {std::vector<std::string_view>(), std::move(keys)};
}

std::string pack_header(const TorchSummary& summary, std::uint64_t follows) {
  Packer header;
  header.number(follows);
  for (const std::string* text : texts_of(summary)) header.text(*text);
  header.list(summary.device_code);
  header.list(summary.requirements);
  for (const KnownWheel& wheel : summary.wheels) {
    header.text(wheel.file);
    header.text(wheel.sha256);
  }
  return header.bytes;
}

}  // namespace

RecordChain::File RecordChain::open(const std::string& name, std::string_view bytes) {
  if (!bytes.starts_with(magic)) throw BadInput(name + " is no torch record; move it out of that folder");
  return reading(name, [&] {
    Unpacker parts{bytes.substr(magic.size())};
    if (parts.number() != format)
      throw BadInput(fmt::format("the torch record {} is damaged, or from a newer matrix", name));
    const std::string unpacked = decompress(parts.text());
    Unpacker header{unpacked};
    File file{.name = name, .bytes = bytes, .follows = header.number(), .frame = parts.text()};
    file.bytes.remove_suffix(parts.rest.size());
    if (!parts.rest.empty()) file.names = parts.text();
    if (!parts.rest.empty()) file.summary.compiler = decompress(parts.text());
    for (std::string* text : texts_of(file.summary)) *text = header.text();
    file.summary.device_code = header.list();
    file.summary.requirements = header.list();
    while (!header.rest.empty())
      file.summary.wheels.push_back({std::string(header.text()), std::string(header.text())});
    return file;
  });
}

bool RecordChain::is_first(const std::string& name, std::string_view bytes) {
  return open(name, bytes).follows == 0;
}

void RecordChain::append(const std::string& name, std::string_view bytes, bool shipped) {
  files_.emplace_back(open(name, bytes)).summary.source = shipped ? "" : name;
}

void RecordChain::unpack_bodies() const {
  std::call_once(unpacked_, [&] {
    try {
      std::uint64_t before = 0;
      for (File& file : files_) {
        if (file.follows != before)
          throw BadInput(fmt::format("the torch record {} builds on one that is gone or changed", file.name));
        reading(file.name, [&] { unpack_body(file); });
        before = symbol_key(file.bytes);
      }
    } catch (const BadInput&) {
      fault_ = std::current_exception();
    }
  });
  if (fault_) std::rethrow_exception(fault_);
}

void RecordChain::unpack_body(File& file) const {
  file.body = decompress(file.frame);
  Unpacker body{file.body};
  pool_.add(body);
  for (std::uint64_t left = body.number(); left > 0; --left) {
    std::shared_ptr<const EntryRanges>& latest = latest_[std::string(body.text())];
    EntryRanges changes;
    std::size_t next = 0;
    for (Unpacker steps{body.text()}; !steps.rest.empty(); ++next) {
      next += steps.index(pool_.size() + 1 - next);
      changes.push_back(static_cast<std::uint32_t>(next));
    }
    if (!latest || !changes.empty())
      latest = std::make_shared<const EntryRanges>(latest ? difference(*latest, changes) : changes);
    file.sets.push_back(pool_.set_of(latest));
  }
  if (file.sets.size() < fixed_sets) damaged_record();
  file.release = {&file.summary, file.sets[all_exports], file.sets[layouts], file.sets[landmarks]};
  file.libraries = body.rest;
}

const TorchRelease& RecordChain::release(std::size_t place) const {
  unpack_bodies();
  return files_[place].release;
}

const NameChanges& RecordChain::names() const {
  std::call_once(names_unpacked_, [&] {
    try {
      for (std::size_t place = 0; place < files_.size(); ++place) {
        const File& file = files_[place];
        if (has_names(place)) reading(file.name, [&] { names_.add(place, decompress(file.names)); });
      }
    } catch (const BadInput&) {
      names_fault_ = std::current_exception();
    }
  });
  if (names_fault_) std::rethrow_exception(names_fault_);
  return names_;
}

TorchRecord RecordChain::record(std::size_t place) const {
  unpack_bodies();
  const File& file = files_[place];
  const TorchSummary& summary = file.summary;
  TorchRecord record{
      .summary = summary, .layouts = file.release.layouts, .landmarks = file.release.landmarks};
  Unpacker body{file.libraries};
  reading(file.name, [&] {
    for (const KnownWheel& wheel : summary.wheels) {
      PackageFacts& facts = record.wheels.emplace_back(PackageFacts{.metadata = {"torch", summary.version},
                                                                    .cuda = summary.cuda,
                                                                    .commit = summary.commit,
                                                                    .identity = wheel.sha256});
      for (std::uint64_t left = body.number(); left > 0; --left) {
        Library& library = facts.files[std::string(body.text())].library;
        const SymbolSet& exports = file.sets[body.index(file.sets.size())];
        library = unpack_library({body.text()}, exports);
      }
    }
  });
  return record;
}

std::string RecordChain::pack_next(const TorchRecord& record) && {
  unpack_bodies();
  const SymbolSet everything = union_of(record);
  std::vector<const SymbolSet*> sets{&everything, &record.layouts, &record.landmarks};
  Strings labels{"exports", "layouts", "landmarks"};
  Packer libraries;
  for (const PackageFacts& wheel : record.wheels) {
    libraries.number(wheel.files.size());
    for (const auto& [path, file] : wheel.files) {
      libraries.text(path);
      libraries.number(sets.size());
      sets.push_back(&file.library.object.exports);
      labels.push_back(file_name(path));
      Packer facts;
      pack_library(file.library, facts);
      libraries.text(facts.bytes);
    }
  }

  Packer additions;
  pool_.pack_additions(sets, additions);
  Unpacker added{additions.bytes};
  pool_.add(added);
  Packer body = additions;
  body.number(sets.size());
  for (std::size_t place = 0; place < sets.size(); ++place) {
    const std::string label = record.summary.cpu + ' ' + labels[place];
    const auto runs = std::make_shared<const EntryRanges>(pool_.ranges_of(*sets[place]));
    const std::shared_ptr<const EntryRanges> before = std::exchange(latest_[label], runs);
    Packer steps;
    std::uint32_t next = 0;
    for (const std::uint32_t edge : before ? difference(*before, *runs) : *runs)
      steps.number(edge - std::exchange(next, edge + 1));
    body.text(label);
    body.text(steps.bytes);
  }

  Packer whole{std::string(magic)};
  whole.number(format);
  whole.text(compress(pack_header(record.summary, files_.empty() ? 0 : symbol_key(files_.back().bytes))));
  whole.text(compress(body.bytes + libraries.bytes));
  const std::string& compiler = record.summary.compiler;
  if (!record.python.empty() || !compiler.empty())
    whole.text(record.python.empty() ? "" : compress(names().pack_next(record.python)));
  if (!compiler.empty()) whole.text(compress(compiler));
  return whole.bytes;
}

}  // namespace matrix
