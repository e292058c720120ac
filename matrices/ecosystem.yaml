# Much-used packages against every torch from 2.0, from the default index. It is for reading, not for running:
#
#   matrix check ecosystem --format html -o ecosystem.html
#
# The first time, that fetches about 2.5 GB. Python 3.11 is one that all of these torches have wheels for.
name: ecosystem
python: 3.11
torch:
  - {version: ">=2.0"}
extensions:
  - {recipe: torchvision, releases: ">=0.15"}
  - {recipe: torchaudio, releases: ">=2.0"}
  - {recipe: {name: torchcodec}, releases: ">=0.1"}
  - {recipe: torchtext, releases: ">=0.15"}
  - {recipe: {name: torchdata}, releases: ">=0.6,<0.10"}
  - {recipe: {name: torchao}, releases: ">=0.9,<0.17"}
  - {recipe: {name: xformers}, releases: ">=0.0.29,<0.0.36"}
  - {recipe: fbgemm_gpu, releases: ">=0.5"}
  - {recipe: {name: torchrl}, releases: ">=0.5"}
  - {recipe: {name: vllm}, releases: ">=0.10", latest: 2}
  - {recipe: {name: autoawq-kernels, probes: {name: import, import: [torch, awq_ext]}}, releases: ">=0.0.7"}
  - {recipe: {name: intel-extension-for-pytorch}, releases: ">=2.6"}
  - {recipe: {name: fairseq2n}, releases: ">=0.3", latest: 6}
  - {recipe: {name: metatensor-torch, probes: {name: import, import: metatensor.torch}}, releases: ">=0.7", latest: 4}
  - {recipe: {name: vesin-torch, probes: {name: import, import: vesin_torch}}, releases: ">=0.6.2", latest: 4}
  - {recipe: {name: sphericart-torch, probes: {name: import, import: sphericart.torch}}, releases: ">=1", latest: 4}
  # These have no binaries. What breaks them is a Python name that a release of torch lacks.
  - {recipe: {name: torch-geometric, probes: {name: import, import: torch_geometric}}, releases: ">=2.4", latest: 4}
  - {recipe: {name: timm}, releases: ">=1", latest: 3}
  - {recipe: {name: transformers}, releases: ">=4.40", latest: 2}
  - {recipe: {name: diffusers}, releases: ">=0.30", latest: 2}
  - {recipe: {name: accelerate}, releases: ">=1", latest: 2}
  - {recipe: {name: lightning}, releases: ">=2", latest: 2}
  - {recipe: {name: torchmetrics}, releases: ">=1", latest: 2}
  - {recipe: {name: kornia}, releases: ">=0.7", latest: 2}
  - {recipe: {name: speechbrain}, releases: ">=1", latest: 3}
  - {recipe: {name: e3nn}, releases: ">=0.5", latest: 2}
  - {recipe: {name: monai}, releases: ">=1.3", latest: 2}
expect:
  - {extension: "*", reason: most releases are made for one torch}
