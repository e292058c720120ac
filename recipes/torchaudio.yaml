name: torchaudio
git: https://github.com/pytorch/audio
package: torchaudio
build:
  kind: wheel
  requires: ["setuptools<70", wheel, "cmake<4", ninja]
  # With these on, the build downloads SoX and FFmpeg.
  env: {BUILD_SOX: 0, USE_FFMPEG: 0}
  variants:
    cpu: {env: {USE_CUDA: 0}}
    cuda: {env: {USE_CUDA: 1}, device-code: libtorchaudio*.so}
# It ships a library for each FFmpeg major version and one for SoX, and uses whichever the host can load.
optional: ["*ffmpeg*", "*sox*"]
probes:
  - {name: import, import: torchaudio}
  - {name: operators, ops: ["torchaudio::_lfilter_core_loop"]}
  - name: lfilter
    code: |
      import torch, torchaudio
      decay = torchaudio.functional.lfilter(
          torch.tensor([1.0, 0, 0]), torch.tensor([1.0, -0.5]), torch.tensor([1.0, 0]))
      assert decay.tolist() == [1.0, 0.5, 0.25]
