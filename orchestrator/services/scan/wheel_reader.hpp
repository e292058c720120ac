#pragma once

#include <functional>

#include "engine/memo.hpp"
#include "model/event.hpp"
#include "model/package.hpp"
#include "services/scan/records.hpp"
#include "system/fetch/transfer.hpp"

namespace matrix {

class OpenWheel;
class TorchDb;

/// Reads the metadata and symbol tables of local or remote wheels, and caches them as records. It reads only
/// the members that it needs, each once. Throws BadBinary for a wheel that cannot be read, and
/// InfrastructureError for a wheel that cannot be fetched.
///
/// `extension` and the outlines also take a source package, of which they give the Python.
///
/// A record is kept under a wheel's hash only if the whole wheel was downloaded and had that hash. What was
/// read in parts is kept under the wheel's URL and what the server says of the file.
class WheelReader {
 public:
  /// `listener` hears of each wheel or member that has no record yet.
  WheelReader(Cache cache, Network network, Listener listener);

  /// The metadata of an extension's wheel, with all its libraries read.
  PackageFacts extension(const Package& wheel) const;
  /// The file names of the wheel's libraries, none of which is read.
  Strings library_names(const Package& wheel) const;
  /// The files that a wheel installs, and whether they may use torch; see `OpenWheel::outline`.
  /// `under_torch` marks a package that torch itself needs, which cannot use torch.
  PackageFacts outline(const Package& wheel, bool under_torch) const;
  /// Like `outline`, but says only whether the wheel's Python uses torch, and so reads no library.
  PackageFacts python_outline(const Package& wheel) const;
  /// The facts of a torch wheel, from the database `known` if that has this very wheel. Otherwise the wheel
  /// is read, except for large libraries that few extensions take symbols from, such as libtorch_cuda.
  PackageFacts torch(const Package& wheel, const TorchDb& known) const;
  /// The facts of a torch wheel, with all of torch's own libraries and their GPU code read.
  PackageFacts whole_torch(const Package& wheel) const;
  /// A package set that has only `torch`. The set points to `torch`, which must outlive it.
  static PackageSet set_of(const PackageFacts& torch);
  /// Reads the library `member`, which was left unread, into `facts`.
  void read_member(const Package& wheel, PackageFacts& facts, const std::string& member) const;

  /// The wheel's SHA-256 or, if its index gives none, a text made of its URL and the server's stamp.
  std::string identity_of(const Package& wheel) const;

 private:
  /// What `scan` does with a library. `list` records only its name. `share` reads it with its GPU code, once
  /// for all wheels of the version in which it has the same bytes.
  enum class Choice { skip, list, read, share };
  /// Makes the choice for a library, given its installed path and its compressed size.
  using Chooser = std::function<Choice(const std::string&, std::uint64_t)>;

  /// Where and how a wheel's record is kept and made.
  struct Reading {
    std::function<Key(const std::string&)> key;  ///< Gives the record's key for the wheel's identity.
    std::function<PackageFacts(OpenWheel&)> make;
    bool reads_most = false;  ///< The record needs so much of the wheel that all of it may be downloaded.
    bool quiet = false;       ///< The listener is not told.
    /// Whether the record lists the Python files, and whether it says if they use torch.
    enum class Python { left_out, listed, searched } python = Python::left_out;
  };

  /// The wheel's record, which is made if the cache has none.
  PackageFacts record_of(Package wheel, const Reading& reading) const;
  PackageFacts scan(const OpenWheel& open, const Chooser& choose) const;
  PackageFacts scan_torch(const Package& wheel, const OpenWheel& open, bool whole) const;

  Cache cache_;
  WheelRecords records_;
  Network network_;
  Listener listener_;
  /// The Python files by their wheel's identity, so that each is parsed once.
  mutable Memo<std::string, std::shared_ptr<const imports::PythonFiles>> python_files_;
  mutable Memo<std::string, PackageFacts> sources_;  ///< By identity.
  mutable Memo<std::string, FileVersion> versions_;  ///< By URL.
};

}  // namespace matrix
