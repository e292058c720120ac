# pytorch/pytorch#80489: an IndexError from torch comes out of functorch as a RuntimeError with C++ frames.
# functorch-1.12.yaml has the whole grid; this is the least that shows it.
name: case-1a
python: 3.10

torch:
  - {version: 1.12.0, variants: [cpu], requires: ["numpy<2"]}
  - {version: 1.12.0, id: 1.12.0+cu102, requires: ["numpy<2"]}

extensions:
  # As reported: built against cu102 (gcc 7), run on cpu (gcc 9).
  - {recipe: functorch, commits: [v0.2.0], build-with: 1.12.0+cu102}
  # The published wheel is the mirror image, once the list by which it refuses cu102 is taken away.
  - recipe: functorch
    releases: [0.2.0]
    id: functorch==0.2.0-unguarded
    prelude: |
      import sys, types
      sys.modules["functorch.version"] = types.SimpleNamespace(__version__="0.2.0", pytorch_cuda_restrictions=None)

expect:
  - {extension: "functorch@*", torch: 1.12.0+cpu, cause: pybind11-abi, reason: gcc 7 on gcc 9}
  - {extension: "*-unguarded", torch: 1.12.0+cu102, cause: pybind11-abi, reason: gcc 9 on gcc 7}
