// Reading and writing at positions that are themselves data.
//
// A negative index counts from the end. One out of range is an error, and never a stray access. The CPU throws before
// it writes to any existing tensor; a GPU throws at the next call that waits for it, and stays usable.
#pragma once

#include <optional>
#include <vector>

#include <weft/tensor.hpp>

namespace weft {

/// `x` with `axis` replaced by the axes of `indices`. Without an axis, `x` is flattened first.
WEFT_API Expr take(const Expr& x, const Expr& indices, std::optional<int> axis = {});
/// `indices` has the rank of `x`, and broadcasts against it along the other axes.
WEFT_API Expr take_along_axis(const Expr& x, const Expr& indices, int axis = -1);

/// `x` with `values` put at `indices` along `axis`. Where an index repeats, the last wins.
///
/// `indices` is a vector that picks whole slices, as in `take`, or has the rank of `x`, as in `take_along_axis`. A
/// vector `x` takes indices of any shape.
/// `values` broadcasts to the shape that those would give, and is cast to the dtype of `x`.
WEFT_API Expr scatter(const Expr& x, const Expr& indices, const Expr& values, int axis = 0);
/// Adds instead. It uses no atomics, so the bits are the same at every run.
WEFT_API Expr scatter_add(const Expr& x, const Expr& indices, const Expr& values, int axis = 0);

// The size of these results depends on the data. So they evaluate at once, wait for the device, and cannot be traced.

/// For each axis, the `i64` positions of the elements that are not zero, in row-major order.
WEFT_API std::vector<Tensor> nonzero(const Expr& x);
/// NumPy's `x[mask]`, for a boolean mask with the shape of the leading axes of `x`. To write under a mask, assign
/// `where(mask, values, x)`.
WEFT_API Tensor masked_select(const Expr& x, const Expr& mask);
/// Position `i` along `axis`, `counts[i]` times over.
WEFT_API Tensor repeat(const Expr& x, const Expr& counts, std::optional<int> axis = {});

}  // namespace weft
