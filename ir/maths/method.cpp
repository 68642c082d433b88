// Steps that several expansions take.
#include "ir/maths/method.hpp"

#include <vector>

namespace weft::ir::maths {
namespace {

const Coefficients& coefficients_for(DType dtype, Accuracy accuracy) {
  if (accuracy == Accuracy::fast) return dtype == f32 ? fast_f32 : fast_f64;
  return dtype == f32 ? standard_f32 : standard_f64;
}

}  // namespace

Method::Method(DType real, Accuracy tier, const Features& device)
    : dtype(real),
      accuracy(tier),
      features(device),
      fraction_bits(info(real).fraction_bits),
      bias(real == f32 ? 127 : 1023),
      coefficients(coefficients_for(real, tier)) {}

Value horner(Value x, Polynomial polynomial) {
  const std::span<const double> terms(polynomial);
  Operand sum = terms.back();
  for (std::size_t power = terms.size() - 1; power-- > 0;) sum = multiply_add(sum, x, terms[power]);
  return sum.like(x);
}

Value upper_half(Value x, const Method& method) {
  return bitcast(bits_of(x) & -(std::int64_t{2} << (method.fraction_bits + 1) / 2), method.dtype);
}

Value or_from_library(Value usual, Value is_rare, Op op, std::initializer_list<Value> operands) {
  return patch(usual, is_rare, operands, [&](std::span<const Value> pinned) {
    std::vector<Value> wide;
    for (const Value operand : pinned) wide.push_back(convert(operand, f64));
    return convert(usual.builder().apply(op, wide), usual.dtype());
  });
}

}  // namespace weft::ir::maths
