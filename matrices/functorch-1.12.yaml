# pytorch/pytorch#80489. torch 1.12.0 for CUDA 10.2 was compiled with gcc 7 and its other variants with gcc 9,
# so no one binary of an extension worked with all of them.
#
# The torches alone show both faults, another pybind11 key and a leaked symbol of the C++ runtime:
#
#   matrix compare 1.12.0+cpu 1.12.0+cu102 --python 3.10
#
# Both are warnings for a wheel that links. These make a gate of them, the second for RHEL 8's libstdc++:
#
#   matrix check functorch==0.2.0 --torch 1.12.0 --python 3.10 --fail-on pybind11-abi,borrowed-symbol
#   matrix check functorch==0.2.0 --torch 1.12.0 --python 3.10 --glibcxx 3.4.25
#
# `matrix run functorch-1.12` builds and runs every pair, and so shows what the faults do.
name: functorch-1.12
python: 3.10

torch:
  - {version: 1.11.0, requires: ["numpy<2"]}
  - {version: 1.12.0, variants: [cpu, cu113, cu116], requires: ["numpy<2"]}
  # The default index serves 1.11.0, 1.12.0 and 1.12.1 as their cu102 builds.
  - {version: 1.12.0, id: 1.12.0+cu102, requires: ["numpy<2"]}
  # The same torch on a host with the libstdc++ of RHEL 8.
  - {version: 1.12.0, id: 1.12.0+cu102-old-host, runtime: [libstdcxx-ng=8.5.0], requires: ["numpy<2"]}
  - {conda: "pytorch=1.12.0=cpu*", id: 1.12.0+conda, requires: ["numpy<2"]}
  - {version: 1.12.1, requires: ["numpy<2"]}

extensions:
  - recipe: functorch
    commits: [v0.2.0, v0.2.1]
    build-with: [1.12.0+cpu, 1.12.0+cu102]
  - {recipe: functorch, releases: [0.1.1, 0.2.0, 0.2.1]}
  # 0.2.0 refuses cu102 by a list in functorch.version. Without that list, it shows what it was guarding.
  - recipe: functorch
    releases: [0.2.0]
    id: functorch==0.2.0-unguarded
    prelude: |
      import sys, types
      sys.modules["functorch.version"] = types.SimpleNamespace(__version__="0.2.0", pytorch_cuda_restrictions=None)
  - {recipe: torchtext, releases: [0.12.0, 0.13.0, 0.13.1]}

# The old host is there for two rows: one that borrows a symbol from torch, and one that does not.
exclude:
  - {extension: ["functorch@*", functorch==0.1.1, functorch==0.2.0, "torchtext==*"], torch: "*-old-host"}

# The cells of the cpu, cu113 and cu116 columns and of the rows built from source are predictions, from the
# report and from the pybind11 keys in the wheels. All others are measured.
expect:
  - extension: [functorch==0.2.0-unguarded, "functorch@*~1.12.0+cpu"]
    torch: [1.12.0+cu102, 1.12.1]
    cause: pybind11-abi
    reason: a gcc 9 extension on a gcc 7 torch
  - extension: [functorch==0.2.1, "torchtext==0.13.*", "functorch@*~1.12.0+cu102"]
    torch: [1.12.0+cpu, 1.12.0+cu113, 1.12.0+cu116]
    cause: pybind11-abi
    reason: a gcc 7 extension on a gcc 9 torch
  - extension: functorch==0.2.0-unguarded
    torch: 1.12.0+cu102-old-host
    cause: borrowed-symbol
    reason: it takes a libstdc++ symbol from the torch that it was built with
  - extension: functorch==0.2.0
    torch: [1.11.0, 1.12.0+cu102, 1.12.1]
    cause: version-guard
    reason: it refuses CUDA 10.2
  - extension: [functorch==0.1.1, torchtext==0.12.0]
    torch: [1.12.0+cpu, "1.12.0+cu1??", 1.12.1]
    cause: torch-version
    reason: built for torch 1.11
  - extension: [functorch==0.2.0-unguarded, functorch==0.2.1, "torchtext==0.13.*", "functorch@*"]
    torch: 1.11.0
    cause: torch-version
    reason: built for torch 1.12
  - torch: 1.12.0+conda
    cause: cxx11-abi
    reason: conda-forge builds torch with the new string ABI
