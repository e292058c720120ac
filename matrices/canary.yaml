# One small extension, built six ways and run on three of conda-forge's CPU builds of torch. Three cells pass.
# It needs micromamba, mamba or conda, and clang with libc++.
name: canary
python: 3.10

torch:
  - {conda: "pytorch=1.11.0=cpu*", id: 1.11.0, requires: ["numpy<2"]}
  - {conda: "pytorch=1.12.0=cpu*", id: 1.12.0, requires: ["numpy<2"]}
  - {conda: "pytorch=1.13.1=cpu*", id: 1.13.1, requires: ["numpy<2"]}

toolchains:
  gcc7-key: {cxxflags: ['-DPYBIND11_BUILD_ABI="_cxxabi1011"']}
  old-strings: {cxxflags: [-D_GLIBCXX_USE_CXX11_ABI=0]}
  libcxx: {cc: clang, cxx: clang++, cxxflags: [-stdlib=libc++]}

extensions:
  - {recipe: canary, build-with: [1.11.0, 1.12.0, 1.13.1]}
  - {recipe: canary, build-with: 1.12.0, toolchain: gcc7-key}
  - {recipe: canary, build-with: 1.12.0, toolchain: old-strings}
  - {recipe: canary, build-with: 1.12.0, toolchain: libcxx}

expect:
  - {extension: ["*~1.12.0", "*~gcc7-key"], torch: 1.11.0, cause: torch-version, reason: it uses newer symbols}
  - {extension: "*~1.13.1", torch: [1.11.0, 1.12.0], cause: torch-version, reason: it uses newer symbols}
  - {extension: "*~1.11.0", torch: [1.12.0, 1.13.1], reason: it was built for an older torch}
  - {extension: ["*~1.12.0", "*~gcc7-key"], torch: 1.13.1, reason: it was built for an older torch}
  - {extension: "*~gcc7-key", torch: 1.12.0, cause: pybind11-abi, reason: exceptions do not cross}
  - {extension: "*~old-strings", cause: cxx11-abi, reason: these builds of torch use the new string ABI}
  - {extension: "*~libcxx", cause: cxx-stdlib, reason: these builds of torch use libstdc++}
