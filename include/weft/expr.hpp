// Expr: a formula that has not run yet.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <span>
#include <vector>

#include <weft/device.hpp>
#include <weft/dtype.hpp>
#include <weft/index.hpp>
#include <weft/ref.hpp>
#include <weft/scalar.hpp>
#include <weft/shape.hpp>

namespace weft {

class Tensor;

/// A formula: immutable, cheap to copy, and it keeps its tensors alive. Building one checks shapes, dtypes and devices,
/// and runs nothing. It is evaluated when it becomes a `Tensor`.
class WEFT_API Expr {
 public:
  /// An empty handle, which can only be assigned to.
  Expr() = default;
  Expr(const Tensor& tensor);
  Expr(Scalar value);
  template <Number T>
  Expr(T value) : Expr(Scalar(value)) {}

  Expr(const Expr&) = default;
  Expr(Expr&&) noexcept = default;
  Expr& operator=(const Expr&) & = default;
  Expr& operator=(Expr&&) & noexcept = default;
  ~Expr() = default;

  DType dtype() const;
  const Shape& shape() const&;
  /// A copy, since a reference into a temporary would dangle.
  Shape shape() const&& { return shape(); }
  /// The extent of one axis; a negative one counts from the end.
  std::int64_t shape(int axis) const;
  int ndim() const { return static_cast<int>(shape().size()); }
  std::int64_t size() const;
  Device device() const;

  /// Subscripts as in NumPy: integers, `slice`, `all`, `newaxis` and `ellipsis`.
  template <std::convertible_to<Index>... Indices>
  Expr operator()(const Indices&... indices) const {
    return index(std::array<Index, sizeof...(Indices)>{indices...});
  }
  Expr index(std::span<const Index> indices) const;
  /// The axes in reverse order.
  Expr T() const;
  /// The same elements in row-major order. One extent may be -1.
  Expr reshape(const Shape& shape) const;
  Expr astype(DType dtype) const;

  /// Evaluates the formula, and reads the result as `Tensor::item` and `Tensor::to_vector` do.
  template <Element E>
  E item() const;
  template <Element E>
  std::vector<E> to_vector() const;

 private:
  friend detail::Access;
  detail::Ref<const detail::Term> term_;
};

}  // namespace weft
