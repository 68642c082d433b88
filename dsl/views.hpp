// Applies a view, which was worked out from a shape alone, to a tensor's strides or to a formula.
#pragma once

#include <weft/tensor.hpp>

#include "ir/shape.hpp"

namespace weft::detail {

/// Has no axes yet.
inline ir::View empty_view_of(const Shape& source) { return {{}, {}, {}, Dims::filled(source.size(), 0)}; }
/// Changes nothing.
ir::View whole_view_of(const Shape& source);

/// `view` stays inside `x`.
Tensor viewed(const Tensor& x, const ir::View& view);
Expr viewed(const Expr& x, const ir::View& view);

}  // namespace weft::detail
