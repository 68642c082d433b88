// Python's own numbers. An int has 64 bits here, so where Python would go on to more, it is an error.
#pragma once

#include "dsl/text/value.hpp"

namespace weft::text {

// The operands are numbers.
Value arithmetic(Operator op, const Value& a, const Value& b);
Value arithmetic(Operator op, const Value& x);
Value magnitude(const Value& x);

/// Towards zero.
std::int64_t truncated(double number);

// These take a sign, and underscores between digits. They give nothing for other text.
std::optional<std::int64_t> read_integer(std::string_view text, int base);
std::optional<double> read_real(std::string_view text);

[[noreturn]] void fail_operands(Operator op, const Value& a, const Value& b);

/// For a comparison from `equal` to `greater_equal`.
auto compare(Operator op, const auto& a, const auto& b) {
  switch (op) {
    case Operator::equal: return a == b;
    case Operator::not_equal: return a != b;
    case Operator::less: return a < b;
    case Operator::less_equal: return a <= b;
    case Operator::greater: return a > b;
    default: return a >= b;
  }
}

}  // namespace weft::text
