#pragma once

#include <exception>

namespace matrix {

/// Unwinds work that a signal has asked to stop. Nothing that it cuts short is stored or cached.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

/// From here on SIGINT, SIGTERM and SIGHUP only ask the work to stop. A second signal ends the process.
void catch_interrupts();
/// Returns the signal that asked the work to stop, or 0 if none has.
int interrupt_signal();
/// How often this process has gone on after it was suspended, as by Ctrl-Z, since `catch_interrupts`.
int times_resumed();
/// Throws Interrupted if a signal has asked the work to stop.
void check_interrupt();
/// Sleeps, unless a signal asks to stop: then it throws Interrupted.
void pause_for(double seconds);

}  // namespace matrix
