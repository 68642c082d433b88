// Making the leaves of a formula, and freeing it.
#include "dsl/term.hpp"

#include <limits>

#include "dsl/complex.hpp"

namespace weft::detail {

using ir::NodeKind;

namespace {

std::optional<Parameter> imaginary(std::optional<Parameter> parameter) {
  if (parameter) parameter->part = 1;
  return parameter;
}

Expr weak_number(NodeKind kind, Scalar number, std::optional<Parameter> parameter) {
  if (number.dtype() == c128)
    return pair(weak_number(kind, number.real(), parameter), weak_number(kind, number.imag(), imaginary(parameter)));
  Draft term(kind, number.dtype(), {});
  term->weak = true;
  term->immediate = encode("scalar", number, number.dtype());
  term->parameter = parameter;
  return term;
}

}  // namespace

void retain(const Term* term) noexcept { term->add_reference(); }

// A formula may be far deeper than the stack.
void release(const Term* term) noexcept {
  if (!term->drop_reference()) return;
  while (term != nullptr) {
    const Term* next = term->next_to_free;
    for (const Term* operand : term->operands()) {
      if (operand->drop_reference()) operand->next_to_free = std::exchange(next, operand);
    }
    delete std::exchange(term, next);
  }
}

bool holds(DType dtype, Scalar number) {
  if (number.integer() < 0 && (dtype == u64) != (number.dtype() == u64)) return false;
  return ir::decode_integer(dtype, ir::encode_integer(dtype, number.integer())) == number.integer();
}

ir::Bits encode(Operation operation, Scalar number, DType dtype) {
  if (ir::is_real(dtype))
    return number.dtype() == i64 ? ir::encode_integer(dtype, number.integer()) : ir::encode_real(dtype, number.real());
  if (!holds(dtype, number))
    fail("{}: {} does not fit in {}", operation, ir::format_value(number.dtype(), number.integer()), dtype);
  return ir::encode_integer(dtype, number.integer());
}

Expr input(ArrayRef array, std::optional<Parameter> parameter) {
  if (ir::is_complex(array->dtype))
    return pair(input(part_of(*array, 0), parameter), input(part_of(*array, 1), imaginary(parameter)));
  Draft term(NodeKind::input, array->dtype, array->shape);
  term->device = array->device;
  term->parameter = parameter;
  term->data.emplace<Reading>(std::move(array));
  return term;
}

Expr scalar(Scalar number, std::optional<Parameter> parameter) {
  return weak_number(NodeKind::scalar, number, parameter);
}

Expr constant(Scalar number) { return weak_number(NodeKind::constant, number, {}); }

Draft iota(const Shape& shape, std::uint64_t axes) {
  Draft term(NodeKind::iota, count_along(shape, axes) <= std::numeric_limits<std::int32_t>::max() ? i32 : i64, shape);
  term->immediate = axes;
  return term;
}

Draft view(const Term& source, const ir::View& through) {
  Draft term(NodeKind::view, source.dtype, through.shape);
  term->add_operand("view", source);
  term->data = std::make_unique<const ir::View>(through);
  return term;
}

std::int64_t count_along(const Shape& shape, std::uint64_t axes) {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) count *= (axes >> axis & 1U) != 0 ? shape[axis] : 1;
  return count;
}

}  // namespace weft::detail
