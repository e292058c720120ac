# Its releases on the default index are the CPU ones here. 0.6 goes with torch 2.2, 0.7 with 2.3, 0.8 with 2.4 and
# 1.0 with 2.5.
name: fbgemm_gpu
git: https://github.com/pytorch/FBGEMM
package: fbgemm-gpu-cpu
variant-package: fbgemm-gpu
requires: [numpy]
build:
  folder: fbgemm_gpu
  # Its setup.py takes the version for a string, which it is not from setuptools_git_versioning 3. Its CMake files run
  # patchelf on each library.
  requires: [setuptools, wheel, "cmake<4", ninja, scikit-build, jinja2, tabulate, "setuptools_git_versioning<3", numpy,
             patchelf]
  # Its options have been renamed twice, and setuptools refuses any that this setup.py does not take for itself.
  command: |
    takes() { grep -qF -e "\"$1\"" setup.py; }
    if takes --build-variant; then set -- --build-variant="$VARIANT"
    elif takes --package_variant; then set -- --package_variant="$VARIANT"
    elif [ "$VARIANT" = cpu ]; then set -- --cpu_only
    fi
    if takes --package_channel; then set -- "$@" --package_channel=release; fi
    python setup.py bdist_wheel --dist-dir={out} "$@"
  min-gpu-arch: 7.0
  env: {VARIANT: cpu}
  variants:
    cuda: {env: {VARIANT: cuda}, device-code: fbgemm_gpu*.so}
    rocm*: {env: {VARIANT: rocm}}
probes:
  - {name: import, import: fbgemm_gpu}
  - {name: operators, ops: ["fbgemm::jagged_2d_to_dense", "fbgemm::asynchronous_complete_cumsum"]}
  - name: jagged-to-dense
    code: |
      import torch, fbgemm_gpu
      dense = torch.ops.fbgemm.jagged_2d_to_dense(torch.ones(3, 2), torch.tensor([0, 1, 3]), 2)
      assert dense.tolist() == [[[1, 1], [0, 0]], [[1, 1], [1, 1]]]
