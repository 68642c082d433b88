// Promotion and broadcasting.
#include "dsl/elementwise.hpp"

#include <algorithm>

#include <weft/functions.hpp>

#include "dsl/accuracy.hpp"
#include "dsl/complex.hpp"

namespace weft::detail {
namespace {

using namespace literals;
using ir::NodeKind;
using ir::Op;
using ir::Rule;

bool is_number(const Term& x) { return x.weak && (x.kind == NodeKind::scalar || x.kind == NodeKind::constant); }

Scalar number_in(const Term& x) {
  if (ir::is_real(x.dtype)) return ir::decode_real(x.dtype, x.immediate);
  return x.dtype == u64 ? Scalar(x.immediate) : Scalar(ir::decode_integer(x.dtype, x.immediate));
}

/// A weak operand counts only if it is of a wider kind than all the others, and even then keeps a real's precision.
DType promote(Terms operands) {
  const DType first = operands.front()->dtype;
  if (std::ranges::all_of(operands, [&](const Term* operand) { return operand->dtype == first; })) return first;
  std::optional<DType> strong;
  std::optional<DType> weak;
  for (const Term* operand : operands) {
    std::optional<DType>& group = operand->weak ? weak : strong;
    group = !group || group == operand->dtype ? operand->dtype : result_type(*group, operand->dtype);
  }
  if (!strong) return *weak;
  if (!weak || ir::kind_of(*weak) <= ir::kind_of(*strong)) return *strong;
  return ir::is_real(*strong) ? ir::complex_of(*strong) : *weak;
}

/// The dtype in which integers compare exactly, if there is one.
std::optional<DType> exact_type(Terms operands, DType common) {
  for (const DType dtype : {common, i64, u64}) {
    const auto is_held = [&](const Term* operand) { return fits(*operand, dtype); };
    if (!ir::is_real(dtype) && std::ranges::all_of(operands, is_held)) return dtype;
  }
  return {};
}

/// One operand is a u64, and the other may be negative.
Expr compare_across_signs(Op op, const Expr& a, const Expr& b) {
  const bool first_is_signed = ir::is_signed(a.dtype());
  const Expr negative = (first_is_signed ? a : b) < 0_c;
  const auto bits = [](const Expr& x) { return bitcast(astype(x, x.dtype() == u64 ? u64 : i64), u64); };
  const Expr otherwise = apply(op, bits(a), bits(b));
  const bool if_negative = op == Op::not_equal || (op != Op::equal && first_is_signed);
  return if_negative ? negative | otherwise : ~negative & otherwise;
}

}  // namespace

std::optional<Scalar> literal_in(const Term& x) {
  return is_number(x) && !x.parameter ? std::optional(number_in(x)) : std::nullopt;
}

bool fits(const Term& x, DType dtype) {
  const std::optional<Scalar> number = literal_in(x);
  return number ? holds(dtype, *number) : result_type(x.dtype, dtype) == dtype;
}

DType common_type(Operation operation, Rule rule, Terms operands) {
  const DType common = promote(operands);
  if (ir::is_inexact(common)) {
    if (rule == Rule::bitwise) fail("{}: takes booleans and integers, not {}", operation, common);
    return common;
  }
  if (rule == Rule::real && !std::ranges::all_of(operands, &Term::weak)) {
    DType holds_each = f16;
    for (const Term* operand : operands) holds_each = result_type(holds_each, operand->weak ? common : operand->dtype);
    return holds_each;
  }
  return rule == Rule::real || rule == Rule::ratio ? f64 : common;
}

void broadcast_into(Operation operation, Shape& shape, const Shape& other) {
  if (other.empty() || other == shape) return;
  const std::optional<Shape> both = ir::broadcast(shape, other);
  if (!both) fail("{}: shapes {} and {} do not broadcast", operation, shape, other);
  check_shape(operation, shape = *both);
}

bool check_operands(Operation operation, Terms operands) {
  Shape shape;
  std::optional<Device> device;
  for (const Term* operand : operands) {
    broadcast_into(operation, shape, operand->shape);
    join_devices(operation, device, operand->device);
  }
  return std::ranges::all_of(operands, &Term::weak);
}

Expr weakened(const Expr& x) {
  return on_parts(x, [](const Expr& part) -> Expr {
    Draft copy(NodeKind::apply, part.dtype(), {});
    copy->add_operand("copy", term_of(part));
    copy->weak = true;
    return copy;
  });
}

Expr convert(Operation operation, const Term& x, DType dtype) {
  if (x.dtype == dtype && !x.weak) return share(x);
  if (ir::is_complex(x.dtype) || ir::is_complex(dtype)) return convert_complex(operation, x, dtype);
  // A number is converted on the host, at no cost to the kernel.
  if (is_number(x) && ir::kind_of(x.dtype) <= ir::kind_of(dtype)) {
    Draft number(x.kind, dtype, {});
    number->immediate = encode(operation, number_in(x), dtype);
    number->parameter = x.parameter;
    return number;
  }
  Draft cast(NodeKind::apply, dtype, x.shape);
  cast->op = Op::astype;
  cast->add_operand(operation, x);
  return cast;
}

Expr elementwise(Operation operation, Op op, Terms operands) {
  const Rule rule = ir::info(op).rule;
  const std::size_t conditions = rule == Rule::selection ? 1 : 0;
  DType dtype = common_type(operation, rule, operands.subspan(conditions));
  if (ir::is_complex(dtype)) return complex_elementwise(operation, op, operands, dtype);
  if (dtype == bool_ && !ir::info(op).on_booleans) fail("{}: does not take booleans; use ^ or ~", operation);
  if (rule == Rule::comparison && !ir::is_real(operands[0]->dtype) && !ir::is_real(operands[1]->dtype)) {
    const std::optional<DType> exact = exact_type(operands, dtype);
    if (!exact) {
      check_operands(operation, operands);
      return compare_across_signs(op, share(*operands[0]), share(*operands[1]));
    }
    dtype = *exact;
  }

  Draft result(NodeKind::apply, rule == Rule::comparison ? bool_ : dtype, operands.front()->shape);
  result->op = dtype == bool_ ? *ir::info(op).on_booleans : op;
  result->accuracy = scoped_accuracy;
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
