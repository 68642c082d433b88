// Writes the operations that emitters lack in terms of those they have, once for all back ends.
#pragma once

#include <map>
#include <span>

#include <weft/accuracy.hpp>

#include "ir/builder.hpp"
#include "ir/features.hpp"

namespace weft::ir {

/// An operation as a graph has it.
struct Operation {
  Op op = Op::copy;
  Accuracy accuracy = Accuracy::standard;
  /// The dtypes of its last operand and of its result.
  DType from = f32;
  DType to = f32;
  /// Whether its last operand serves many elements.
  bool is_last_shared = false;
};

/// Its values are in `register_type`. It serves one program.
class Expander {
 public:
  explicit Expander(const Features& features) : features_(features) {}

  /// Any operation of a graph, with weft's meaning.
  Value apply(const Operation& operation, std::span<const Value> operands);
  static Value constant(Builder& builder, DType dtype, Bits bits);
  /// `maximum` or `minimum` for a reduction, which may choose either of two zeros.
  Value extreme(Op op, Value so_far, Value term) const;

  // Between `memory_type` and `register_type`.
  Value widen(Value stored, DType dtype);
  Value narrow(Value value, DType dtype);

 private:
  Value in_registers(const Operation& operation, std::span<const Value> operands) const;

  Features features_;
  /// What each 16-bit real was widened from, so that storing it need not round it again.
  std::map<std::pair<ValueId, DType>, Value> narrowed_;
};

/// `floor`, `ceil`, `trunc` or `round`.
Value round_to_integer(Op op, Value x, const Features& features);

/// These propagate NaN, and are quickest when `a` is the accumulator.
Value maximum(Value a, Value b, const Features& features);
Value minimum(Value a, Value b, const Features& features);

/// `magnitude`, which is not negative, with the sign of `x`.
Value with_sign_of(Value x, Value magnitude);
inline Value bits_of(Value x) { return bitcast(x, same_size_integer(x.dtype())); }

}  // namespace weft::ir
