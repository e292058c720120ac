#pragma once

#include <exception>

namespace matrix {

/// Unwinds work that a signal has asked to stop. Nothing that it cuts short is stored or cached.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

/// From here on SIGINT, SIGTERM and SIGHUP only ask the work to stop. A second one ends the process.
void catch_interrupts();
/// The signal that asked, or 0.
int interrupt_signal();
/// Throws Interrupted once a signal has asked.
void check_interrupt();
/// Sleeps, unless a signal asks to stop: then it throws Interrupted.
void pause_for(double seconds);

}  // namespace matrix
