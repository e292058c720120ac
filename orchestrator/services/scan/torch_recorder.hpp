#pragma once

#include "services/scan/wheel_reader.hpp"
#include "services/tools/toolbox.hpp"
#include "torchdb/database.hpp"

namespace matrix {

/// Makes the records of the torch database, which describe each torch version's symbols and headers. Throws
/// BadBinary for input that is no torch, and InfrastructureError for what cannot be fetched.
class TorchRecorder {
 public:
  /// Installs a wheel with its dependencies in a new environment in `folder`, and returns its interpreter.
  /// Throws std::invalid_argument if the wheel cannot run here.
  using Installer = std::function<fs::path(const Package& wheel, const fs::path& folder)>;

  /// If the layouts of torch's C++ types cannot be computed, `require_layouts` makes that an error. Otherwise
  /// they are left out, and `listener` is told why.
  TorchRecorder(const Toolbox& tools, Listener listener, bool require_layouts, Installer install);

  /// Reads all the wheels, which must be of one torch version for one processor, into one record. It
  /// gets no Python names of its own if those of a record in `known` stand for it.
  TorchRecord of_wheels(const Packages& wheels, const TorchDb& known) const;
  /// Makes the record of an installed torch. `path` is anything that `scan_torch` accepts.
  TorchRecord of_folder(const fs::path& path, const TorchDb& known) const;
  /// Each of these makes a record that has only the summary, the landmarks and the layouts. Nothing is run.
  TorchRecord headers_of_wheel(TorchSummary summary, const Package& wheel) const;
  TorchRecord headers_of_folder(TorchSummary summary, const fs::path& folder) const;

 private:
  /// Gives the record the landmarks and layouts of the headers that `fetch` puts in place.
  void add_headers(TorchRecord& record, const std::function<fs::path()>& fetch) const;
  /// Gives the record its Python names. `import` returns what `import_torch_names` does.
  void add_names(TorchRecord& record, const TorchDb& known,
                 const std::function<std::shared_ptr<const imports::PythonFiles>()>& files,
                 const std::function<std::string()>& import) const;
  void unpack_headers(const Package& wheel, const fs::path& folder) const;

  const Toolbox& tools_;
  Listener listener_;
  bool require_layouts_;
  Installer install_;
  WheelReader reader_;
};

}  // namespace matrix
