// Any text is a set of some form, whose packages can be chosen, or is refused as bad input.

#include "input.hpp"
#include "services/project_files/set_forms.hpp"
#include "system/files/text_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace matrix;
  const std::string text = decode_text(std::string(as_text(data, size)));
  // A line may name a file of this machine, such as a device that never ends.
  if (contains_any(text, {"/dev", "/proc", "/sys", std::string(1, '\0')})) return 0;
  const Machine machine{.cpu = "x86_64", .glibc = "2.36"};
  try {
    RequirementsFile requirements;
    const SetFormPointer form = read_set_form(text, "/nowhere/set", {{"TOKEN", "a"}}, requirements);
    if (!form) return 0;
    form->machine();
    const std::string python = form->python("3.11", machine);
    for (const Strings& extras : {Strings(), form->extras()})
      form->select(machine, python.empty() ? "3.11" : python, extras).names_torch();
  } catch (const BadInput& refusal) {
    require(!std::string_view(refusal.what()).empty());
  }
  return 0;
}
