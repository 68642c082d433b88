// Making the leaves of a formula, and freeing it.
#include "dsl/term.hpp"

#include <limits>

namespace weft::detail {

using ir::NodeKind;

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

ir::Bits encode(Operation operation, Scalar number, DType dtype) {
  if (number.dtype() == f64) return ir::encode_real(dtype, number.real());
  const ir::Bits bits = ir::encode_integer(dtype, number.integer());
  if (!ir::is_real(dtype) && ir::decode_integer(dtype, bits) != number.integer()) {
    fail("{}: {} does not fit in {}", operation, number.integer(), dtype);
  }
  return bits;
}

Draft input(ArrayRef array) {
  Draft term(NodeKind::input, array->dtype, array->shape);
  term->device = array->device;
  term->data.emplace<Reading>(std::move(array));
  return term;
}

Draft scalar(Scalar number) {
  Draft term(NodeKind::scalar, number.dtype(), {});
  term->weak = true;
  term->immediate = encode("scalar", number, number.dtype());
  return term;
}

Draft constant(DType dtype, std::int64_t value) {
  Draft term(NodeKind::constant, dtype, {});
  term->weak = true;
  term->immediate = ir::encode_integer(dtype, value);
  return term;
}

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
