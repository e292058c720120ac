# pytorch/pytorch#80489. torch 1.12.0 for CUDA 10.2 was compiled with gcc 7 and its other variants with gcc 9,
# so no one binary of an extension worked with all of them.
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

# The old host is there for two rows. What is built here needs this machine's libstdc++, which says nothing new.
exclude:
  - {extension: "functorch@*", torch: "*-old-host"}
  - {extension: "torchtext==*", torch: "*-old-host"}
  - {extension: functorch==0.1.1, torch: "*-old-host"}
  - {extension: functorch==0.2.0, torch: "*-old-host"}

expect:
  - {extension: "*", torch: 1.12.0+conda, reason: conda-forge builds torch with the new string ABI}

  - {extension: functorch==0.1.1, torch: "1.12.0+c[pu]*", reason: built for torch 1.11}
  - {extension: functorch==0.1.1, torch: 1.12.1, reason: built for torch 1.11}
  - {extension: torchtext==0.12.0, torch: "1.12.0+c[pu]*", reason: built for torch 1.11}
  - {extension: torchtext==0.12.0, torch: 1.12.1, reason: built for torch 1.11}
  - {extension: functorch==0.2.0-unguarded, torch: 1.11.0, reason: built for torch 1.12}
  - {extension: functorch==0.2.1, torch: 1.11.0, reason: built for torch 1.12}
  - {extension: "torchtext==0.13.*", torch: 1.11.0, reason: built for torch 1.12}

  - {extension: functorch==0.2.0, torch: 1.11.0, reason: it refuses CUDA 10.2}
  - {extension: functorch==0.2.0, torch: 1.12.0+cu102, reason: it refuses CUDA 10.2}
  - {extension: functorch==0.2.0, torch: 1.12.1, reason: it refuses CUDA 10.2}

  - {extension: functorch==0.2.0-unguarded, torch: 1.12.0+cu102, reason: gcc 9 on gcc 7}
  - {extension: functorch==0.2.0-unguarded, torch: 1.12.1, reason: gcc 9 on gcc 7}
  - extension: functorch==0.2.0-unguarded
    torch: "*-old-host"
    reason: it takes a libstdc++ symbol from the torch that it was built with

  # The rest follows from the report and from the keys in the wheels; these cells have not been run.
  - {extension: "functorch@*", torch: 1.11.0, reason: built for torch 1.12}
  - {extension: "functorch@*~1.12.0+cpu", torch: 1.12.0+cu102, reason: gcc 9 on gcc 7}
  - {extension: "functorch@*~1.12.0+cpu", torch: 1.12.1, reason: gcc 9 on gcc 7}
  - {extension: "functorch@*~1.12.0+cu102", torch: 1.12.0+cpu, reason: gcc 7 on gcc 9}
  - {extension: "functorch@*~1.12.0+cu102", torch: "1.12.0+cu11?", reason: gcc 7 on gcc 9}
  - {extension: functorch==0.2.1, torch: 1.12.0+cpu, reason: gcc 7 on gcc 9}
  - {extension: functorch==0.2.1, torch: "1.12.0+cu11?", reason: gcc 7 on gcc 9}
  - {extension: "torchtext==0.13.*", torch: 1.12.0+cpu, reason: gcc 7 on gcc 9}
  - {extension: "torchtext==0.13.*", torch: "1.12.0+cu11?", reason: gcc 7 on gcc 9}
