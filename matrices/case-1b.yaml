# pytorch/pytorch#80489: functorch, built against torch 1.12.0+cpu, took std::ostringstream's constructor from
# that torch. cu102 does not export it, and libstdc++ does only from GLIBCXX_3.4.26, so a new host hides the fault.
# It needs micromamba, mamba or conda for the old libstdc++.
name: case-1b
python: 3.10

torch:
  - {version: 1.12.0, id: 1.12.0+cu102, requires: ["numpy<2"]}
  - {version: 1.12.0, id: 1.12.0+cu102-old-host, runtime: [libstdcxx-ng=8.5.0], requires: ["numpy<2"]}

extensions:
  # The very bytes of the report, without the list by which they refuse cu102.
  - recipe: functorch
    releases: [0.2.0]
    id: functorch==0.2.0-unguarded
    prelude: |
      import sys, types
      sys.modules["functorch.version"] = types.SimpleNamespace(__version__="0.2.0", pytorch_cuda_restrictions=None)
  - {recipe: functorch, releases: [0.2.1]}

expect:
  - {extension: "*-unguarded", torch: "*-old-host", cause: borrowed-symbol, reason: neither torch nor the host has it}
  - {extension: "*-unguarded", torch: 1.12.0+cu102, cause: pybind11-abi, reason: "it loads, and then meets case 1a"}
