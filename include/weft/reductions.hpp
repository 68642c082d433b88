// Reductions over any set of axes. Their bits do not depend on the run, or on the number of threads.
#pragma once

#include <concepts>
#include <optional>

#include <weft/tensor.hpp>

namespace weft {

/// What `var` subtracts from the count before dividing: `Correction{1}` gives the sample variance.
struct Correction {
  double value = 0;
};

/// No less accurate than pairwise summation. `sum` and `prod` take booleans and integers in `i64`, or
/// in `u64` if they are unsigned, and accumulate 16-bit reals in `f32`.
WEFT_API Expr sum(const Expr& x, const Axes& axes = {}, KeepDims keep = {});
WEFT_API Expr prod(const Expr& x, const Axes& axes = {}, KeepDims keep = {});
/// `mean` and `var` take booleans and integers in `f64`.
WEFT_API Expr mean(const Expr& x, const Axes& axes = {}, KeepDims keep = {});
/// The mean squared deviation from the mean. NaN if the correction is not less than the count.
WEFT_API Expr var(const Expr& x, const Axes& axes = {}, KeepDims keep = {}, Correction correction = {});
inline Expr var(const Expr& x, const Axes& axes, Correction correction) { return var(x, axes, {}, correction); }

/// The square root of `var`.
WEFT_API Expr stddev(const Expr& x, const Axes& axes = {}, KeepDims keep = {}, Correction correction = {});
inline Expr stddev(const Expr& x, const Axes& axes, Correction correction) { return stddev(x, axes, {}, correction); }
/// Sums over the axes along which `shape` broadcasts to that of `x`, and so gives a result of `shape`.
WEFT_API Expr sum_to(const Expr& x, const Shape& shape);

/// These propagate NaN, and throw if a reduced axis is empty.
WEFT_API Expr max(const Expr& x, const Axes& axes = {}, KeepDims keep = {});
WEFT_API Expr min(const Expr& x, const Axes& axes = {}, KeepDims keep = {});
/// The `i64` position of the first NaN, else of the first extreme, counted in row-major order over the reduced axes.
WEFT_API Expr argmax(const Expr& x, const Axes& axes = {}, KeepDims keep = {});
WEFT_API Expr argmin(const Expr& x, const Axes& axes = {}, KeepDims keep = {});

/// Anything but zero is true. `all(x, axes, keep)` is a call on the `all` of index.hpp.
WEFT_API Expr any(const Expr& x, const Axes& axes = {}, KeepDims keep = {});
WEFT_API Expr count_nonzero(const Expr& x, const Axes& axes = {}, KeepDims keep = {});

/// These leave NaN out. Where that leaves nothing, `nansum` gives 0 and the others NaN.
WEFT_API Expr nansum(const Expr& x, const Axes& axes = {}, KeepDims keep = {});
WEFT_API Expr nanmean(const Expr& x, const Axes& axes = {}, KeepDims keep = {});
WEFT_API Expr nanmax(const Expr& x, const Axes& axes = {}, KeepDims keep = {});
WEFT_API Expr nanmin(const Expr& x, const Axes& axes = {}, KeepDims keep = {});

/// The p-norm, for any `order`: 0 counts, and an infinite one takes the largest or the smallest magnitude.
WEFT_API Expr vector_norm(const Expr& x, const Axes& axes = {}, KeepDims keep = {}, double order = 2);
/// The sum of `conj(a) * b` along `axis`.
WEFT_API Expr vecdot(const Expr& a, const Expr& b, int axis = -1);

// These do not overflow on the way, and take 16-bit reals in `f32`.
WEFT_API Expr logsumexp(const Expr& x, const Axes& axes = {}, KeepDims keep = {});
WEFT_API Expr softmax(const Expr& x, const Axes& axes = -1);
WEFT_API Expr log_softmax(const Expr& x, const Axes& axes = -1);

// A gain or a bias is a tensor, or `none`.

/// (x - mean) / sqrt(var + epsilon) * gain + bias, over the last axis unless told otherwise.
WEFT_API Expr layer_norm(const Expr& x, const std::optional<Expr>& gain = {}, const std::optional<Expr>& bias = {},
                         double epsilon = 1e-5, const Axes& axes = -1);
/// x / sqrt(mean(x * x) + epsilon) * gain.
WEFT_API Expr rms_norm(const Expr& x, const std::optional<Expr>& gain = {}, double epsilon = 1e-5,
                       const Axes& axes = -1);

enum class Initial : bool { omit, include };
/// Running totals, in the dtype of `sum` and `prod`. `Initial::include` puts the identity first.
WEFT_API Expr cumulative_sum(const Expr& x, int axis = -1, Initial initial = {});
WEFT_API Expr cumulative_prod(const Expr& x, int axis = -1, Initial initial = {});

namespace detail {
template <class T>
concept Operand = std::floating_point<T> || std::same_as<T, Expr> || std::same_as<T, Tensor>;
}

template <detail::Operand use_maximum_to_compare_two_operands>
Expr max(const Expr&, const use_maximum_to_compare_two_operands&) = delete;
template <detail::Operand use_minimum_to_compare_two_operands>
Expr min(const Expr&, const use_minimum_to_compare_two_operands&) = delete;

}  // namespace weft
