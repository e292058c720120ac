# torch_glow, June 2021: first a symbol of torch's with std::__1 in it, then one of glow's own.
# It needs micromamba, mamba or conda, and clang with libc++.
name: case-3
python: 3.10

torch:
  # The index no longer has this nightly; it is unavailable unless a mirror or the cache does.
  - {nightly: [2021-06-11], variants: [cpu], python: 3.8}
  - {conda: "pytorch=1.12.0=cpu*", id: 1.12.0-conda, requires: ["numpy<2"]}

toolchains:
  libcxx: {cc: clang, cxx: clang++, cxxflags: [-stdlib=libc++]}
  file-left-out: {cxxflags: [-DCANARY_OWN_SYMBOL_MISSING]}

extensions:
  - {recipe: torch_glow, commits: [24636b7], build-with: self, toolchain: libcxx}
  - {recipe: torch_glow, commits: [39c3f83], build-with: self}
  # The canary stands in for each.
  - {recipe: canary, build-with: 1.12.0-conda, toolchain: libcxx}
  - {recipe: canary, build-with: 1.12.0-conda, toolchain: file-left-out}

exclude:
  - {extension: "torch_glow@*", torch: 1.12.0-conda}

expect:
  - {extension: "*~libcxx", cause: cxx-stdlib, reason: torch is built against libstdc++}
  - {extension: "torch_glow@39c3f83*", cause: own-symbol, reason: a library of flags is not linked}
  - {extension: "*~file-left-out", cause: own-symbol, reason: a definition is not linked}
