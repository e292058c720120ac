#pragma once

#include "services/scan/wheel_reader.hpp"
#include "services/tools/toolbox.hpp"
#include "torchdb/chain.hpp"

namespace matrix {

/// Makes the records of the torch database, which describe each torch version's symbols and headers. Throws
/// BadBinary for input that is no torch, and InfrastructureError for what cannot be fetched.
class TorchRecorder {
 public:
  /// If the layouts of torch's C++ types cannot be computed, `require_layouts` makes that an error. Otherwise
  /// they are left out, and `listener` is told why.
  TorchRecorder(const Toolbox& tools, Listener listener, bool require_layouts);

  /// Reads all the wheels, which must be of one torch version for one processor, into one record.
  TorchRecord of_wheels(const Packages& wheels) const;
  /// Makes the record of an installed torch. `path` is anything that `scan_torch` accepts.
  TorchRecord of_folder(const fs::path& path) const;

 private:
  /// Gives the record the landmarks and layouts of the headers that `fetch` puts in place.
  void add_headers(TorchRecord& record, const std::function<fs::path()>& fetch) const;
  void unpack_headers(const Package& wheel, const fs::path& folder) const;

  const Toolbox& tools_;
  Listener listener_;
  bool require_layouts_;
  WheelReader reader_;
};

}  // namespace matrix
