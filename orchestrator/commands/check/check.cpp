#include "commands/check/check.hpp"

#include <algorithm>

#include "diagnose/diagnose.hpp"
#include "engine/workers.hpp"
#include "services/scan/wheel_reader.hpp"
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
    if (!side.wheel || side.wheel->is_local()) throw BadInput(error.what());
    return NoVerdict{State::error, error.what()};
  } catch (const std::system_error& error) {
    return NoVerdict{State::error, error.what()};
  }
}

/// Adds what these binaries ask of any torch and any host to what is known of their extension.
void note_needs(const Linkage& linkage, StringMap& needs) {
  static const std::map<CxxAbi, std::string> abi_names{
      {CxxAbi::old_string, "libstdc++, _GLIBCXX_USE_CXX11_ABI=0"},
      {CxxAbi::new_string, "libstdc++, _GLIBCXX_USE_CXX11_ABI=1"},
      {CxxAbi::libcxx, "libc++"}};
  for (const BinaryLinkage& binary : linkage.binaries) {
    const Traits& traits = binary.traits;
    keep_newest(needs["glibc"], traits.glibc);
    keep_newest(needs["glibcxx"], traits.glibcxx);
    keep_newest(needs["cuda"], traits.cuda);
    keep_newest(needs["pybind11"], traits.pybind11);
    if (!binary.uses_torch) continue;
    if (traits.abi != CxxAbi::unknown) needs.emplace("c++", abi_names.at(traits.abi));
    needs["stable-abi"] = binary.stable_abi && needs["stable-abi"] != "no" ? "yes" : "no";
  }
  std::erase_if(needs, [](const auto& need) { return need.second.empty(); });
}

class Session {
 public:
  Session(const Toolbox& tools, Pairing& pairing, const std::function<void(const std::string&)>& announce)
      : reader_(tools.cache, tools.network, announce),
        records_(tools.cache),
        extension_sides_(pairing.extensions),
        torch_sides_(pairing.torches),
        pairs_(pairing.pairs),
        run_(pairing.run),
        extensions_(extension_sides_.size()),
        torches_(torch_sides_.size()),
        results_(pairs_.size()) {}

