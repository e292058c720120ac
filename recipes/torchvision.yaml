name: torchvision
git: https://github.com/pytorch/vision
package: torchvision
build:
  kind: wheel
  requires: ["setuptools<70", wheel, ninja]
  produces: torchvision/_C*.so
  variants:
    cuda: {env: {FORCE_CUDA: 1}, device-code: torchvision/_C*.so}
probes:
  - {name: import, import: torchvision}
  - {name: operators, ops: ["torchvision::nms", "torchvision::roi_align"]}
  - name: nms
    code: |
      import torch, torchvision
      boxes = torch.tensor([[0.0, 0, 4, 4], [0, 0, 4, 5], [8, 8, 9, 9]])
      assert torchvision.ops.nms(boxes, torch.tensor([0.9, 0.8, 0.7]), 0.5).tolist() == [0, 2]
  - name: nms-bad-shape
    code: |
      import torch, torchvision
      torchvision.ops.nms(torch.ones(4), torch.ones(1), 0.5)
    raises: {type: RuntimeError, match: boxes should be a 2d tensor}
