// Expressions in CUDA C that mean exactly what the loop program does.
#include "backends/cuda/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <vector>

#include "backends/cuda/emit.hpp"
#include "ir/fail.hpp"

namespace weft::backends::cuda {
namespace {

using ir::Op;

/// The type through which an integer wraps. C would promote a narrower one to a signed int.
DType unsigned_type(DType dtype) { return ir::bytes_of(dtype) == 8 ? u64 : u32; }

std::string bitcast(DType from, DType to, std::string_view value) {
  if (ir::is_real(from) == ir::is_real(to)) return fmt::format("{}({})", to, value);
  const auto name = [](DType dtype) {
    return dtype == f32 ? "float" : dtype == f64 ? "double" : ir::bytes_of(dtype) == 4 ? "int" : "longlong";
  };
  return fmt::format("__{}_as_{}({})", name(from), name(to), value);
}

std::string real_literal(DType dtype, ir::Bits bits) {
  if (!std::isfinite(ir::decode_real(dtype, bits))) {
    return bitcast(ir::same_size_integer(dtype), dtype, fmt::format("{:#x}", bits));
  }
  std::string digits = ir::format_value(dtype, bits);
  if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
  return dtype == f32 ? digits + 'f' : digits;
}

std::string integer_literal(DType dtype, ir::Bits bits) {
  if (ir::bytes_of(dtype) < 4) return fmt::format("{}({})", dtype, ir::format_value(dtype, bits));
  if (ir::is_unsigned(dtype)) return fmt::format("{}{}", bits, dtype == u64 ? "ULL" : "U");
  const std::string_view suffix = dtype == i64 ? "LL" : "";
  const std::int64_t value = ir::decode_integer(dtype, bits);
  // C has no negative literals, and the magnitude of the lowest value does not fit its type.
  return bits == ir::lowest(dtype) ? fmt::format("{}{} - 1", value + 1, suffix) : fmt::format("{}{}", value, suffix);
}

}  // namespace

std::string_view stored_type(DType dtype) { return dtype == bool_ ? "u8" : to_string(dtype); }

std::string literal(DType dtype, ir::Bits bits) {
  if (dtype == bool_) return ir::format_value(dtype, bits);
  const std::string text = ir::is_real(dtype) ? real_literal(dtype, bits) : integer_literal(dtype, bits);
  return text.starts_with('-') ? fmt::format("({})", text) : text;
}

std::string operation(const ir::Instruction& apply, DType from, std::span<const std::string> operands) {
  const DType to = apply.type.dtype;
  const std::string& a = operands.front();
  const std::string& b = operands.back();
  // Signed overflow is undefined, which helps the compiler with indices, but data must wrap.
  const bool wraps = ir::kind_of(from) == ir::Kind::integer && apply.hint != ir::Hint::index;

  const auto infix = [&](std::string_view symbol) { return fmt::format("{} {} {}", a, symbol, b); };
  const auto as_unsigned = [&](std::string_view symbol) {
    return fmt::format("{0}({1}({2}) {3} {1}({4}))", to, unsigned_type(from), a, symbol, b);
  };
  const auto arithmetic = [&](std::string_view symbol) { return wraps ? as_unsigned(symbol) : infix(symbol); };
  const auto negative = [&] { return wraps ? fmt::format("{}(-{}({}))", to, unsigned_type(from), a) : '-' + a; };
  const auto call = [&](std::string_view function) {
    return fmt::format("{}{}({})", function, from == f32 ? "f" : "", fmt::join(operands, ", "));
  };

  switch (apply.op) {
    case Op::add: return arithmetic("+");
    case Op::subtract: return arithmetic("-");
    case Op::multiply: return arithmetic("*");
    case Op::divide:
    case Op::divide_integers: return infix("/");
    case Op::negative: return negative();
    case Op::abs: return ir::is_real(from) ? call("fabs") : fmt::format("{0} < 0 ? {1} : {0}", a, negative());
    case Op::sqrt: return call("sqrt");
    case Op::multiply_add: return call("fma");
    case Op::equal: return infix("==");
    case Op::not_equal: return infix("!=");
    case Op::less: return infix("<");
    case Op::less_equal: return infix("<=");
    case Op::bitwise_and: return infix("&");
    case Op::bitwise_or: return infix("|");
    case Op::bitwise_xor: return infix("^");
    case Op::bitwise_invert: return (from == bool_ ? '!' : '~') + a;
    case Op::shift_left: return as_unsigned("<<");
    case Op::shift_right: return infix(">>");
    case Op::round: return call("rint");
    case Op::from_f16:
    case Op::to_f16: return fmt::format("{}({})", info(apply.op).name, a);
    case Op::where: return fmt::format("{} ? {} : {}", operands[0], operands[1], operands[2]);
    case Op::convert: return fmt::format("{}({})", to, a);
    case Op::bitcast: return bitcast(from, to, a);
    default:
      // CUDA's maths library has C's names, and so has the op table.
      ensure(info(apply.op).lowering != ir::Lowering::native, "the CUDA emitter knows every native operation");
      return call(info(apply.op).name);
  }
}

Packet::Packet(ir::Type type)
    : dtype_(type.dtype),
      lanes_(std::min<int>(type.lanes, widest_access / ir::bytes_of(dtype_))),
      lanes_per_field_(lanes_ > 4 ? 4 / ir::bytes_of(dtype_) : 1) {}

std::string Packet::type() const {
  constexpr std::array integers{"char", "short", "int", "longlong"};
  const int fields = lanes_ / lanes_per_field_;
  if (lanes_per_field_ > 1) return fmt::format("uint{}", fields);
  if (ir::is_real(dtype_)) return fmt::format("{}{}", dtype_ == f32 ? "float" : "double", fields);
  return fmt::format("{}{}{}", ir::is_signed(dtype_) ? "" : "u", integers[std::countr_zero(size_of(dtype_))], fields);
}

std::string Packet::unpack(std::string_view name, int lane) const {
  std::string field = fmt::format("{}.{}", name, "xyzw"[lane / lanes_per_field_]);
  if (lanes_per_field_ > 1) {
    field = fmt::format("{}({} >> {})", stored_type(dtype_), field, ir::width_of(dtype_) * (lane % lanes_per_field_));
  }
  return dtype_ == bool_ ? fmt::format("bool({})", field) : field;
}

std::string Packet::pack(std::span<const std::string> values) const {
  std::vector<std::string> fields(values.begin(), values.begin() + lanes_ / lanes_per_field_);
  for (int lane = 0; lane < lanes_ && lanes_per_field_ > 1; ++lane) {
    const int shift = ir::width_of(dtype_) * (lane % lanes_per_field_);
    const std::string bits = fmt::format("u32({}({}))", ir::same_size_unsigned(dtype_), values[lane]);
    std::string& field = fields[lane / lanes_per_field_];
    field = shift == 0 ? bits : fmt::format("{} | {} << {}", field, bits, shift);
  }
  return fmt::format("make_{}({})", type(), fmt::join(fields, ", "));
}

}  // namespace weft::backends::cuda
