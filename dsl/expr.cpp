// The handle of a formula.
#include "dsl/elementwise.hpp"

namespace weft {

using detail::term_of;

Expr::Expr(const Tensor& tensor) : Expr(detail::input(detail::Access::array(tensor))) {}
Expr::Expr(Scalar value) : Expr(detail::scalar(value)) {}

DType Expr::dtype() const { return term_of(*this).dtype; }
const Shape& Expr::shape() const& { return term_of(*this).shape; }
std::int64_t Expr::shape(int axis) const { return shape()[detail::check_axis("shape", axis, shape())]; }
std::int64_t Expr::size() const { return ir::size_of(shape()); }
Device Expr::device() const { return term_of(*this).device.value_or(cpu()); }

Expr Expr::astype(DType dtype) const { return detail::convert("astype", term_of(*this), dtype); }

}  // namespace weft
