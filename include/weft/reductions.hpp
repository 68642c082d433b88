// Reductions over any set of axes. Their bits do not depend on the run, or on the number of threads.
#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <vector>

#include <weft/tensor.hpp>

namespace weft {

/// The axes to reduce: one, a list, or by default all. Negative ones count from the end.
struct Axes {
  Axes() = default;
  template <std::integral T>
  Axes(T axis) : list(Dims{axis}) {}
  Axes(std::initializer_list<Integer> axes) : list(Dims(axes)) {}
  Axes(const Dims& axes) : list(axes) {}
  template <std::integral T>
  Axes(const std::vector<T>& axes) : list(Dims(axes)) {}

  std::optional<Dims> list;
};

enum class KeepDims : bool { no, yes };
/// Leaves the reduced axes in place with extent 1, so that the result broadcasts against the input.
inline constexpr KeepDims keepdims = KeepDims::yes;

/// What `var` subtracts from the count before dividing: `Correction{1}` gives the sample variance.
struct Correction {
  double value = 0;
};

/// No less accurate than pairwise summation. `sum` and `prod` take booleans and integers in `i64`.
WEFT_API Expr sum(const Expr& x, const Axes& axes = {}, KeepDims keep = {});
WEFT_API Expr prod(const Expr& x, const Axes& axes = {}, KeepDims keep = {});
/// `mean` and `var` take booleans and integers in `f64`.
WEFT_API Expr mean(const Expr& x, const Axes& axes = {}, KeepDims keep = {});
/// The mean squared deviation from the mean. NaN if the correction is not less than the count.
WEFT_API Expr var(const Expr& x, const Axes& axes = {}, KeepDims keep = {}, Correction correction = {});
inline Expr var(const Expr& x, const Axes& axes, Correction correction) { return var(x, axes, {}, correction); }

/// These propagate NaN, and throw if a reduced axis is empty.
WEFT_API Expr max(const Expr& x, const Axes& axes = {}, KeepDims keep = {});
WEFT_API Expr min(const Expr& x, const Axes& axes = {}, KeepDims keep = {});
/// The `i64` position of the first NaN, else of the first extreme, counted in row-major order over the reduced axes.
WEFT_API Expr argmax(const Expr& x, const Axes& axes = {}, KeepDims keep = {});
WEFT_API Expr argmin(const Expr& x, const Axes& axes = {}, KeepDims keep = {});

namespace detail {
template <class T>
concept Operand = std::floating_point<T> || std::same_as<T, Expr> || std::same_as<T, Tensor>;
}

template <detail::Operand use_maximum_to_compare_two_operands>
Expr max(const Expr&, const use_maximum_to_compare_two_operands&) = delete;
template <detail::Operand use_minimum_to_compare_two_operands>
Expr min(const Expr&, const use_minimum_to_compare_two_operands&) = delete;

}  // namespace weft
