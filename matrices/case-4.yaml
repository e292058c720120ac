# artyom-beilis/pytorch_dlprim#9: a CMake build ignored torch's string ABI, and load_library failed on
# torch::autograd::Node::name[abi:cxx11](). For the library itself: matrix doctor --library build/libpt_ocl.so
name: case-4
python: 3.10

torch:
  - {version: 1.12.0, requires: ["numpy<2"]}

toolchains:
  # What the compiler does when nothing tells it otherwise.
  new-strings: {cxxflags: [-D_GLIBCXX_USE_CXX11_ABI=1], cuda: false}

extensions:
  - {recipe: pytorch_dlprim, commits: [032a6933fed7e9e0cdcf0dbadf9c7f246804fa3b]}
  # The canary stands in where there is no OpenCL.
  - {recipe: canary, toolchain: new-strings}

expect:
  - {extension: "*", cause: cxx11-abi, reason: this torch has the old string ABI}
