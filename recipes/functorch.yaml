# v0.1.1 goes with torch 1.11, v0.2.0 with 1.12.0 and v0.2.1 with 1.12.1. From 1.13 it is part of torch.
name: functorch
git: https://github.com/pytorch/functorch
package: functorch
build: {kind: wheel, requires: ["setuptools<70", wheel, ninja]}
probes:
  - {name: import, import: functorch}
  - name: vmap
    code: |
      import torch, functorch
      x = torch.arange(6.0).reshape(2, 3)
      assert functorch.vmap(torch.sum)(x).tolist() == [3.0, 12.0]
  # torch throws inside functorch's module. Only a shared pybind11 runtime turns that into an IndexError.
  - name: vmap-out-dims
    code: |
      import torch, functorch
      functorch.vmap(lambda x: x, out_dims=3)(torch.randn(2, 3, 5))
    raises: {type: IndexError, match: Dimension out of range}
  # Without a batching rule vmap falls back to a loop, warns, and takes five to ten times as long.
  - name: slogdet
    setup: |
      import torch, functorch
      batch = torch.randn(256, 4, 4)
      batched = functorch.vmap(torch.linalg.slogdet)
    benchmark: batched(batch)
    forbid-warnings: not yet implemented the batching rule for aten::_?linalg_slogdet
