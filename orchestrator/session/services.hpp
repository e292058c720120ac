#pragma once

#include "analysis/check/services.hpp"
#include "services/axes/axes.hpp"
#include "session/options.hpp"

namespace matrix {

/// Owns the services of one command. A command hands each part of the program only the services that the part
/// needs. Once this object exists, a signal stops the work in good order.
class Services {
 public:
  /// `secrets` are masked in every event before the listener `unmasked` gets it. No index is asked a question
  /// that `lock` answers.
  Services(const MatrixOptions& options, const Secrets& secrets, const Listener& unmasked, Lock lock = {});

  CheckServices for_checks() { return {tools, resolver_, pythons_, analyzer_, listener}; }
  Lookups lookups() { return {resolver_, pythons_, mirrors_}; }
  /// The record of every answer that an index has given so far.
  const LockRecorder& recorder() const { return recorder_; }
  const Secrets& secrets() const { return tools.runner.secrets(); }

  const Toolbox tools;
  const Listener listener;  ///< Masks each event, then passes it on.
  const Machine machine;    ///< This machine, changed as the options say.

 private:
  LockRecorder recorder_;
  Agent agent_{tools};
  Resolver resolver_{tools, machine, recorder_};
  Pythons pythons_;
  Mirrors mirrors_{tools, recorder_};
  Analyzer analyzer_;
};

}  // namespace matrix
