// Rearranging elements.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <vector>

#include <weft/tensor.hpp>

namespace weft {

// These only change strides. A view of a tensor is a tensor over the same storage, and can be assigned to unless it
// repeats elements. A view of a formula is a formula.

template <class T>
concept Viewable = std::same_as<T, Tensor> || std::same_as<T, Expr>;

/// Axis `i` of the result is axis `axes[i]` of `x`.
template <Viewable X>
WEFT_API X permute_dims(const X& x, const Dims& axes);
template <Viewable X>
WEFT_API X moveaxis(const X& x, int from, int to);
/// Exchanges the last two axes.
template <Viewable X>
WEFT_API X matrix_transpose(const X& x);
template <Viewable X>
WEFT_API X broadcast_to(const X& x, const Shape& shape);
template <Viewable X>
WEFT_API X flip(const X& x, const Axes& axes = {});
template <Viewable X>
WEFT_API X expand_dims(const X& x, int axis = 0);
/// Drops axes of extent 1: by default, all of them.
template <Viewable X>
WEFT_API X squeeze(const X& x, const Axes& axes = {});
/// Of the last two axes. A positive offset lies above the main diagonal.
template <Viewable X>
WEFT_API X diagonal(const X& x, std::int64_t offset = 0);
/// Every window of extents `window` along `axes`, by default the last ones. The windows' own axes come last.
template <Viewable X>
WEFT_API X sliding_window_view(const X& x, const Shape& window, const Axes& axes = {});
/// One view for each position along `axis`, without that axis.
template <Viewable X>
WEFT_API std::vector<X> unstack(const X& x, int axis = 0);
template <Viewable X>
X transpose(const X& x) {
  return x.T();
}
template <Viewable X>
X reshape(const X& x, const Shape& shape) {
  return x.reshape(shape);
}

// These are formulas, and fuse with what reads them wherever strides can express the two together.

/// A list of formulas, or of tensors.
struct Formulas : std::vector<Expr> {
  using vector::vector;
  template <Viewable X>
  Formulas(const std::vector<X>& items) : vector(items.begin(), items.end()) {}
};

WEFT_API Expr concat(const Formulas& parts, int axis = 0);
WEFT_API Expr stack(const Formulas& parts, int axis = 0);
/// Without axes, rolls the elements in row-major order. One shift serves all the axes named.
WEFT_API Expr roll(const Expr& x, std::int64_t shift, const Axes& axes = {});
WEFT_API Expr roll(const Expr& x, const Dims& shifts, const Axes& axes);
WEFT_API Expr tile(const Expr& x, const Dims& repetitions);
/// Each element `count` times over. Without an axis, `x` is flattened first.
WEFT_API Expr repeat(const Expr& x, std::int64_t count, std::optional<int> axis = {});

// A real count would be truncated.
Expr roll(const Expr& x, std::floating_point auto shift, const Axes& axes = {}) = delete;
Expr repeat(const Expr& x, std::floating_point auto count, std::optional<int> axis = {}) = delete;

struct Padding {
  Padding() = default;
  Padding(std::int64_t each_side) : Padding(each_side, each_side) {}
  Padding(std::int64_t at_start, std::int64_t at_end) : before(at_start), after(at_end) {}

  std::int64_t before = 0;
  std::int64_t after = 0;
};
enum class PadMode : std::uint8_t { edge, reflect, symmetric, wrap };

/// `widths` has one entry for each axis, or one for all.
WEFT_API Expr pad(const Expr& x, const std::vector<Padding>& widths, const Expr& value = false);
WEFT_API Expr pad(const Expr& x, const std::vector<Padding>& widths, PadMode mode);

/// Zeros above, or below, diagonal `k` of the last two axes.
WEFT_API Expr tril(const Expr& x, std::int64_t k = 0);
WEFT_API Expr triu(const Expr& x, std::int64_t k = 0);
/// A matrix with the vector `x` on diagonal `k`, or diagonal `k` of the matrix `x`.
WEFT_API Expr diag(const Expr& x, std::int64_t k = 0);
/// Differences of neighbours along `axis`, taken `order` times.
WEFT_API Expr diff(const Expr& x, int axis = -1, int order = 1);

enum class Indexing : std::uint8_t { xy, ij };
WEFT_API std::vector<Expr> meshgrid(const Formulas& vectors, Indexing indexing = Indexing::xy);

}  // namespace weft
