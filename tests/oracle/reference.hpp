// The oracle: naive loops over host arrays, which share no code with weft.
//
// Each element is the range of values that weft's contract allows. For exact operations that is one value, sign of zero
// included. Sums and maths functions widen it by their error bound, and later operations carry the range along, so no
// test needs a tolerance of its own.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "oracle/numbers.hpp"

namespace test::reference {

using weft::Dims, weft::Shape;

/// Thrown where the contract gives no usable answer: for an operation that a dtype lacks, for a sum that overflows in
/// some orders only, or for a comparison that rounding could tip either way.
struct Undecided {};

/// `<`, except that -0 comes before +0.
inline bool precedes(Number a, Number b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); }

/// Both ends are NaN, or neither is.
struct Range {
  Number low = 0;
  Number high = 0;

  bool is_nan() const { return std::isnan(low); }
  bool is_exact() const { return !precedes(low, high); }
  bool contains(Number x) const {
    return is_nan() ? std::isnan(x) : !std::isnan(x) && !precedes(x, low) && !precedes(high, x);
  }
};

inline Range exactly(Number x) { return {x, x}; }

struct Array {
  DType dtype = weft::f64;
  Shape shape;
  /// In row-major order.
  std::vector<Range> elements;
  /// Whether it stands for a host scalar.
  bool weak = false;
  /// Whether a product that led to it was rounded. A sum may take that product unrounded.
  bool rounded_product = false;
};

Array from_values(DType dtype, const Shape& shape, std::span<const Number> values);
Array from_tensor(const weft::Tensor& x);
Array from_scalar(weft::Scalar x);

/// Empty if `actual` is what `expected` allows, and otherwise a description of the difference.
std::string mismatch(const weft::Tensor& actual, const Array& expected);

// Views, which here make copies. Axes are not negative.

std::int64_t count_of(const Shape& shape);
Dims row_major_strides(const Shape& shape);
/// `offset + index · strides` for each index into `shape`, in row-major order.
std::vector<std::int64_t> positions(const Shape& shape, const Dims& strides, std::int64_t offset);
Array gather(const Array& x, const Shape& shape, const Dims& strides, std::int64_t offset);

Shape broadcast_shapes(const Shape& a, const Shape& b);
Array broadcast_to(const Array& x, const Shape& shape);
Array permute_dims(const Array& x, const Dims& axes);
Array reshape(Array x, const Shape& shape);
/// Takes no ellipsis.
Array index(const Array& x, std::span<const weft::Index> indices);

// Rearranging. Axes are not negative here either.

using Line = std::vector<Range>;
/// Replaces each line along `axis` by one of `extent` elements.
Array map_lines(const Array& x, int axis, DType dtype, std::int64_t extent,
                const std::function<Line(const Line&)>& map);

Array concat(const Array& a, const Array& b, int axis);
Array flip(const Array& x, int axis);
Array roll(const Array& x, std::int64_t shift, int axis);
Array tile(const Array& x, std::int64_t count, int axis);
Array repeat(const Array& x, std::int64_t count, int axis);
Array pad(const Array& x, weft::Padding width, const Array& value, int axis);
Array pad(const Array& x, weft::Padding width, weft::PadMode mode, int axis);
/// Zeros outside these diagonals of the last two axes.
Array band(Array x, std::int64_t lowest, std::int64_t highest);
Array diagonal(const Array& x, std::int64_t offset);
Array windows(const Array& x, std::int64_t extent, int axis);
/// In these two, a vector of indices picks whole slices.
Array take_along_axis(const Array& x, const Array& indices, int axis);
Array scatter(Array x, const Array& indices, const Array& values, int axis, bool adding);
Array sort(const Array& x, int axis, weft::Direction direction);
Array argsort(const Array& x, int axis, weft::Direction direction);
Array searchsorted(const Array& sorted, const Array& values, weft::Side side);

// Element-wise functions.

/// The dtype in which two operands meet.
DType promote(const Array& a, const Array& b);
/// `range` widened by `slack` each way, and rounded to the real `dtype`.
Range widen(DType dtype, Range range, Number slack);
/// These propagate NaN, and may give either of two zeros.
Range larger(Range a, Range b);
Range smaller(Range a, Range b);

Array astype(const Array& x, DType dtype);
Array logical_not(const Array& x);
Array add(const Array& a, const Array& b);
Array multiply(const Array& a, const Array& b);
Array divide(const Array& a, const Array& b);
Array maximum(const Array& a, const Array& b);
Array minimum(const Array& a, const Array& b);
Array less(const Array& a, const Array& b);
Array where(const Array& condition, const Array& a, const Array& b);

/// A function of weft's, beside what it should compute.
struct Unary {
  const char* name;
  weft::Expr (*formula)(const weft::Expr&);
  Array (*expected)(const Array&);
};
struct Binary {
  const char* name;
  weft::Expr (*formula)(const weft::Expr&, const weft::Expr&);
  Array (*expected)(const Array&, const Array&);
};

std::span<const Unary> exact_unary_functions();
/// A few that stand for the rest.
std::span<const Unary> unary_maths_functions();
std::span<const Binary> arithmetic_functions();
/// Divisions that round, powers, shifts and the like.
std::span<const Binary> rarer_functions();
/// Comparisons, and logical and bitwise operations.
std::span<const Binary> logical_functions();

// Reductions.

struct Reduction {
  const char* name;
  weft::Expr (*formula)(const weft::Expr&, const weft::Axes&, weft::KeepDims);
  /// Reduces the last axis.
  Array (*expected)(const Array&);
};

/// The first is `sum`.
std::span<const Reduction> reductions();
/// Those that take several kernels at any size.
std::span<const Reduction> staged_reductions();
Array reduce(const Reduction& reduction, const Array& x, const Dims& axes, bool keepdims);
Range sum_in_any_order(DType dtype, const Line& terms, bool rounded_product);
Array cumulative(const Array& x, int axis, bool product, weft::Initial initial);
Array matmul(const Array& a, const Array& b);

}  // namespace test::reference
