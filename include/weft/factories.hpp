// Ways to get a tensor: allocate it, copy it, borrow it, or generate it inside a kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/tensor.hpp>

namespace weft {

/// New row-major storage, which `empty` leaves uninitialised.
WEFT_API Tensor empty(const Shape& shape, DType dtype = f64, const Device& device = cpu());
WEFT_API Tensor zeros(const Shape& shape, DType dtype = f64, const Device& device = cpu());
WEFT_API Tensor ones(const Shape& shape, DType dtype = f64, const Device& device = cpu());

// Generators are formulas, and store nothing. Without a device they join that of the tensors they meet, or the CPU.

/// `value` everywhere; by default in its own `Scalar::dtype`.
WEFT_API Expr full(const Shape& shape, Scalar value, std::optional<DType> dtype = {},
                   std::optional<Device> device = {});
/// `start`, `start + step` and so on, short of `stop`; by default in `i64`, or `f64` if any of the three is real.
WEFT_API Expr arange(Scalar start, Scalar stop, Scalar step = 1, std::optional<DType> dtype = {},
                     std::optional<Device> device = {});
WEFT_API Expr arange(Scalar stop, std::optional<DType> dtype = {}, std::optional<Device> device = {});

/// `count` evenly spaced values from `start` to `stop`, which is the last of them if `endpoint` says so.
WEFT_API Expr linspace(Scalar start, Scalar stop, std::int64_t count, bool endpoint = true,
                       std::optional<DType> dtype = {}, std::optional<Device> device = {});
/// Ones on diagonal `k`, and zeros elsewhere. By default it is square.
WEFT_API Expr eye(std::int64_t rows, std::optional<std::int64_t> columns = {}, std::int64_t k = 0, DType dtype = f64,
                  std::optional<Device> device = {});

// With the shape, dtype and device of `x`.
inline Tensor empty_like(const Expr& x) { return empty(x.shape(), x.dtype(), x.device()); }
inline Tensor zeros_like(const Expr& x) { return zeros(x.shape(), x.dtype(), x.device()); }
inline Tensor ones_like(const Expr& x) { return ones(x.shape(), x.dtype(), x.device()); }
WEFT_API Expr full_like(const Expr& x, Scalar value);

enum class Order : std::uint8_t { row_major, column_major };
inline constexpr Order row_major = Order::row_major;
inline constexpr Order column_major = Order::column_major;

/// How borrowed elements lie in memory: in an order without gaps, or by strides counted in elements.
struct Arrangement {
  Arrangement(Order dense = row_major) : order(dense) {}
  Arrangement(const Strides& steps) : strides(steps) {}
  Arrangement(std::initializer_list<Integer> steps) : strides(Strides(steps)) {}

  Order order = row_major;
  std::optional<Strides> strides;
};

/// Kept alive for as long as any tensor or formula uses the borrowed memory.
using Owner = std::shared_ptr<const void>;

/// A tensor over the caller's memory, with no copy; read-only if the pointer is to `const`. The memory is read when a
/// formula is evaluated, and must be aligned to its dtype.
WEFT_API Tensor borrow(void* data, const Shape& shape, DType dtype, const Arrangement& arrangement = {},
                       const Device& device = cpu(), Owner owner = {});
WEFT_API Tensor borrow(const void* data, const Shape& shape, DType dtype, const Arrangement& arrangement = {},
                       const Device& device = cpu(), Owner owner = {});

template <class E>
  requires Element<std::remove_const_t<E>>
Tensor borrow(E* data, const Shape& shape, const Arrangement& arrangement = {}, const Device& device = cpu(),
              Owner owner = {}) {
  return borrow(data, shape, dtype_of<std::remove_const_t<E>>, arrangement, device, std::move(owner));
}

template <class E>
  requires Element<std::remove_const_t<E>>
Tensor borrow(E* data, const Shape& shape, const Device& device, Owner owner = {}) {
  return borrow(data, shape, row_major, device, std::move(owner));
}

namespace detail {
WEFT_API Tensor copy_from_host(std::span<const std::byte> bytes, DType dtype, const Device& device);
WEFT_API Tensor copy_from_host(const std::vector<bool>& values, const Device& device);
}  // namespace detail

/// A one-dimensional copy of host values.
template <Element E>
Tensor asarray(const std::vector<E>& values, const Device& device = cpu()) {
  if constexpr (std::same_as<E, bool>) {
    return detail::copy_from_host(values, device);
  } else {
    return detail::copy_from_host(std::as_bytes(std::span(values)), dtype_of<E>, device);
  }
}

template <Element E>
Tensor asarray(std::initializer_list<E> values, const Device& device = cpu()) {
  return asarray(std::vector<E>(values), device);
}

}  // namespace weft
