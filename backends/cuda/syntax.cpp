// Expressions in CUDA C that mean exactly what the loop program does.
#include "backends/cuda/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <set>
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

/// The operations that are one instruction of PTX, for one lane and for two.
struct Assembly {
  Op op;
  std::string_view single;
  std::string_view paired{};
};
constexpr std::array assembly{Assembly{Op::largest, "max.NaN.f32"},
                              Assembly{Op::smallest, "min.NaN.f32"},
                              Assembly{Op::from_f16, "cvt.f32.f16"},
                              Assembly{Op::to_f16, "cvt.rn.f16.f32"},
                              Assembly{Op::to_bf16, "cvt.rn.bf16.f32", "cvt.rn.bf16x2.f32"},
                              Assembly{Op::fma_f16, "fma.rn.f16", "fma.rn.f16x2"},
                              Assembly{Op::fma_bf16, "fma.rn.bf16", "fma.rn.bf16x2"}};

const Assembly* assembly_for(Op op) {
  const auto* found = std::ranges::find(assembly, op, &Assembly::op);
  return found == assembly.end() ? nullptr : found;
}

std::string definition(std::string_view name, std::string_view instruction, DType to, DType from, int arity) {
  const auto constraint = [](DType dtype) { return dtype == f32 ? 'f' : dtype == u32 ? 'r' : 'h'; };
  std::vector<std::string> parameters;
  std::vector<std::string> operands;
  for (const char parameter : std::string_view("abc").substr(0, arity)) {
    parameters.push_back(fmt::format("{} {}", from, parameter));
    operands.push_back(fmt::format(R"("{}"({}))", constraint(from), parameter));
  }
  const std::array places{"%0", "%1", "%2", "%3"};
  return fmt::format(R"(__device__ {0} {1}({2}) {{ {0} x; asm("{3} {4};" : "={5}"(x) : {6}); return x; }})", to, name,
                     fmt::join(parameters, ", "), instruction, fmt::join(std::span(places).first(arity + 1), ", "),
                     constraint(to), fmt::join(operands, ", "));
}

}  // namespace

bool works_in_pairs(const ir::Instruction& instruction) {
  const Assembly* found = assembly_for(instruction.op);
  return found != nullptr && !found->paired.empty() && instruction.type.lanes > 1;
}

std::string definitions(const ir::Program& program) {
  std::set<std::string> lines;
  for (const ir::Instruction& it : program.code) {
    const Assembly* found = assembly_for(it.op);
    if (found == nullptr) continue;
    const ir::OpInfo& op = info(it.op);
    const DType from = program.code[it.operands[0]].type.dtype;
    if (works_in_pairs(it)) {
      lines.insert(definition(fmt::format("{}x2", op.name), found->paired, u32, from == f32 ? f32 : u32,
                              from == f32 ? 2 : op.arity) +
                   '\n');
    } else {
      lines.insert(definition(op.name, found->single, it.type.dtype, from, op.arity) + '\n');
    }
  }
  return fmt::format("{}", fmt::join(lines, ""));
}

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
    case Op::where: return fmt::format("{} ? {} : {}", operands[0], operands[1], operands[2]);
    case Op::convert: return fmt::format("{}({})", to, a);
    case Op::bitcast: return bitcast(from, to, a);
    default:
      if (assembly_for(apply.op) != nullptr)
        return fmt::format("{}({})", info(apply.op).name, fmt::join(operands, ", "));
      // CUDA's maths library has C's names, and so has the op table.
      ensure(info(apply.op).lowering != ir::Lowering::native, "the CUDA emitter knows every native operation");
      return call(info(apply.op).name);
  }
}

std::vector<std::string> Words::split(const std::string& word, DType dtype) {
  std::vector<std::string> lanes;
  for (int shift = 0; shift < 32; shift += 8 * ir::bytes_of(dtype))
    lanes.push_back(fmt::format("{}({} >> {})", stored_type(dtype), word, shift));
  wholes_[lanes] = word;
  return lanes;
}

std::string Words::join(std::span<const std::string> lanes, DType dtype) const {
  if (const auto known = wholes_.find({lanes.begin(), lanes.end()}); known != wholes_.end()) return known->second;
  if (lanes.size() == 2 && lanes[0] == lanes[1] && dtype == u16) return lanes[0] + " * 0x10001U";
  std::string word;
  for (int shift = 0; const std::string& lane : lanes) {
    const std::string bits = fmt::format("u32({}({}))", ir::same_size_unsigned(dtype), lane);
    word = shift == 0 ? bits : fmt::format("{} | {} << {}", word, bits, shift);
    shift += 8 * ir::bytes_of(dtype);
  }
  return word;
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

std::vector<std::string> Packet::unpack(std::string_view name, Words& words) const {
  std::vector<std::string> lanes;
  for (const char letter : std::string_view("xyzw").substr(0, lanes_ / lanes_per_field_)) {
    const std::string field = fmt::format("{}.{}", name, letter);
    for (const std::string& lane : lanes_per_field_ > 1 ? words.split(field, dtype_) : std::vector{field})
      lanes.push_back(dtype_ == bool_ ? fmt::format("bool({})", lane) : lane);
  }
  return lanes;
}

std::string Packet::pack(std::span<const std::string> values, const Words& words) const {
  std::vector<std::string> fields;
  for (int lane = 0; lane < lanes_; lane += lanes_per_field_)
    fields.push_back(lanes_per_field_ > 1 ? words.join(values.subspan(lane, lanes_per_field_), dtype_) : values[lane]);
  return fmt::format("make_{}({})", type(), fmt::join(fields, ", "));
}

}  // namespace weft::backends::cuda
