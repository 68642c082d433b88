// What a library needs of weft to exchange tensors between processes, as weft::mpi does.
#pragma once

#include <cstddef>
#include <memory>

#include <weft/tensor.hpp>

namespace weft::exchange {

/// The first element, on the tensor's device, whatever its dtype.
WEFT_API const std::byte* address_of(const Tensor& x);

/// Copies between two contiguous tensors of one shape and dtype that do not overlap, on any two devices. It waits, as
/// `Tensor::to` does, if one is on the CPU.
WEFT_API void copy(const Tensor& to, const Tensor& from);

/// Memory for `borrow` that is not from weft's pool, whose memory CUDA's interprocess handles refuse. It is on `gpu`,
/// or with `Device::Kind::cpu` it is pinned host memory.
WEFT_API std::shared_ptr<std::byte> allocate(std::size_t bytes, Device::Kind place, const Device& gpu);

/// Makes the GPU's primary context current on this thread, until this thread drops the result.
[[nodiscard]] WEFT_API std::shared_ptr<const void> make_current(const Device& gpu);

/// Lowers the default of `threads()`, for one of `processes` that share a cgroup's quota, to whom `cores` of the
/// host's fall. `set_threads` and `WEFT_THREADS` still win.
WEFT_API void share_host(int cores, int processes);

}  // namespace weft::exchange
