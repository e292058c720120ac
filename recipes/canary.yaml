# A small extension of our own, which builds against any torch from 1.11 on in well under a minute.
name: canary
source: canary
package: matrix-canary
build:
  kind: wheel
  produces: _canary*.so
  variants:
    cuda: {env: {CANARY_CUDA: 1}, device-code: _canary*.so}
probes:
  - {name: import, import: canary}
  - {name: operators, ops: ["canary::twice"]}
  - name: tensor
    code: |
      import torch, canary
      assert torch.ops.canary.twice(torch.tensor([1.0, 2.0])).tolist() == [2.0, 4.0]
      assert canary.wrap_dim(-1, torch.ones(2, 3, 5)) == 2
  - name: string
    code: |
      import canary
      assert canary.device_index("cuda:3") == 3
  - name: exception
    code: |
      import torch, canary
      canary.wrap_dim(3, torch.ones(2, 3, 5))
    raises: {type: IndexError, match: Dimension out of range}
  - name: kernel
    gpu: true
    code: |
      import torch, canary
      assert torch.ops.canary.twice(torch.tensor([1.0, 2.0]).cuda()).tolist() == [2.0, 4.0]
