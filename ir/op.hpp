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
  comparison,  ///< bool
  bitwise,     ///< the common dtype, which must not be real
  selection,   ///< the first operand is a bool, and takes no part in promotion
  given,       ///< named by the caller
};

/// Who gives an operation its meaning in machine terms.
enum class Lowering : std::uint8_t {
  native,    ///< every emitter
  composed,  ///< `expand`, from native operations
  maths,     ///< the device's maths library if it has one, and otherwise `expand`
};

// name, arity, type rule, lowering, cost in additions, and the operation that stands in for it on booleans
// clang-format off
#define WEFT_OPS(ROW)                                                \
  ROW(add,            2, common,     native,   1,  Op::bitwise_or)   \
  ROW(subtract,       2, common,     native,   1,  std::nullopt)     \
  ROW(multiply,       2, common,     native,   1,  Op::bitwise_and)  \
  ROW(divide,         2, real,       native,   5,  std::nullopt)     \
  ROW(negative,       1, common,     native,   1,  std::nullopt)     \
  ROW(abs,            1, common,     native,   1,  Op::copy)         \
  ROW(maximum,        2, common,     composed, 3,  Op::bitwise_or)   \
  ROW(minimum,        2, common,     composed, 3,  Op::bitwise_and)  \
  ROW(sqrt,           1, real,       native,   6,  std::nullopt)     \
  ROW(exp,            1, real,       maths,    16, std::nullopt)     \
  ROW(log,            1, real,       maths,    24, std::nullopt)     \
  ROW(tanh,           1, real,       maths,    24, std::nullopt)     \
  ROW(erf,            1, real,       maths,    32, std::nullopt)     \
  ROW(equal,          2, comparison, native,   1,  Op::equal)        \
  ROW(not_equal,      2, comparison, native,   1,  Op::not_equal)    \
  ROW(less,           2, comparison, native,   1,  Op::less)         \
  ROW(less_equal,     2, comparison, native,   1,  Op::less_equal)   \
  ROW(bitwise_and,    2, bitwise,    native,   1,  Op::bitwise_and)  \
  ROW(bitwise_or,     2, bitwise,    native,   1,  Op::bitwise_or)   \
  ROW(bitwise_xor,    2, bitwise,    native,   1,  Op::bitwise_xor)  \
  ROW(bitwise_invert, 1, bitwise,    native,   1,  Op::bitwise_invert) \
  ROW(where,          3, selection,  native,   1,  Op::where)        \
  ROW(astype,         1, given,      composed, 1,  Op::astype)       \
  ROW(copy,           1, common,     composed, 0,  Op::copy)         \
  /* The rest appear only in loop programs. */                       \
  /* As a C cast. A real must fit the integer it becomes, and nothing converts to bool. */ \
  ROW(convert,        1, given,      native,   1,  Op::convert)      \
  ROW(bitcast,        1, given,      native,   0,  std::nullopt)     \
  /* a * b + c on reals, rounded once where the hardware can do that. */ \
  ROW(multiply_add,   3, real,       native,   1,  std::nullopt)     \
  /* By less than the width. The right shift brings in zeros. */     \
  ROW(shift_left,     2, bitwise,    native,   1,  std::nullopt)     \
  ROW(shift_right,    2, bitwise,    native,   1,  std::nullopt)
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
  std::optional<Op> on_booleans;
};

inline constexpr std::array op_table{
#define WEFT_OP_ROW(name, arity, rule, lowering, cost, on_booleans) \
  OpInfo{#name, arity, Rule::rule, Lowering::lowering, cost, on_booleans},
    WEFT_OPS(WEFT_OP_ROW)
#undef WEFT_OP_ROW
};

constexpr const OpInfo& info(Op op) { return op_table[static_cast<std::size_t>(op)]; }

}  // namespace weft::ir
