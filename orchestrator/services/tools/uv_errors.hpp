#pragma once

// uv's exit status does not say why it failed. This file is the one place that reads its error messages.

#include "model/state.hpp"
#include "system/process/runner.hpp"

namespace matrix {

/// uv found no solution without building `package` from its source.
class NoWheels : public NotPublished {
 public:
  NoWheels(const NotPublished& error, std::string name) : NotPublished(error), package(std::move(name)) {}
  std::string package;
};

/// What a failed uv says about the network. The error's kind is `other` if uv names no such reason.
InfrastructureError uv_network_error(const Outcome& outcome);

/// Throws the error that a failed uv reported: NotPublished or NoWheels if there is no solution, an
/// `unavailable` InfrastructureError for the network, and an `error` one for this machine.
[[noreturn]] void throw_uv_error(const Outcome& outcome);

}  // namespace matrix