  void run(int cores) {
    std::vector<std::vector<std::size_t>> columns(torches_.size());
    std::vector<bool> paired(extensions_.size());
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      columns[pairs_[i].torch].push_back(i);
      paired[pairs_[i].extension] = true;
    }
    std::vector<std::function<void()>> opening;
    std::vector<std::function<void()>> linking;
    std::vector<std::function<void()>> judging;
    for (std::size_t i = 0; i < torches_.size(); ++i) {
      if (columns[i].empty()) continue;
      opening.emplace_back([this, i] { open_torch(torch_sides_[i], torches_[i]); });
      linking.emplace_back([&, i] { link_column(columns[i]); });
      judging.emplace_back(
          [&, i] { std::ranges::for_each(columns[i], std::bind_front(&Session::judge, this)); });
    }
    for (std::size_t i = 0; i < extensions_.size(); ++i) {
      if (paired[i]) opening.emplace_back([this, i] { open_extension(extension_sides_[i], extensions_[i]); });
    }
    run_all(opening, wheels_at_once);
    run_all(linking, std::min(cores, wheels_at_once));
    std::map<std::string, StringMap> needs;
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      note_needs(results_[i].linkage, needs[extension_sides_[pairs_[i].extension].name]);
    }
    for (RowInfo& row : run_.info.rows) row.needs = needs[row.name];
    // Only now are all records there that can say which builds would fit.
    run_all(judging, cores);
  }

 private:
  static void run_all(const std::vector<std::function<void()>>& jobs, int at_once) {
    std::vector<Task> tasks;
    tasks.reserve(jobs.size());
    for (const std::function<void()>& job : jobs) {
      tasks.push_back({.work = [&job](int) {
        job();
        return std::string();
      }});
    }
    run_tasks(tasks, {.connections = at_once}, [](const Event&) {});
  }

  void open_extension(const Side& side, Subject& subject) const {
    const auto open = [&] {
      subject =
          side.wheel ? Subject::extension(reader_.extension(*side.wheel)) : Subject::extension(side.path);
    };
    const std::optional<NoVerdict> obstacle = side.obstacle ? side.obstacle : attempt(side, open);
    subject.evidence.obstacle = obstacle;
    subject.evidence.optional = side.optional;
  }

  void open_torch(const Side& side, Subject& subject) const {
    const auto open = [&] {
      const std::optional<WheelName> name = side.wheel ? WheelName::parse(side.wheel->file()) : std::nullopt;
      subject = side.wheel ? Subject::torch(reader_.torch(*side.wheel), name ? name->only_python() : "")
                           : Subject::torch(side.path);
    };
    const std::optional<NoVerdict> obstacle = side.obstacle ? side.obstacle : attempt(side, open);
    subject.evidence.obstacle = obstacle;
  }

  Evidence evidence_of(const Pair& pair) const {
    Evidence evidence = extensions_[pair.extension].evidence;
    const Evidence& torch = torches_[pair.torch].evidence;
    evidence.python = torch.python;
    evidence.torch = torch.torch;
    if (torch.obstacle) evidence.obstacle = torch.obstacle;
    return evidence;
  }

  /// The pairs of one torch go in turn, since any of them may add to its record.
  void link_column(const std::vector<std::size_t>& column) {
    DiskSource disk(memory_);
    std::optional<NoVerdict> member_obstacle;
    for (const std::size_t index : column) {
      check_interrupt();
      const Pair& pair = pairs_[index];
      const Evidence evidence = evidence_of(pair);
      std::optional<NoVerdict> obstacle = evidence.obstacle;
      const Subject& extension = extensions_[pair.extension];
      Record& torch = torches_[pair.torch].record;
      const Side& side = torch_sides_[pair.torch];
      PairSource source(extension.record, torch, disk);
      for (LinkResult& result = results_[index]; !obstacle;) {
        result = link_row(
            evidence, source,
            {.library_path = side.library_path, .assume_torch_needs = true, .assumed = extension.assumed});
        if (result.unread.empty() || !side.wheel) break;
        const std::string member = result.unread.front().substr(Subject::site.size());
        if (!member_obstacle)
          member_obstacle = attempt(side, [&] { reader_.read_member(*side.wheel, torch, member); });
        obstacle = member_obstacle;
      }
      if (!obstacle) continue;
      results_[index] = {};
      run_.cells[pair.cell].state = obstacle->state;
      run_.cells[pair.cell].detail = obstacle->reason;
    }
  }

  void judge(std::size_t index) {
    LinkResult& result = results_[index];
    if (!result.linkage.inspected) return;
    records_.name_fitting_builds(result);
    Evidence evidence = evidence_of(pairs_[index]);
    evidence.linkage = std::move(result.linkage);
    diagnose_statically(evidence, run_.cells[pairs_[index].cell]);
  }

  WheelReader reader_;
  Records records_;
  LibraryMemory memory_;
  const std::vector<Side>& extension_sides_;
  const std::vector<Side>& torch_sides_;
  const std::vector<Pair>& pairs_;
  Run& run_;
  std::vector<Subject> extensions_;
  std::vector<Subject> torches_;
  std::vector<LinkResult> results_;
};

}  // namespace

void check_pairs(const Toolbox& tools, Pairing& pairing, int cores,
                 const std::function<void(const std::string&)>& announce) {
  Session(tools, pairing, announce).run(cores);
  pairing.run.info.not_checked = {
      "behaviour: binaries whose symbols all resolve can still crash",
      "the package's Python code, such as its own test of torch's version and the order of its imports",
      "symbols of Python, NumPy and the CUDA libraries",
      "other hosts: glibc and libstdc++ are this machine's"};
}

}  // namespace matrix
