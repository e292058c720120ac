#pragma once

#include <optional>

#include "services/tools/toolbox.hpp"

namespace matrix {

/// The libraries of the GPU's driver that the user's LD_LIBRARY_PATH leads to, as under `apptainer --nv` or
/// with NVIDIA's forward compatibility package. Probes and builds do not inherit that variable, and would see
/// no GPU.
struct DriverLibraries {
  Entry links;  ///< A folder with a link to each of those libraries, and to no other.
  Key key;      ///< A cache key of the libraries.
};

/// Empty if LD_LIBRARY_PATH leads to no library of a driver.
std::optional<DriverLibraries> link_driver_libraries(const Toolbox& tools);

}  // namespace matrix
