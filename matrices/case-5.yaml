# fbgemm_gpu, June 2024: the package prints an undefined symbol and carries on, and later an operator is missing.
# The thread never found out whether torch's version or its string ABI was to blame. Here are both.
# It needs micromamba, mamba or conda.
name: case-5
python: 3.10

torch:
  - {version: 2.3.1, requires: ["numpy<2"]}
  - {version: 2.4.1, requires: ["numpy<2"]}
  - {conda: "pytorch=2.4.1=cpu_generic*", id: 2.4.1-conda, requires: ["numpy<2"]}

extensions:
  - {recipe: fbgemm_gpu, releases: [0.7.0, 0.8.0]}

expect:
  - {extension: "*==0.7.0", torch: 2.4.1, cause: torch-version, reason: built for torch 2.3}
  - {extension: "*==0.8.0", torch: 2.3.1, cause: torch-version, reason: built for torch 2.4}
  - {extension: "*", torch: 2.4.1-conda, cause: cxx11-abi, reason: conda-forge builds torch with the new string ABI}
