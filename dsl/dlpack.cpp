// Tensors to and from DLPack, with no copy.
#include "dsl/dlpack.hpp"

#include <bit>
#include <memory>

#include <weft/interop.hpp>

#include "backends/cuda/cuda.hpp"
#include "dsl/recording.hpp"

namespace weft {
namespace {

DLDataType data_type(DType dtype) {
  const auto with = [&](int code) {
    return DLDataType{static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
  };
  if (dtype == bool_) return with(dlpack::bool_code);
  if (dtype == bf16) return with(kDLBfloat);
  if (ir::is_integer(dtype)) return with(ir::is_unsigned(dtype) ? kDLUInt : kDLInt);
  return with(ir::part_of(dtype) == dtype ? kDLFloat : kDLComplex);
}

DType dtype_from(DLDataType given) {
  for (int each = 0; each <= static_cast<int>(c128); ++each) {
    const auto dtype = static_cast<DType>(each);
    if (std::bit_cast<std::uint32_t>(data_type(dtype)) == std::bit_cast<std::uint32_t>(given)) return dtype;
  }
  fail("from_dlpack: there is no dtype for code {} with {} bits and {} lanes", given.code, given.bits, given.lanes);
}

Device device_from(const DLDevice& given, Stream stream) {
  // A newer producer may send a value that the enumeration lacks.
  const auto type = std::bit_cast<std::int32_t>(given.device_type);
  if (type == kDLCPU || type == kDLCUDAHost) return cpu();
  if (type == kDLCUDA || type == kDLCUDAManaged) return cuda(given.device_id, stream);
  fail("from_dlpack: device type {} is neither the CPU nor CUDA", type);
}

template <class Managed>
std::shared_ptr<Managed> take_over(Managed* managed) {
  if (managed == nullptr) fail("from_dlpack: the pointer is null");
  return {managed, [](Managed* self) {
            if (self->deleter != nullptr) self->deleter(self);
          }};
}

Tensor imported(const DLTensor& given, bool read_only, Stream stream, Owner owner) {
  if (given.ndim < 0 || given.ndim > max_rank)
    fail("from_dlpack: a tensor has 0 to {} axes, not {}", max_rank, given.ndim);
  if (given.ndim > 0 && given.shape == nullptr) fail("from_dlpack: the shape is null");
  const auto dims = [&](const std::int64_t* values) { return Dims(std::vector(values, values + given.ndim)); };
  const Shape shape = dims(given.shape);
  const Arrangement arrangement = given.strides == nullptr ? Arrangement(row_major) : dims(given.strides);
  const DType dtype = dtype_from(given.dtype);
  const Device device = device_from(given.device, stream);
  // The producer may reuse the memory at once, on any stream.
  if (device != cpu()) owner = backends::cuda::outlasting_work_on(device, std::move(owner));
  void* data = given.data == nullptr ? nullptr : static_cast<std::byte*>(given.data) + given.byte_offset;
  if (read_only) return borrow(static_cast<const void*>(data), shape, dtype, arrangement, device, std::move(owner));
  return borrow(data, shape, dtype, arrangement, device, std::move(owner));
}

/// All that an exported tensor points to.
template <class Managed>
struct Export {
  Managed managed{};
  Shape shape;
  Strides strides;
  Owner storage;
};

template <class Managed>
Managed* exported(const Tensor& tensor, Stream consumer) {
  detail::Tracing::forbid("to_dlpack");
  const detail::Array& array = detail::array_of(tensor);
  const bool on_gpu = array.device != cpu();
  Owner storage = std::make_shared<Tensor>(tensor);
  if (const Device there{array.device.kind, array.device.index, consumer}; on_gpu && there != array.device) {
    storage = backends::cuda::lend(array.device, there, std::move(storage));
  }

  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the device is set below
  auto* result = new Export<Managed>{{}, array.shape, array.strides, std::move(storage)};
  Managed& managed = result->managed;
  managed.dl_tensor = {.data = tensor.size() == 0 ? nullptr : array.data,
                       .device = {on_gpu ? kDLCUDA : kDLCPU, array.device.index},
                       .ndim = tensor.ndim(),
                       .dtype = data_type(array.dtype),
                       .shape = &result->shape[0],
                       .strides = &result->strides[0],
                       .byte_offset = 0};
  managed.manager_ctx = result;
  managed.deleter = [](Managed* self) { delete static_cast<Export<Managed>*>(self->manager_ctx); };
  return &managed;
}

}  // namespace

Tensor from_dlpack(DLManagedTensorVersioned* managed, Stream stream) {
  Owner owner = take_over(managed);
  // Only the fields up to the deleter are the same in every version.
  if (const auto [major, minor] = managed->version; major != dlpack::major_version) {
    fail("from_dlpack: weft reads version {} of DLPack, not {}.{}", dlpack::major_version, major, minor);
  }
  return imported(managed->dl_tensor, (managed->flags & dlpack::read_only_flag) != 0, stream, std::move(owner));
}

Tensor from_dlpack(DLManagedTensor* managed, Stream stream) {
  Owner owner = take_over(managed);
  return imported(managed->dl_tensor, false, stream, std::move(owner));
}

DLManagedTensorVersioned* to_dlpack(const Tensor& tensor, Stream consumer) {
  auto* managed = exported<DLManagedTensorVersioned>(tensor, consumer);
  managed->version = {dlpack::major_version, 0};
  managed->flags = detail::array_of(tensor).read_only ? dlpack::read_only_flag : 0;
  return managed;
}

DLManagedTensor* to_legacy_dlpack(const Tensor& tensor, Stream consumer) {
  if (detail::array_of(tensor).read_only) {
    fail("to_legacy_dlpack: this form cannot say that a tensor is read-only; use to_dlpack, or pass a copy");
  }
  return exported<DLManagedTensor>(tensor, consumer);
}

}  // namespace weft
