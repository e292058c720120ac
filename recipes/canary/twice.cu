// The canary's kernel. It includes nothing of torch, so nvcc takes a second over it.

#include <cuda_runtime.h>

#include <cstdint>

namespace canary {
namespace {

constexpr int block = 256;

__global__ void twice_each(float* values, std::int64_t count) {
  const std::int64_t place = static_cast<std::int64_t>(blockIdx.x) * block + threadIdx.x;
  if (place < count) values[place] *= 2;
}

}  // namespace

cudaError_t launch_twice(float* values, std::int64_t count, cudaStream_t stream) {
  twice_each<<<count / block + 1, block, 0, stream>>>(values, count);
  return cudaGetLastError();
}

}  // namespace canary
