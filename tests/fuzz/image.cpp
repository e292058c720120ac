// Any archive is read as an environment, or refused as bad input. So is any conda package.

#include "input.hpp"
#include "services/trees/conda_packages.hpp"
#include "services/trees/stored_environment.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace matrix;
  const ScratchFolder folder;
  const Toolbox tools(folder / "cache");
  const Listener quiet = [](const Event&) {};
  const fs::path file = folder / (as_text(data, size).starts_with("PK") ? "a-1-0.conda" : "a-1-0.tar.bz2");
  write_file(file, as_text(data, size));
  try {
    read_conda_packages({{"a", "1", Url::of_path(file.string())}}, tools, quiet);
    if (const auto set = read_stored_environment(file, {}, tools.cache, quiet)) {
      for (const std::string& site : set->base.python.path)
        require(site.starts_with('/') && !contains(site, "/../"));
    }
  } catch (const BadInput& refusal) {
    require(!std::string_view(refusal.what()).empty());
  }
  return 0;
}
