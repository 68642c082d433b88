// Allocating storage, and keeping track of who reads it.
#include "dsl/array.hpp"

#include "dsl/overlap.hpp"

namespace weft::detail {

void retain(const Array* array) noexcept { array->add_reference(); }

void release(const Array* array) noexcept {
  if (array->drop_reference()) delete array;
}

Storage::Storage(backends::Backend& backend, std::size_t bytes, Stream stream)
    : backend_(&backend),
      block_(bytes == 0 ? nullptr : backend.allocate(bytes, stream)),
      bytes_(bytes),
      stream_(stream) {}

Storage::~Storage() {
  if (block_ != nullptr) backend_->release(block_, bytes_, stream_);
}

void Storage::note_write(const Array& written) {
  const std::scoped_lock lock(readings_mutex_);
  for (Reading* reading = readings_; reading != nullptr; reading = reading->next_) {
    if (!overlap(reading->array(), written)) continue;
    reading->is_stale_.store(true, std::memory_order_relaxed);
    reading->unlink();
  }
}

ArrayRef allocate(backends::Backend& backend, const Device& device, DType dtype, const Shape& shape) {
  Ref<Storage> storage(new Storage(backend, ir::size_of(shape) * ir::bytes_of(dtype), device.stream));
  std::byte* data = storage->block();
  return ArrayRef(new Array(std::move(storage), data, dtype, shape, ir::row_major_strides(shape), device));
}

ArrayRef relaid(const Array& array, const Shape& shape, const Strides& strides, std::int64_t offset) {
  std::byte* data = ir::size_of(shape) == 0 ? array.data : array.data + offset * ir::bytes_of(array.dtype);
  return ArrayRef(new Array(array.storage, data, array.dtype, shape, strides, array.device, array.read_only));
}

Reading::Reading(ArrayRef array) : array_(std::move(array)) {
  Storage& storage = *array_->storage;
  const std::scoped_lock lock(storage.readings_mutex_);
  link_ = &storage.readings_;
  next_ = std::exchange(storage.readings_, this);
  if (next_ != nullptr) next_->link_ = &next_;
}

Reading::~Reading() {
  const std::scoped_lock lock(array_->storage->readings_mutex_);
  if (!is_stale()) unlink();
}

void Reading::unlink() {
  *link_ = next_;
  if (next_ != nullptr) next_->link_ = link_;
}

}  // namespace weft::detail
