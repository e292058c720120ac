#pragma once

#include <future>

#include "abi/link.hpp"
#include "analysis/analyzer/import_analyzer.hpp"
#include "diagnose/judge.hpp"
#include "services/scan/disk.hpp"
#include "services/scan/wheel_reader.hpp"
#include "services/tools/toolbox.hpp"
#include "torchdb/database.hpp"

namespace matrix {

/// The evidence gathered about one package of a set, and the verdict that follows from that evidence.
struct Analysis {
  Evidence evidence;
  Verdict verdict;
};

/// The pipeline under every command that gives a verdict. It resolves a package's libraries and symbols as
/// the loader would, without loading anything, compares the result with the known torch builds, and judges
/// the package. The packages of a set may be wheels, installed folders or records of the torch database. One
/// analyzer serves a whole command, from any number of threads, and remembers the libraries that it has read.
class Analyzer {
 public:
  /// Opens the torch database. `listener` hears of each wheel that has to be read. Throws BadInput for a
  /// faulty `request`.
  Analyzer(const Toolbox& tools, const Listener& listener, const ImportRequest& request = {});

  const TorchDb& torches() const { return torches_; }
  /// The reader that turns wheels into members of a set.
  const WheelReader& wheels() const { return wheels_; }
  /// The part that judges Python.
  const ImportAnalyzer& imports() const { return imports_; }
  /// A view of this machine's files, for one thread.
  DiskSource disk() { return DiskSource(memory_); }

  /// Analyzes a package that is installed. `probed` is what was seen when the package was imported and
  /// tested; it starts as the result of `describe` in abi/link.hpp. An environment may have been moved into
  /// the cache since then, so `moved` maps each old folder to its new path. `asked` gets the paths at
  /// which libraries were looked for.
  Analysis analyze(const PackageSet& set, const PackageFacts& package, const Machine& machine,
                   Evidence probed, StringMap moved = {}, std::set<std::string>* asked = nullptr);
  /// Judges packages that were not run, from the results of `link` in abi/link.hpp. Call it once all torches
  /// have been read: a failure names every known torch that has the missing symbols, and that includes those
  /// torches.
  std::vector<Analysis> analyze(std::vector<LinkResult> packages, int threads) const;

  /// Takes the layouts of a torch that the database lacks, so that packages on it are compared with those
  /// too. Call it before any package is analyzed. `release` must outlive the analyses.
  void add_layouts(const TorchRelease& release) { unrecorded_.push_back(&release); }

  /// Reads in another thread what `analyze` will need of this torch. Any fault is left for `analyze` to find.
  std::future<void> read_ahead(const TorchFacts& torch, const Machine& machine);

 private:
  /// Compares a linked package with the known torch builds, and judges it. `records` holds the torches whose
  /// wheels were read into the cache, beside those of the database.
  Analysis conclude(LinkResult linked, WheelRecords& records) const;

  const Cache& cache_;
  const TorchDb torches_ = TorchDb::shipped_and_own();
  const WheelReader wheels_;
  ImportAnalyzer imports_{torches_};
  WheelRecords records_;
  LibraryCache memory_;
  TorchReleases unrecorded_;
};

}  // namespace matrix
