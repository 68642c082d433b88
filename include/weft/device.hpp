// Where tensors live and kernels run.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <weft/export.hpp>

struct CUstream_st;

namespace weft {

/// The same type as `cudaStream_t` and `CUstream`.
using Stream = CUstream_st*;

/// The CPU, or one stream of one GPU. All the tensors in a formula must be on equal devices.
struct Device {
  enum class Kind : std::uint8_t { cpu, cuda };

  Kind kind = Kind::cpu;
  int index = 0;
  Stream stream = nullptr;

  friend bool operator==(const Device&, const Device&) = default;
};

constexpr Device cpu() { return {}; }

/// A GPU's primary context, on the given stream or else the default one. Throws if that GPU cannot be used.
WEFT_API Device cuda(int index = 0, Stream stream = nullptr);

/// Reads `cpu`, `cuda` or `cuda:N`.
WEFT_API Device parse_device(std::string_view name);
WEFT_API std::string to_string(const Device& device);

/// How many GPUs can be used: 0 where there is no driver, or weft was built without CUDA.
WEFT_API int cuda_device_count();

/// Waits for the work queued on `device`.
WEFT_API void synchronize(const Device& device);
/// Waits for the work queued on every GPU that weft has used.
WEFT_API void synchronize();

}  // namespace weft
