# Its releases here are the CPU ones. 0.6 goes with torch 2.2, 0.7 with 2.3, 0.8 with 2.4 and 1.0 with 2.5.
name: fbgemm_gpu
git: https://github.com/pytorch/FBGEMM
package: fbgemm-gpu-cpu
requires: [numpy]
build:
  kind: wheel
  folder: fbgemm_gpu
  requires: [setuptools, wheel, "cmake<4", ninja, scikit-build, jinja2, tabulate, setuptools_git_versioning, numpy]
  args: [--package_channel=release]
  # Later commits spell this option --build-variant.
  variants:
    cpu: {args: [--package_variant=cpu]}
    cuda: {args: [--package_variant=cuda], device-code: fbgemm_gpu*.so}
probes:
  - {name: import, import: fbgemm_gpu}
  - {name: operators, ops: ["fbgemm::jagged_2d_to_dense", "fbgemm::asynchronous_complete_cumsum"]}
  - name: jagged-to-dense
    code: |
      import torch, fbgemm_gpu
      dense = torch.ops.fbgemm.jagged_2d_to_dense(torch.ones(3, 2), torch.tensor([0, 1, 3]), 2)
      assert dense.tolist() == [[[1, 1], [0, 0]], [[1, 1], [1, 1]]]
