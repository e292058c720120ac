#include "system/signals/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

namespace matrix {
namespace {

std::atomic<int> received{0};
std::atomic<int> resumed{0};

extern "C" void on_resume(int /*number*/) { ++resumed; }

extern "C" void on_interrupt(int number) {
  if (received.exchange(number) != 0) _exit(128 + number);
}

}  // namespace

void catch_interrupts() {
  std::signal(SIGCONT, on_resume);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // nohup asks for a hang-up to change nothing.
    if (std::signal(number, on_interrupt) == SIG_IGN && number == SIGHUP) std::signal(number, SIG_IGN);
  }
}

int interrupt_signal() { return received; }

int times_resumed() { return resumed; }

void check_interrupt() {
  if (received != 0) throw Interrupted();
}

void pause_for(double seconds) {
  using Clock = std::chrono::steady_clock;
  const auto end = Clock::now() + std::chrono::duration<double>(seconds);
  do {
    check_interrupt();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  } while (Clock::now() < end);
}

}  // namespace matrix
