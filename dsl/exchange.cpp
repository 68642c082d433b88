// Addresses, memory and contexts for libraries that send tensors elsewhere.
#include <weft/exchange.hpp>

#include "backends/cuda/cuda.hpp"
#include "dsl/recording.hpp"

namespace weft {
namespace {

int index_of_gpu(std::string_view operation, const Device& device) {
  if (device.kind != Device::Kind::cuda) fail("{}: takes a GPU, not {}", operation, device);
  return device.index;
}

}  // namespace

const std::byte* exchange::address_of(const Tensor& x) {
  detail::Tracing::forbid("address_of");
  return detail::array_of(x).data;
}

std::shared_ptr<std::byte> exchange::allocate(std::size_t bytes, Device::Kind place, const Device& gpu) {
  const int index = index_of_gpu("allocate", gpu);
  return bytes == 0 ? nullptr : backends::cuda::allocate_unpooled(index, bytes, place);
}

std::shared_ptr<const void> exchange::make_current(const Device& gpu) {
  return backends::cuda::make_current(index_of_gpu("make_current", gpu));
}

}  // namespace weft
