#pragma once

// These functions tell how much disk a wheel takes, without downloading the wheel.

#include "model/package.hpp"
#include "services/tools/toolbox.hpp"

namespace matrix {

/// Files of this many bytes or more are most of a torch. A ColumnCopy has no copy of them.
inline constexpr std::uint64_t large_file_size = 1'000'000;

/// The sizes of a wheel, in bytes of the disk.
struct WheelSize {
  std::uint64_t packed = 0;
  std::uint64_t files = 0;        ///< All its unpacked files.
  std::uint64_t small_files = 0;  ///< Those below `large_file_size`.
  std::uint64_t python = 0;       ///< Its Python source.
  std::uint64_t folders = 0;      ///< Its folders, which each environment has anew.
};

/// The size of the wheel's file; 0 if the server does not say. `url` is the wheel's, with its login.
std::uint64_t packed_size(const Toolbox& tools, const Package& wheel, const Url& url);

/// Reads the list of the wheel's files. If the server does not give that by itself, the sizes are estimated.
WheelSize measure_wheel(const Toolbox& tools, const Package& wheel, const Url& url);

}  // namespace matrix
