// Promotion and broadcasting.
#include "dsl/elementwise.hpp"

#include <algorithm>

namespace weft::detail {
namespace {

using ir::NodeKind;
using ir::Rule;
using Terms = std::span<const Term* const>;

Scalar number_in(const Term& scalar) {
  if (ir::is_real(scalar.dtype)) return ir::decode_real(scalar.dtype, scalar.immediate);
  return ir::decode_integer(scalar.dtype, scalar.immediate);
}

/// A weak operand counts only if it is of a wider kind than all the others.
DType promote(Terms operands) {
  std::optional<DType> strong;
  std::optional<DType> weak;
  for (const Term* operand : operands) {
    std::optional<DType>& group = operand->weak ? weak : strong;
    group = !group || group == operand->dtype ? operand->dtype : result_type(*group, operand->dtype);
  }
  if (!strong) return *weak;
  return weak && ir::kind_of(*weak) > ir::kind_of(*strong) ? result_type(*strong, *weak) : *strong;
}

/// Whether it is sure to have the same value in the integer type `dtype`.
bool fits(const Term& x, DType dtype) {
  if (ir::bytes_of(x.dtype) <= ir::bytes_of(dtype)) return true;
  if (x.kind != NodeKind::scalar || x.parameter) return false;
  const std::int64_t value = number_in(x).integer();
  return ir::decode_integer(dtype, ir::encode_integer(dtype, value)) == value;
}

/// The dtype to which the operands are converted.
DType operand_type(Operation operation, Rule rule, Terms operands) {
  const DType common = promote(operands);
  if (ir::is_real(common)) {
    if (rule == Rule::bitwise) fail("{}: takes booleans and integers, not {}", operation, common);
    return common;
  }
  if (rule == Rule::real) return operands.size() == 1 ? real_type_for(*operands[0]) : f64;
  const auto is_exact = [&](const Term* operand) { return fits(*operand, common); };
  return rule == Rule::comparison && !std::ranges::all_of(operands, is_exact) ? i64 : common;
}

void broadcast_into(Operation operation, Shape& shape, const Shape& other) {
  if (other.empty() || other == shape) return;
  const std::optional<Shape> both = ir::broadcast(shape, other);
  if (!both) fail("{}: shapes {} and {} do not broadcast", operation, shape, other);
  check_shape(operation, shape = *both);
}

}  // namespace

DType real_type_for(const Term& x) { return x.weak ? f64 : result_type(x.dtype, f32); }

Expr convert(Operation operation, const Term& x, DType dtype) {
  if (x.dtype == dtype && !x.weak) {
    x.add_reference();
    return Access::formula(Ref<const Term>(&x));
  }
  // A number is converted on the host, at no cost to the kernel.
  if (x.kind == NodeKind::scalar && x.weak && ir::kind_of(x.dtype) <= ir::kind_of(dtype)) {
    Draft number(NodeKind::scalar, dtype, {});
    number->immediate = encode(operation, number_in(x), dtype);
    number->parameter = x.parameter;
    return number;
  }
  Draft cast(NodeKind::apply, dtype, x.shape);
  cast->op = ir::Op::astype;
  cast->add_operand(operation, x);
  return cast;
}

Draft elementwise(Operation operation, ir::Op op, std::initializer_list<const Term*> operands) {
  const Rule rule = ir::info(op).rule;
  const std::size_t conditions = rule == Rule::selection ? 1 : 0;
  const DType dtype = operand_type(operation, rule, Terms(operands).subspan(conditions));
  if (dtype == bool_ && !ir::info(op).on_booleans) fail("{}: does not take booleans; use ^ or ~", operation);

  Draft result(NodeKind::apply, rule == Rule::comparison ? bool_ : dtype, (*operands.begin())->shape);
  result->op = dtype == bool_ ? *ir::info(op).on_booleans : op;
  result->weak = true;
  for (const Term* operand : operands) {
    broadcast_into(operation, result->shape, operand->shape);
    result->weak &= operand->weak;
    const DType wanted = result->arity < conditions ? bool_ : dtype;
    result->add_operand(operation, operand->dtype == wanted ? *operand : term_of(convert(operation, *operand, wanted)));
  }
  return result;
}

}  // namespace weft::detail
