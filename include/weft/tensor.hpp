// Tensor: data on a device.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include <weft/expr.hpp>

namespace weft {

/// A shared handle to storage, with a dtype, a shape, strides and a device. Copies and views share the storage, and a
/// `const` handle may still write to it.
class WEFT_API Tensor {
 public:
  /// An empty handle, which can only be assigned to.
  Tensor() = default;
  /// Evaluates `formula` into new row-major storage.
  Tensor(const Expr& formula);

  Tensor(const Tensor&) = default;
  Tensor(Tensor&&) noexcept = default;
  ~Tensor() = default;

  // `=` rebinds the handle, as in NumPy. On a temporary, as in `x(0) = e`, that would do nothing: use `assign`.
  Tensor& operator=(const Tensor&) & = default;
  Tensor& operator=(Tensor&&) & noexcept = default;
  /// Throws if this handle borrows the caller's memory, which would silently stay as it was.
  Tensor& operator=(const Expr& formula) &;

  DType dtype() const;
  const Shape& shape() const&;
  /// A copy, since a reference into a temporary would dangle.
  Shape shape() const&& { return shape(); }
  /// The extent of one axis; a negative one counts from the end.
  std::int64_t shape(int axis) const;
  const Strides& strides() const&;
  Strides strides() const&& { return strides(); }
  int ndim() const { return static_cast<int>(shape().size()); }
  std::int64_t size() const;
  Device device() const;
  /// Whether the elements lie in row-major order, without gaps.
  bool is_contiguous() const;

  /// A view, by subscripts as in NumPy: integers, `slice`, `all`, `newaxis` and `ellipsis`.
  template <std::convertible_to<Index>... Indices>
  Tensor operator()(const Indices&... indices) const {
    return index(std::array<Index, sizeof...(Indices)>{indices...});
  }
  Tensor index(std::span<const Index> indices) const;
  /// A view with the axes in reverse order.
  Tensor T() const;
  /// A view where the strides allow one, and otherwise a copy, as in NumPy. One extent may be -1.
  Tensor reshape(const Shape& shape) const;
  Expr astype(DType dtype) const;
  /// The same values in new row-major storage.
  Tensor copy() const;
  /// This tensor if it is already on `device`, and otherwise a row-major copy there.
  Tensor to(const Device& device) const;

  /// Writes `value` in place, broadcast to this shape and cast to this dtype, as if all inputs were read first.
  void assign(const Expr& value) const;
  // As in NumPy, these refuse a result of a wider kind than this tensor's, such as a float for an integer.
  const Tensor& operator+=(const Expr& value) const;
  const Tensor& operator-=(const Expr& value) const;
  const Tensor& operator*=(const Expr& value) const;
  const Tensor& operator/=(const Expr& value) const;
  const Tensor& operator%=(const Expr& value) const;
  const Tensor& operator&=(const Expr& value) const;
  const Tensor& operator|=(const Expr& value) const;
  const Tensor& operator^=(const Expr& value) const;
  const Tensor& operator<<=(const Expr& value) const;
  const Tensor& operator>>=(const Expr& value) const;

  /// The address, on the tensor's device, of the first element. `E` must be its dtype, and `const` if it is read-only.
  template <class E>
    requires Element<std::remove_const_t<E>>
  E* data() const {
    return reinterpret_cast<E*>(bytes(dtype_of<std::remove_const_t<E>>, !std::is_const_v<E>));
  }

  /// The only element, cast to `E`. Waits for the device.
  template <Element E>
  E item() const {
    Stored<E> value{};
    require_one_element();
    read(dtype_of<E>, std::as_writable_bytes(std::span(&value, 1)));
    return static_cast<E>(value);
  }

  /// All elements in row-major order, cast to `E`. Waits for the device.
  template <Element E>
  std::vector<E> to_vector() const {
    std::vector<Stored<E>> values(static_cast<std::size_t>(size()));
    read(dtype_of<E>, std::as_writable_bytes(std::span(values)));
    if constexpr (std::same_as<E, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }

 private:
  friend detail::Access;

  /// Borrowed memory may hold any byte for `true`.
  template <class E>
  using Stored = std::conditional_t<std::same_as<E, bool>, std::uint8_t, E>;

  const Tensor& update(std::string_view operation, const Expr& result) const;
  std::byte* bytes(DType dtype, bool for_writing) const;
  void require_one_element() const;
  void read(DType dtype, std::span<std::byte> out) const;

  detail::Ref<const detail::Array> array_;
};

template <Element E>
E Expr::item() const {
  return Tensor(astype(dtype_of<E>)).template item<E>();
}

template <Element E>
std::vector<E> Expr::to_vector() const {
  return Tensor(astype(dtype_of<E>)).template to_vector<E>();
}

}  // namespace weft
