#pragma once

#include "services/scan/wheel_reader.hpp"
#include "services/tools/toolbox.hpp"
#include "torchdb/chain.hpp"

namespace matrix {

/// Makes records for the torch database. Throws BadBinary for what is no torch, and InfrastructureError for
/// what cannot be fetched.
class TorchRecorder {
 public:
  /// Unless it `insists`, layouts that cannot be had are left out, and `listener` hears why.
  TorchRecorder(const Toolbox& tools, Listener listener, bool insists);

  /// The wheels are of one version for one processor. Each is read.
  TorchRecord of_wheels(const Packages& wheels) const;
  /// A torch as `scan_torch` finds it.
  TorchRecord of_folder(const fs::path& path) const;

 private:
  /// Gives the record the landmarks and layouts of the headers that `fetch` puts in place.
  void add_headers(TorchRecord& record, const std::function<fs::path()>& fetch) const;
  void unpack_headers(const Package& wheel, const fs::path& folder) const;

  const Toolbox& tools_;
  Listener listener_;
  bool insists_;
  WheelReader reader_;
};

}  // namespace matrix
