// What a Tensor points to: a layout over shared storage.
#pragma once

#include <atomic>

#include <weft/factories.hpp>

#include "backends/backend.hpp"
#include "dsl/counted.hpp"
#include "ir/fork.hpp"
#include "ir/shape.hpp"

namespace weft::detail {

class Reading;

/// Memory that weft allocated or borrowed, and the formulas that are waiting to read it.
class Storage : public Counted<Storage> {
 public:
  Storage(backends::Backend& backend, std::size_t bytes, Stream stream);
  explicit Storage(Owner owner) : owner_(std::move(owner)) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  bool is_borrowed() const { return backend_ == nullptr; }
  /// Null if it is borrowed or empty.
  std::byte* block() const { return block_; }
  /// Makes every reading of an element of `written` stale.
  void note_write(const Array& written);

 private:
  friend Reading;

  backends::Backend* backend_ = nullptr;
  std::byte* block_ = nullptr;
  std::size_t bytes_ = 0;
  Stream stream_ = nullptr;
  Owner owner_;

  Mutex readings_mutex_;
  Reading* readings_ = nullptr;
};

inline void retain(const Storage* storage) noexcept { storage->add_reference(); }
inline void release(const Storage* storage) noexcept {
  if (storage->drop_reference()) delete storage;
}

struct Array : Counted<Array> {
  Array(Ref<Storage> memory, std::byte* first, DType type, const Shape& extents, const Strides& steps,
        const Device& place, bool is_read_only = false)
      : storage(std::move(memory)),
        data(first),
        dtype(type),
        read_only(is_read_only),
        device(place),
        shape(extents),
        strides(steps) {}

  Ref<Storage> storage;
  std::byte* data;
  DType dtype;
  bool read_only;
  Device device;
  Shape shape;
  Strides strides;

  void note_write() const { storage->note_write(*this); }
  ir::Bits address() const { return reinterpret_cast<ir::Bits>(data); }
  bool is_aligned_for(const backends::Target& target) const { return (address() & (target.alignment - 1)) == 0; }
};

using ArrayRef = Ref<const Array>;

/// Uninitialised and row-major. `shape` has been checked.
ArrayRef allocate(backends::Backend& backend, const Device& device, DType dtype, const Shape& shape);

/// The same storage, from `offset` elements further on.
ArrayRef relaid(const Array& array, const Shape& shape, const Strides& strides, std::int64_t offset = 0);

/// A formula's hold on an array. It goes stale when weft overwrites any of the array's elements, so that the formula
/// cannot silently give a different value from the one that it stood for.
class Reading {
 public:
  explicit Reading(ArrayRef array);
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  ~Reading();

  const Array& array() const { return *array_; }
  bool is_stale() const { return is_stale_.load(std::memory_order_relaxed); }

 private:
  friend Storage;
  void unlink();

  ArrayRef array_;
  std::atomic<bool> is_stale_ = false;
  // Its place in the storage's list, for as long as it is fresh.
  Reading* next_ = nullptr;
  Reading** link_ = nullptr;
};

}  // namespace weft::detail
