#pragma once

#include "analysis/check/pairing.hpp"
#include "model/event.hpp"
#include "model/run.hpp"
#include "session/options.hpp"
#include "spec/machine_section.hpp"

namespace matrix {

struct CheckOptions : MatrixOptions, CheckRequest {
  MachineWords machine_words;
};

/// The static verdict of each pair, with what each row's binaries need. A side that cannot be had leaves its
/// cells without a verdict, unless it is a local file that cannot be read: that is a BadInput.
Unmasked<Run> check_extensions(const CheckOptions& given, const Listener& listener);

}  // namespace matrix
