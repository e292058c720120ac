// Crosses the boundary between an extension and torch in each way that is known to break: an operator
// registration, a tensor's inline accessors, a std::string, and an exception that torch throws.

#include <ATen/ATen.h>
#include <c10/core/WrapDimMinimal.h>
#include <torch/csrc/utils/pybind.h>
#include <torch/library.h>

#ifdef CANARY_CUDA
#include <c10/cuda/CUDAStream.h>
#endif

#include <cstdint>
#include <string>

namespace canary {

#ifdef CANARY_OWN_SYMBOL_MISSING
// As if the file that defines it had been left out of the link.
extern std::int64_t factor;
#else
constexpr std::int64_t factor = 2;
#endif

#ifdef CANARY_CUDA
cudaError_t launch_twice(float* values, std::int64_t count, cudaStream_t stream);
#endif

at::Tensor twice(const at::Tensor& tensor) {
#ifdef CANARY_CUDA
  if (tensor.is_cuda()) {
    at::Tensor result = tensor.contiguous().clone();
    const cudaError_t status =
        launch_twice(result.data_ptr<float>(), result.numel(), c10::cuda::getCurrentCUDAStream());
    TORCH_CHECK(status == cudaSuccess, cudaGetErrorString(status));
    return result;
  }
#endif
  return tensor.mul(at::Scalar(factor));
}

// `dim()` is inline, so it reads the tensor with the layout of the headers that it was compiled with.
std::int64_t wrap_dim(std::int64_t dim, const at::Tensor& tensor) {
  return c10::maybe_wrap_dim(dim, tensor.dim());
}

int device_index(const std::string& device) { return c10::Device(device).index(); }

}  // namespace canary

TORCH_LIBRARY(canary, library) { library.def("twice", &canary::twice); }

// Deliberately without torch's own error wrapper: exceptions depend on the translator that torch registers.
PYBIND11_MODULE(_canary, module) {
  module.def("wrap_dim", &canary::wrap_dim);
  module.def("device_index", &canary::device_index);
}
