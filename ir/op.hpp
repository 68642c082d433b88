// The op table: one row for each element-wise primitive, shared by graphs and loop programs.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace weft::ir {

/// How an operation's dtype follows from its operands', once they are promoted to a common one.
enum class Rule : std::uint8_t {
  common,      ///< the common dtype
  real,        ///< the common dtype, widened to a real one
  ratio,       ///< the common dtype if it is real, and otherwise f64
  comparison,  ///< bool
  bitwise,     ///< the common dtype, which must not be real
  selection,   ///< the first operand is a bool, and takes no part in promotion
  given,       ///< named by the caller
};

/// Who gives an operation its meaning in machine terms.
enum class Lowering : std::uint8_t {
  native,     ///< every emitter
  composed,   ///< `Expander`, from native operations
  rounding,   ///< the emitter if the device has instructions for it, and otherwise `Expander`
  maths,      ///< the device's maths library, or an expansion in `maths`
  composite,  ///< `maths`, from other maths functions
};

/// Whether the result of an operation on 16-bit reals needs rounding to be one again.
enum class Result : bool { exact, rounds };

// name, arity, type rule, lowering, cost in additions, result, and the operation that stands in for it on booleans
// clang-format off
#define WEFT_OPS(ROW)                                                                      \
  ROW(add,             2, common,     native,    1,   rounds, Op::bitwise_or)              \
  ROW(subtract,        2, common,     native,    1,   rounds, std::nullopt)                \
  ROW(multiply,        2, common,     native,    1,   rounds, Op::bitwise_and)             \
  ROW(divide,          2, ratio,      native,    5,   rounds, std::nullopt)                \
  ROW(negative,        1, common,     native,    1,   exact,  std::nullopt)                \
  ROW(abs,             1, common,     native,    1,   exact,  Op::copy)                    \
  ROW(maximum,         2, common,     composed,  3,   exact,  Op::bitwise_or)              \
  ROW(minimum,         2, common,     composed,  3,   exact,  Op::bitwise_and)             \
  ROW(sqrt,            1, real,       native,    6,   rounds, std::nullopt)                \
  ROW(floor,           1, real,       rounding,  1,   exact,  std::nullopt)                \
  ROW(ceil,            1, real,       rounding,  1,   exact,  std::nullopt)                \
  ROW(trunc,           1, real,       rounding,  1,   exact,  std::nullopt)                \
  ROW(round,           1, real,       rounding,  1,   exact,  std::nullopt)                \
  ROW(exp,             1, real,       maths,     16,  rounds, std::nullopt)                \
  ROW(exp2,            1, real,       maths,     17,  rounds, std::nullopt)                \
  ROW(expm1,           1, real,       maths,     20,  rounds, std::nullopt)                \
  ROW(log,             1, real,       maths,     24,  rounds, std::nullopt)                \
  ROW(log2,            1, real,       maths,     26,  rounds, std::nullopt)                \
  ROW(log10,           1, real,       maths,     27,  rounds, std::nullopt)                \
  ROW(log1p,           1, real,       maths,     32,  rounds, std::nullopt)                \
  ROW(sin,             1, real,       maths,     30,  rounds, std::nullopt)                \
  ROW(cos,             1, real,       maths,     30,  rounds, std::nullopt)                \
  ROW(tan,             1, real,       maths,     30,  rounds, std::nullopt)                \
  ROW(asin,            1, real,       maths,     22,  rounds, std::nullopt)                \
  ROW(acos,            1, real,       maths,     24,  rounds, std::nullopt)                \
  ROW(atan,            1, real,       maths,     26,  rounds, std::nullopt)                \
  ROW(sinh,            1, real,       maths,     28,  rounds, std::nullopt)                \
  ROW(cosh,            1, real,       maths,     24,  rounds, std::nullopt)                \
  ROW(tanh,            1, real,       maths,     24,  rounds, std::nullopt)                \
  ROW(asinh,           1, real,       maths,     56,  rounds, std::nullopt)                \
  ROW(acosh,           1, real,       maths,     50,  rounds, std::nullopt)                \
  ROW(atanh,           1, real,       maths,     44,  rounds, std::nullopt)                \
  ROW(cbrt,            1, real,       maths,     42,  rounds, std::nullopt)                \
  ROW(erf,             1, real,       maths,     32,  rounds, std::nullopt)                \
  ROW(erfc,            1, real,       maths,     54,  rounds, std::nullopt)                \
  ROW(lgamma,          1, real,       maths,     80,  rounds, std::nullopt)                \
  ROW(atan2,           2, real,       maths,     32,  rounds, std::nullopt)                \
  ROW(hypot,           2, real,       maths,     20,  rounds, std::nullopt)                \
  ROW(pow,             2, real,       maths,     100, rounds, std::nullopt)                \
  ROW(fmod,            2, real,       maths,     24,  exact,  std::nullopt)                \
  ROW(rsqrt,           1, real,       composite, 11,  rounds, std::nullopt)                \
  ROW(sigmoid,         1, real,       composite, 26,  rounds, std::nullopt)                \
  ROW(softplus,        1, real,       composite, 54,  rounds, std::nullopt)                \
  ROW(gelu,            1, real,       composite, 40,  rounds, std::nullopt)                \
  ROW(logaddexp,       2, real,       composite, 58,  rounds, std::nullopt)                \
  ROW(equal,           2, comparison, native,    1,   exact,  Op::equal)                   \
  ROW(not_equal,       2, comparison, native,    1,   exact,  Op::not_equal)               \
  ROW(less,            2, comparison, native,    1,   exact,  Op::less)                    \
  ROW(less_equal,      2, comparison, native,    1,   exact,  Op::less_equal)              \
  ROW(bitwise_and,     2, bitwise,    native,    1,   exact,  Op::bitwise_and)             \
  ROW(bitwise_or,      2, bitwise,    native,    1,   exact,  Op::bitwise_or)              \
  ROW(bitwise_xor,     2, bitwise,    native,    1,   exact,  Op::bitwise_xor)             \
  ROW(bitwise_invert,  1, bitwise,    native,    1,   exact,  Op::bitwise_invert)          \
  /* By less than the width. The right shift keeps the sign. */                            \
  ROW(shift_left,      2, bitwise,    native,    1,   exact,  std::nullopt)                \
  ROW(shift_right,     2, bitwise,    native,    1,   exact,  std::nullopt)                \
  /* Truncates, wraps, and gives 0 for a divisor of 0. */                                  \
  ROW(quotient,        2, bitwise,    composed,  16,  exact,  std::nullopt)                \
  ROW(integer_power,   2, bitwise,    composed,  24,  exact,  std::nullopt)                \
  /* Threefry-2x32-20 of a u64 counter and a u64 key. */                                   \
  ROW(threefry,        2, bitwise,    composed,  40,  exact,  std::nullopt)                \
  ROW(where,           3, selection,  native,    1,   exact,  Op::where)                   \
  ROW(astype,          1, given,      composed,  1,   rounds, Op::astype)                  \
  ROW(bitcast,         1, given,      native,    0,   exact,  std::nullopt)                \
  ROW(copy,            1, common,     composed,  0,   exact,  Op::copy)                    \
  /* The rest appear only in loop programs. */                                             \
  /* As a C cast. A real must fit the integer it becomes, and nothing converts to bool. */ \
  ROW(convert,         1, given,      native,    1,   rounds, Op::convert)                 \
  /* a * b + c on reals, rounded once where the hardware can do that. */                   \
  ROW(multiply_add,    3, real,       native,    1,   rounds, std::nullopt)                \
  /* C's `/` on integers, where that is defined. */                                        \
  ROW(divide_integers, 2, bitwise,    native,    20,  exact,  std::nullopt)                \
  /* Of f32, and NaN if either is. Zeros of opposite signs may give either. */             \
  ROW(largest,         2, real,       native,    1,   exact,  std::nullopt)                \
  ROW(smallest,        2, real,       native,    1,   exact,  std::nullopt)                \
  /* a * b + c, rounded once, on the bits of 16-bit reals. */                              \
  ROW(fma_f16,         3, bitwise,    native,    1,   exact,  std::nullopt)                \
  ROW(fma_bf16,        3, bitwise,    native,    1,   exact,  std::nullopt)                \
  /* From an f32 to the bits of a bf16. */                                                 \
  ROW(to_bf16,         1, given,      native,    1,   rounds, std::nullopt)                \
  /* Between an f32 and the bits of an f16. */                                             \
  ROW(from_f16,        1, given,      native,    1,   exact,  std::nullopt)                \
  ROW(to_f16,          1, given,      native,    1,   rounds, std::nullopt)
// clang-format on

enum class Op : std::uint8_t {
#define WEFT_OP_NAME(name, ...) name,
  WEFT_OPS(WEFT_OP_NAME)
#undef WEFT_OP_NAME
};

struct OpInfo {
  std::string_view name;
  int arity;
  Rule rule;
  Lowering lowering;
  int cost;
  Result result;
  std::optional<Op> on_booleans;
};

inline constexpr std::array op_table{
#define WEFT_OP_ROW(name, arity, rule, lowering, cost, result, on_booleans) \
  OpInfo{#name, arity, Rule::rule, Lowering::lowering, cost, Result::result, on_booleans},
    WEFT_OPS(WEFT_OP_ROW)
#undef WEFT_OP_ROW
};

constexpr const OpInfo& info(Op op) { return op_table[static_cast<std::size_t>(op)]; }

}  // namespace weft::ir
