// Complex numbers: their parts, casts and arithmetic.
#include "dsl/complex.hpp"

#include <weft/views.hpp>

#include "dsl/complex_maths.hpp"

namespace weft {

using namespace detail::literals;
using detail::term_of;
using ir::Op;

namespace detail {
namespace {

// A real operand stays real, as the array API standard asks: (inf + 0j) * 2 is not NaN.
Expr arithmetic(Operation operation, Op op, std::span<const Expr> operands) {
  const Expr& a = operands.front();
  const Expr& b = operands.back();
  const bool a_is_real = !ir::is_complex(a.dtype());
  const bool b_is_real = !ir::is_complex(b.dtype());
  switch (op) {
    case Op::copy: return a;
    case Op::negative:
    case Op::round: return on_parts(a, [&](const Expr& part) { return apply(op, part); });
    case Op::add: return pair(real(a) + real(b), a_is_real ? imag(b) : b_is_real ? imag(a) : imag(a) + imag(b));
    case Op::subtract: return pair(real(a) - real(b), a_is_real ? -imag(b) : b_is_real ? imag(a) : imag(a) - imag(b));
    case Op::multiply:
      if (a_is_real || b_is_real)
        return on_parts(a_is_real ? b : a, [&](const Expr& part) { return part * (a_is_real ? a : b); });
      return pair(real(a) * real(b) - imag(a) * imag(b), real(a) * imag(b) + imag(a) * real(b));
    case Op::equal: return (real(a) == real(b)) & (imag(a) == imag(b));
    case Op::not_equal: return (real(a) != real(b)) | (imag(a) != imag(b));
    case Op::where: return pair(where(a, real(operands[1]), real(b)), where(a, imag(operands[1]), imag(b)));
    default: break;
  }
  if (op == Op::divide && b_is_real) return on_parts(a, [&](const Expr& part) { return part / b; });
  std::optional<Expr> result = complex_maths(op, operands);
  if (!result) fail("{}: does not take complex numbers", operation);
  return *std::move(result);
}

}  // namespace

Expr pair(const Expr& real, const Expr& imag) {
  Draft result(ir::NodeKind::apply, ir::complex_of(real.dtype()), real.shape());
  broadcast_into("make_complex", result->shape, imag.shape());
  result->weak = term_of(real).weak && term_of(imag).weak;
  for (const Expr* part : {&real, &imag}) {
    const Expr strong = result->weak ? *part : astype(*part, real.dtype());
    result->add_operand("make_complex",
                        term_of(strong.shape() == result->shape ? strong : broadcast_to(strong, result->shape)));
  }
  return result;
}

ArrayRef part_of(const Array& array, int part) {
  const DType dtype = ir::part_of(array.dtype);
  Strides strides = array.strides;
  for (std::size_t axis = 0; axis < strides.size(); ++axis)
    strides[axis] = array.shape[axis] > 1 ? 2 * strides[axis] : 0;
  std::byte* data = array.data == nullptr ? nullptr : array.data + part * ir::bytes_of(dtype);
  return ArrayRef(new Array(array.storage, data, dtype, array.shape, strides, array.device, array.read_only));
}

Expr convert_complex(Operation operation, const Term& x, DType dtype) {
  const Expr z = share(x);
  if (dtype == bool_) return astype(z != 0_c, bool_);
  if (!ir::is_complex(dtype)) {
    fail("{}: {} would lose its imaginary part as {}; take real() or abs() first", operation, x.dtype, dtype);
  }
  const DType part = ir::part_of(dtype);
  const Expr imaginary = ir::is_complex(x.dtype) ? imag(z) : 0_c;
  return pair(convert(operation, term_of(real(z)), part), convert(operation, term_of(imaginary), part));
}

Expr complex_elementwise(Operation operation, Op op, Terms operands, DType dtype) {
  const bool weak = check_operands(operation, operands);
  std::vector<Expr> converted;
  for (const Term* operand : operands) {
    const bool is_condition = op == Op::where && converted.empty();
    converted.push_back(convert(operation, *operand,
                                is_condition                     ? bool_
                                : ir::is_complex(operand->dtype) ? dtype
                                                                 : ir::part_of(dtype)));
  }
  const Expr result = arithmetic(operation, op, converted);
  return weak ? weakened(result) : result;
}

}  // namespace detail

Expr make_complex(const Expr& real, const Expr& imag) {
  const auto body = [](const Expr& a, const Expr& b) { return detail::pair(detail::widened(a), detail::widened(b)); };
  return detail::composite("make_complex", ir::Rule::real, body, real, imag);
}

Expr real(const Expr& x) { return ir::is_complex(x.dtype()) ? detail::share(*term_of(x).operands()[0]) : x; }

Expr imag(const Expr& x) {
  if (ir::is_complex(x.dtype())) return detail::share(*term_of(x).operands()[1]);
  return term_of(x).weak ? 0_c : full_like(x, false);
}

Tensor real(const Tensor& x) {
  return ir::is_complex(x.dtype()) ? detail::Access::tensor(part_of(detail::array_of(x), 0)) : x;
}

Tensor imag(const Tensor& x) {
  if (!ir::is_complex(x.dtype())) fail("imag: a tensor of {} has no imaginary part to view", x.dtype());
  return detail::Access::tensor(part_of(detail::array_of(x), 1));
}

Expr conj(const Expr& x) { return ir::is_complex(x.dtype()) ? detail::pair(real(x), -imag(x)) : x; }

Expr angle(const Expr& x) { return atan2(imag(x), real(x)); }

}  // namespace weft
