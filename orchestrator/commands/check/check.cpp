#include "commands/check/check.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>

#include "commands/check/dependencies.hpp"
#include "commands/check/pairing.hpp"
#include "diagnose/diagnose.hpp"
#include "diagnose/judge.hpp"
#include "engine/workers.hpp"
#include "history/expectations.hpp"
#include "packages/wheel_name.hpp"
#include "services/host/capacity.hpp"
#include "services/scan/files.hpp"
#include "services/scan/known_torches.hpp"
#include "services/scan/wheel_reader.hpp"
#include "spec/matrix_file.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

using Pair = Pairing::Pair;

// Each wheel that is being read holds one library on disk and its tables in memory.
constexpr int wheels_at_once = 3;

/// Does the work, and turns what stands in its way into an obstacle.
std::optional<NoVerdict> attempt(const Side& side, const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const InfrastructureError& trouble) {
    return NoVerdict{trouble.state(), trouble.what()};
  } catch (const BadBinary& error) {
    if (!side.wheel || side.wheel->url.is_local()) throw BadInput(error.what());
    return NoVerdict{State::error, error.what()};
  } catch (const std::system_error& error) {
    return NoVerdict{State::error, error.what()};
  }
}

/// Of ranges such as "2.1.0 to 2.2.2", the one that starts last and, of those, ends first.
std::string narrowest(const Strings& ranges) {
  const auto start = [](const std::string& range) { return range.substr(0, range.find_first_of(" ,")); };
  const auto end = [](const std::string& range) { return range.substr(range.rfind(' ') + 1); };
  return std::ranges::min(ranges, [&](const std::string& left, const std::string& right) {
    return start(left) == start(right) ? version_less(end(left), end(right))
                                       : version_less(start(right), start(left));
  });
}

/// Adds what these binaries ask of any torch and any host to what is known of their extension.
void note_needs(const Linkage& linkage, StringMap& needs) {
  static const std::map<CxxAbi, std::string> abi_names{
      {CxxAbi::old_string, "libstdc++, _GLIBCXX_USE_CXX11_ABI=0"},
      {CxxAbi::new_string, "libstdc++, _GLIBCXX_USE_CXX11_ABI=1"},
      {CxxAbi::libcxx, "libc++"}};
  Strings origins;
  for (const BinaryLinkage& binary : linkage.binaries) {
    const Traits& traits = binary.traits;
    keep_newest(needs["glibc"], traits.glibc);
    keep_newest(needs["glibcxx"], traits.glibcxx);
    keep_newest(needs["cuda"], traits.cuda);
    keep_newest(needs["pybind11"], traits.pybind11);
    if (!binary.uses_torch) continue;
    if (!binary.built_for.empty() && binary.stable_abi) {
      keep_newest(needs["oldest-torch"], binary.built_for.substr(0, binary.built_for.find_first_of(" ,")));
    } else if (!binary.built_for.empty()) {
      origins.push_back(binary.built_for);
    }
    if (traits.abi != CxxAbi::unknown) needs.emplace("c++", abi_names.at(traits.abi));
    needs["stable-abi"] = binary.stable_abi && needs["stable-abi"] != "no" ? "yes" : "no";
  }
  if (!origins.empty()) {
    // The binaries of a wheel are built together, and the largest tells the most.
    Strings all = split(replace_all(needs["built-for"], "; ", ";"), ';');
    append_once(all, narrowest(origins));
    needs["built-for"] = join(all, "; ");
  }
  std::erase_if(needs, [](const auto& need) { return need.second.empty(); });
}

class Checker {
 public:
  Checker(Session& session, Pairing& pairing)
      : session_(session),
        machine_(session.machine),
        reader_(session.tools.cache, session.tools.network, session.listener),
        records_(session.tools.cache),
        pairing_(pairing),
        extensions_(pairing.extensions.size()),
        dependencies_(pairing.extensions.size()),
        torches_(pairing.torches.size()),
        sets_(pairing.torches.size()),
        results_(pairing.pairs.size()) {}

  void run(int cores) {
    std::vector<std::vector<std::size_t>> columns(torches_.size());
    for (std::size_t i = 0; i < results_.size(); ++i) columns[pairing_.pairs[i].torch].push_back(i);
    for_each_index(torches_.size() + extensions_.size(), wheels_at_once, [this](std::size_t i) {
      const bool is_torch = i < torches_.size();
      Side& side = is_torch ? pairing_.torches[i] : pairing_.extensions[i -= torches_.size()];
      if (!side.obstacle && !side.name.empty())
        side.obstacle = attempt(side, [&] { is_torch ? open_torch(side, i) : open_extension(side, i); });
    });
    for_each_index(columns.size(), std::min(cores, wheels_at_once),
                   [&](std::size_t i) { link_column(columns[i], i); });

    // Only now are all records there that can say which builds would fit.
    for_each_index(columns.size(), cores, [&](std::size_t column) {
      for (const std::size_t i : columns[column]) {
        results_[i] = {among_known_torches(std::move(results_[i]), records_)};
        record(judge(results_[i].evidence), pairing_.run.cells[pairing_.pairs[i].cell]);
      }
    });

    std::map<std::string, StringMap> needs;
    for (std::size_t i = 0; i < results_.size(); ++i) {
      const Evidence& evidence = results_[i].evidence;
      if (evidence.torch.failure.empty())
        note_needs(evidence.linkage, needs[pairing_.extensions[pairing_.pairs[i].extension].name]);
    }
    for (RowInfo& row : pairing_.run.info.rows) row.needs = needs[row.name];
  }

