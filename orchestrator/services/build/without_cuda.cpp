#include "services/build/without_cuda.hpp"

#include "services/build/build_shell.hpp"

namespace matrix {

std::string path_without_nvcc(const std::string& path, const fs::path& scratch) {
  Strings folders = split(path, ':');
  for (std::size_t place = 0; place < folders.size(); ++place) {
    if (folders[place].empty() || find_program("nvcc", folders[place]).empty()) continue;
    const fs::path links = scratch / "path" / std::to_string(place);
    fs::create_directories(links);
    for (const auto& entry : fs::directory_iterator(fs::absolute(folders[place]))) {
      if (entry.path().filename() != "nvcc") fs::create_symlink(entry, links / entry.path().filename());
    }
    folders[place] = links;
  }
  return join(folders, ":");
}

void hide_cuda_from_python(const fs::path& site_packages) {
  write_file(site_packages / "matrix_without_cuda.py", build_scripts().at("matrix_without_cuda.py"));
  write_file(site_packages / "matrix-without-cuda.pth", "import matrix_without_cuda\n");
}

void confine_cmake_to_cpu(const fs::path& torch_folder) {
  const fs::path file = torch_folder / "share/cmake/Torch/TorchConfig.cmake";
  if (!fs::exists(file)) return;
  const std::string original = read_file(file);
  if (!contains(original, "find_package(Caffe2")) return;
  const auto word_at = [&](std::string_view start) {
    const std::size_t at = original.find(start);
    return at == std::string::npos
               ? ""
               : original.substr(
                     at + start.size(),
                     original.find_first_not_of("0123456789", at + start.size()) - at - start.size());
  };
  // The file is a link to the column's, so it is replaced and not written to.
  write_file(file,
             expand(build_scripts().at("torch_for_cpu.cmake"),
                    {{"abi", word_at("-D_GLIBCXX_USE_CXX11_ABI=")}, {"standard", word_at("CXX_STANDARD ")}}));
}

}  // namespace matrix
