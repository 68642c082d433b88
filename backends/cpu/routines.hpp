// The operations whose steps depend on each other, and so suit a plain loop or a library better than a fused kernel.
#pragma once

#include <functional>
#include <memory>

#include "backends/backend.hpp"

namespace weft::backends::cpu {

std::unique_ptr<Call> prepare_routine(const Routine& routine);

/// The addresses of a routine's operands, and then of its result.
class Buffers {
 public:
  explicit Buffers(std::span<const ir::Bits> addresses) : addresses_(addresses) {}

  template <class T>
  const T* operand(std::size_t i) const {
    return reinterpret_cast<const T*>(addresses_[i]);
  }
  template <class T>
  T* result() const {
    return reinterpret_cast<T*>(addresses_.back());
  }

 private:
  std::span<const ir::Bits> addresses_;
};

/// A routine works along the middle axis of three.
struct Extents {
  explicit Extents(const Shape& shape) : outer(shape[0]), length(shape[1]), inner(shape[2]) {}

  std::int64_t outer, length, inner;
};

/// Fewer elements than this are not worth a second thread.
inline constexpr std::int64_t min_shared_elements = 1 << 14;

void run_sort(const Routine& routine, Buffers buffers);

}  // namespace weft::backends::cpu
