# Archived upstream. The build needs LLVM 7 or later, glog, protobuf, libpng, Boost and fmt on the host.
name: torch_glow
git: https://github.com/pytorch/glow
package: torch_glow
build:
  kind: wheel
  folder: torch_glow
  requires: ["setuptools<70", wheel, "cmake<4", ninja, pytest-runner]
probes:
  - {name: import, import: [torch, torch_glow, torch_glow._torch_glow]}
  - name: backend-name
    code: |
      import torch, torch_glow
      torch_glow.setGlowBackend("Interpreter")
      assert torch_glow.getGlowBackendName() == "Interpreter"
