#pragma once

#include "model/run.hpp"

namespace matrix {

/// Which package serves which of the machine's GPUs.
struct GpuTable {
  /// What one package does on one GPU.
  struct Answer {
    State state = State::unknown;  ///< `links` if the package has what the GPU needs, and `fail` if not.
    std::string word;              ///< Such as "yes", "through PTX" or "no code".
  };
  struct Row {
    std::string name;
    std::vector<Answer> answers;  ///< One for each of `gpus`.
  };

  std::vector<Gpu> gpus;
  std::vector<Row>
      rows;  ///< Each torch, each extension with GPU code, and last the driver, if one is stated.
};

inline constexpr std::string_view gpu_table_title = "Packages by GPU";

/// The table for a run. It has no rows unless the machine has several GPUs.
GpuTable gpu_table(const Run& run);

}  // namespace matrix
