#include "session/wheel_options.hpp"

#include "analysis/check/arguments.hpp"

namespace matrix {

std::optional<SetFiles> read_machine_and_set(WheelOptions& options, const MachineSpec& of_file,
                                             const Listener& listener) {
  MachineSpec machine = read_machine(options.machine_words, of_file);
  std::optional<SetFiles> set;
  if (!options.set_files.empty()) {
    set = read_set_files(options, machine, options.cache, listener);
    options.addresses = set->addresses;
    machine = set->machine;
  }
  options.machine = with_platform_of(options.torches, machine);
  return set;
}

}  // namespace matrix