 private:
  void open_extension(const Side& side, std::size_t index) {
    PackageFacts& facts = extensions_[index] =
        side.wheel ? reader_.extension(*side.wheel) : scan_extension(side.path);
    if (side.row != nullptr) {
      facts.optional = side.row->recipe->optional;
      for (const Strings* list : {&side.row->recipe->requirements, &side.row->settings.requirements}) {
        for (const std::string& text : *list) {
          if (required_name(text) != "torch")
            facts.metadata.requirements.push_back(Requirement::lenient(text));
        }
      }
    }
    const auto pair = std::ranges::find(pairing_.pairs, index, &Pair::extension);
    dependencies_[index] = dependencies_with_libraries(session_, reader_, facts, side.indexes,
                                                       pairing_.run.cells[pair->cell].python);
  }

  void open_torch(const Side& side, std::size_t index) {
    PackageSet& set = sets_[index];
    set = side.wheel ? WheelReader::set_of(torches_[index] = reader_.torch(*side.wheel))
                     : scan_torch(side.path);
    if (const auto name = side.wheel ? WheelName::parse(side.wheel->url.file()) : std::nullopt)
      set.python.version = name->tag.only_python();
  }

  /// The pair as one environment, with the library path that its probes would have.
  PackageSet set_of(const Pair& pair) const {
    const Side& torch = pairing_.torches[pair.torch];
    const Row* row = pairing_.extensions[pair.extension].row;
    const std::string& python = pairing_.run.cells[pair.cell].python;
    PackageSet set = sets_[pair.torch];
    set.packages.insert(set.packages.begin(), &extensions_[pair.extension]);
    for (const PackageFacts& dependency : dependencies_[pair.extension]) set.packages.push_back(&dependency);
    if (set.python.version.empty() && Version::parse(python)) set.python.version = python;
    set.library_path = split(torch.runtime, ':');
    if (row == nullptr || torch.column == nullptr) return set;
    StringMap values = placeholders(torch.column->variant, python, set.torch.cuda);
    values["out"] = PackageFacts::site.substr(0, PackageFacts::site.size() - 1);
    append(set.library_path,
           split(expand(lookup(cell_variables(*row, *torch.column), "LD_LIBRARY_PATH"), values), ':'));
    return set;
  }

  /// The pairs of one torch go in turn, since any of them may add to its record.
  void link_column(const std::vector<std::size_t>& column, std::size_t torch) {
    const Side& side = pairing_.torches[torch];
    DiskSource disk(memory_);
    std::optional<NoVerdict> member_obstacle;
    for (const std::size_t index : column) {
      check_interrupt();
      const Pair& pair = pairing_.pairs[index];
      const PackageSet set = set_of(pair);
      const PackageFacts& package = extensions_[pair.extension];
      std::optional<NoVerdict> obstacle =
          side.obstacle ? side.obstacle : pairing_.extensions[pair.extension].obstacle;
      for (Linked& result = results_[index]; !obstacle;) {
        result = link(set, package, machine_, disk, describe(set, package, machine_, Depth::linked));
        if (result.unread.empty() || !side.wheel) break;
        const std::string member = result.unread.front().substr(PackageFacts::site.size());
        if (!member_obstacle)
          member_obstacle = attempt(side, [&] { reader_.read_member(*side.wheel, torches_[torch], member); });
        obstacle = member_obstacle;
      }
      if (obstacle) results_[index] = {{.obstacle = obstacle}};
    }
  }

  Session& session_;
  const Machine& machine_;
  WheelReader reader_;
  Records records_;
  LibraryMemory memory_;
  Pairing& pairing_;
  std::vector<PackageFacts> extensions_;
  std::vector<std::vector<PackageFacts>>
      dependencies_;  ///< Of each extension, those that it takes libraries from.
  std::vector<PackageFacts> torches_;
  std::vector<PackageSet> sets_;  ///< Of each torch alone.
  std::vector<Linked> results_;
};

}  // namespace

Run check_pairs(Session& session, Pairing pairing) {
  Checker(session, pairing).run(machine_capacity(0).cores);
  return std::move(pairing.run);
}

Unmasked<Run> check_extensions(const CheckOptions& options, const Listener& listener) {
  const std::string& first = options.extensions.front();
  const bool is_matrix =
      options.extensions.size() == 1 &&
      (matches_any({"*.yaml", "*.yml"}, first) || (options.torches.empty() && is_shipped_matrix(first)));
  if (is_matrix && !(options.torches.empty() && options.python.empty())) {
    throw BadInput("a matrix file names its own torches and Pythons; leave out --torch and --python");
  }
  if (!is_matrix && options.torches.empty()) throw BadInput("name the torch to check against with --torch");
  if (!is_matrix && !options.only.empty()) throw BadInput("--only is for a matrix file");

  const Stopwatch watch;
  Session session(is_matrix ? read_matrix(first) : MatrixFile{.name = "check"}, options, listener);
  const Grid grid = is_matrix ? session.lay_out() : Grid();
  Run run = check_pairs(session, is_matrix ? pair_grid(session, grid) : pair_arguments(session, options));
  for (Cell& cell : run.cells) apply_expectations(session.matrix.expect, cell);
  relate(run);
  run.info.finished = time_now();
  run.info.seconds = watch.seconds();
  run.info.not_checked = {
      "behaviour: binaries whose symbols and layouts all fit can still crash",
      "the package's Python code, such as its own test of torch's version and the order of its imports",
      "symbols of Python, NumPy and the CUDA libraries",
      "other hosts: glibc and libstdc++ are this machine's"};
  return {std::move(run), session.secrets()};
}

}  // namespace matrix
