// What the tests that use weft as an application does have in common.
#pragma once

#include <vector>

#include <weft/weft.hpp>

#include "dsl/dlpack.hpp"
#include "support.hpp"

namespace test {

using weft::Device, weft::Tensor;
using Floats = std::vector<float>;

inline Tensor one_two_three(const Device& device = weft::cuda()) { return weft::asarray<float>({1, 2, 3}, device); }

/// Compiles, allocates, launches, multiplies and copies.
inline float use_everything(const Device& device = weft::cuda()) {
  const Tensor x = pad(one_two_three(device).reshape({1, 3}), {{0, 20}});
  return Tensor(matmul(x, x.T()))(0, 0).item<float>() * 2;
}

/// Bytes of the pool that `tensor` came from.
inline std::size_t pool_bytes(const Tensor& tensor, CUmemPool_attribute which) {
  const CurrentContext context;
  CUmemoryPool pool = nullptr;
  cuuint64_t bytes = 0;
  const auto address = reinterpret_cast<CUdeviceptr>(tensor.data<float>());
  succeed(DRIVER(cuPointerGetAttribute)(static_cast<void*>(&pool), CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, address));
  succeed(DRIVER(cuMemPoolGetAttribute)(pool, which, &bytes));
  return bytes;
}

/// Another library, which offers three floats on GPU 0 through DLPack.
struct Producer {
  explicit Producer(float* data) { managed.dl_tensor.data = data; }

  static void take_back(DLManagedTensor* tensor) {
    auto& self = *static_cast<Producer*>(tensor->manager_ctx);
    self.is_given_back = true;
    self.context_then = current_context();
  }

  std::int64_t extent = 3;
  bool is_given_back = false;
  CUcontext context_then = nullptr;
  DLManagedTensor managed{{nullptr, {kDLCUDA, 0}, 1, {kDLFloat, 32, 1}, &extent, nullptr, 0}, this, take_back};
};

}  // namespace test
