# artyom-beilis/pytorch_dlprim#9: a library and a self-built torch differed in their string ABI, and load_library
# failed on torch::autograd::Node::name[abi:cxx11](). For such a library: matrix doctor --library build/libpt_ocl.so
name: case-4
python: 3.10

torch:
  - {version: 1.12.0, requires: ["numpy<2"]}
  # With a CUDA torch, CMake's find_package(Torch) needs the toolkit and cuDNN.
  - {version: 1.12.0, variants: [cpu], requires: ["numpy<2"]}

toolchains:
  # An official torch hands its own value to whatever links its CMake target, so the other one has to be forced.
  new-strings: {cxxflags: [-D_GLIBCXX_USE_CXX11_ABI=1], cuda: false}

extensions:
  - {recipe: pytorch_dlprim, commits: [032a6933fed7e9e0cdcf0dbadf9c7f246804fa3b], build-with: 1.12.0+cpu,
     toolchain: new-strings}
  # The canary stands in where there is no OpenCL.
  - {recipe: canary, build-with: 1.12.0, toolchain: new-strings}

exclude:
  - {extension: "canary*", torch: 1.12.0+cpu}

expect:
  - {extension: "*~new-strings", cause: cxx11-abi, reason: this torch has the old string ABI}
