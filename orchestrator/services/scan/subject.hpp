#pragma once

#include "model/package.hpp"
#include "services/scan/disk.hpp"
#include "services/scan/records.hpp"

namespace matrix {

/// An extension or a torch as it is given: a wheel, or else a library or a folder on this machine.
struct Side {
  std::string name;
  std::optional<Package> wheel;
  fs::path path;
  Strings optional;      ///< Patterns of an extension's libraries that may fail to load.
  Strings library_path;  ///< Folders whose libraries stand in for the host's beside a torch.
  std::vector<Entry> holds;
  std::optional<NoVerdict> obstacle;
};

/// A side that has been opened.
struct Subject {
  /// Where the files of records appear to be. Nothing on the disk is looked for there.
  static constexpr std::string_view site = "/site-packages/";

  Record record;      ///< Empty for files on this machine.
  Evidence evidence;  ///< This side's half.
  Strings assumed;    ///< Libraries that an extension's own requirements will bring.

  static Subject extension(Record record);
  static Subject torch(Record record, const std::string& python);
  /// These two throw BadInput where the path holds no such thing.
  static Subject extension(const fs::path& path);
  static Subject torch(const fs::path& path);
};

/// The files of an extension and a torch as if both were installed, and behind them this machine's.
class PairSource : public LibrarySource {
 public:
  PairSource(const Record& extension, const Record& torch, DiskSource& disk)
      : records_{&extension, &torch}, disk_(disk) {}
  const Library* open(const std::string& path) override;
  bool exists(const std::string& path) override;

 private:
  const Record::File* find(const std::string& path) const;

  std::array<const Record*, 2> records_;
  DiskSource& disk_;
};

}  // namespace matrix
