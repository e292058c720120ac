name: torch_scatter
git: https://github.com/rusty1s/pytorch_scatter
package: torch-scatter
build:
  kind: wheel
  requires: [setuptools, wheel]
  produces: _scatter_cpu*.so
  # Left to itself it asks the GPU whether to build CUDA code.
  variants:
    cpu: {env: {FORCE_ONLY_CPU: 1}}
    cuda: {env: {FORCE_CUDA: 1}, device-code: _scatter_cuda*.so}
probes:
  - {name: import, import: torch_scatter}
  - {name: operators, ops: ["torch_scatter::scatter_max", "torch_scatter::segment_sum_csr"]}
  - name: scatter-max
    code: |
      import torch, torch_scatter
      values, places = torch_scatter.scatter_max(torch.tensor([1.0, 3, 2]), torch.tensor([0, 0, 1]))
      assert (values.tolist(), places.tolist()) == ([3.0, 2.0], [1, 2])
  - name: scatter-max-cuda
    gpu: true
    code: |
      import torch, torch_scatter
      values, _ = torch_scatter.scatter_max(torch.tensor([1.0, 3, 2]).cuda(), torch.tensor([0, 0, 1]).cuda())
      assert values.tolist() == [3.0, 2.0]
