# A plain CMake library with no Python package. The build needs OpenCL on the host, and commits from before
# dlprimitives became a submodule look for it in /opt/dlprim. Build it against a CPU torch.
name: pytorch_dlprim
git: https://github.com/artyom-beilis/pytorch_dlprim
build:
  kind: cmake
  requires: ["cmake<4", ninja]
  args: [-DCMAKE_BUILD_TYPE=RelWithDebInfo]
probes:
  - {name: load, load: "*pt_ocl*.so"}
