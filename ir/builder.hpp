// Builds loop programs, with values that read like maths.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "ir/program.hpp"

namespace weft::ir {

class Builder;

/// A value in the program that is being built. A default one stands for an operand that is left out.
class Value {
 public:
  Value() = default;
  Value(Builder& builder, ValueId id) : builder_(&builder), id_(id) {}

  explicit operator bool() const { return builder_ != nullptr; }
  Builder& builder() const { return *builder_; }
  ValueId id() const { return id_; }
  Type type() const;
  DType dtype() const { return type().dtype; }
  int lanes() const { return type().lanes; }

 private:
  Builder* builder_ = nullptr;
  ValueId id_ = no_value;
};

/// Where in a buffer a load or a store goes.
struct Address {
  int buffer;
  Value index;
  Value stride{};
  Value mask{};
  Hint hint = Hint::none;
};

/// Equal values are made once, and each is placed in the outermost loop that its operands allow. Loads count as plain
/// values, so a program must not load what it has stored.
class Builder {
 public:
  explicit Builder(DType index_type = i64);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  int add_parameter(Parameter parameter);
  int add_local(Local local);

  Value constant(Type type, Bits bits);
  Value index(std::int64_t value) {
    return constant({program_.index_type}, encode_integer(program_.index_type, value));
  }
  Value scalar(int parameter);
  Value address(int parameter);
  Value tile(int dimension);
  Value thread(int dimension);

  /// Scalar operands are splatted to match vector ones. `result` is for operations whose dtype is given.
  Value apply(Op op, std::span<const Value> operands, std::optional<DType> result = {});
  Value apply(Op op, std::initializer_list<Value> operands, std::optional<DType> result = {}) {
    return apply(op, std::span(operands.begin(), operands.size()), result);
  }
  /// Adds, subtracts or multiplies integers that cannot overflow, folding what is constant.
  Value index_arithmetic(Op op, Value a, Value b);
  Value splat(Value value, int lanes);
  Value ramp(DType dtype, int lanes);
  Value extract(Value vector, int first, int lanes);
  Value interleave(Value a, Value b);
  Value pick(Value a, Value b, const std::vector<int>& lanes);
  Value any(Value mask);
  Value shuffle(Value value, Value source);

  Value load(const Address& from, int lanes);
  void store(const Address& to, Value value);
  void prefetch(int buffer, Value index);
  Value read(int local, Value index, int lanes);
  void write(int local, Value index, Value value);
  void barrier();

  /// Calls `body(index)` once, to build the inside of the loop.
  void loop(Value begin, Value end, std::int64_t step, std::invocable<Value> auto&& body) {
    body(open_loop(begin, end, step));
    close_loop();
  }

  /// Builds code that runs only if `mask` holds in some lane. Only effects are sure to stay inside it.
  void when(Value mask, std::invocable auto&& body, Hint hint = Hint::once) {
    open_loop(index(0), apply(Op::convert, {any(mask)}, program_.index_type), 1, hint);
    body();
    close_loop();
  }

  const Instruction& instruction(Value value) const { return entries_[value.id()].instruction; }
  /// The value of a scalar integer constant.
  std::optional<std::int64_t> known(Value value) const;

  /// The program, without the values that nothing uses.
  Program finish() &&;

 private:
  struct Entry {
    Instruction instruction;
    /// How many loops enclose it.
    std::size_t depth;
  };
  struct InstructionHash {
    std::size_t operator()(const Instruction& instruction) const;
  };

  Value intern(const Instruction& instruction);
  Value append(const Instruction& instruction, std::size_t depth);
  Value append_here(const Instruction& instruction) { return append(instruction, blocks_.size() - 1); }
  Value open_loop(Value begin, Value end, std::int64_t step, Hint hint = Hint::none);
  void close_loop();

  Program program_;
  std::vector<Entry> entries_;
  /// The instructions so far in each open loop, outermost first.
  std::vector<std::vector<ValueId>> blocks_;
  std::unordered_map<Instruction, ValueId, InstructionHash> interned_;
};

inline Type Value::type() const { return builder_->instruction(*this).type; }

/// A value, or a number that takes the dtype of the value beside it.
class Operand {
 public:
  Operand(Value value) : value_(value) {}
  Operand(std::integral auto number) : integer_(static_cast<std::int64_t>(number)) {}
  Operand(double number) : real_(number), is_real_(true) {}

  Value value() const { return value_; }
  Value like(Value other) const;

 private:
  Value value_;
  std::int64_t integer_ = 0;
  double real_ = 0;
  bool is_real_ = false;
};

/// Applies `op` to operands of one dtype, at least one of which is a value.
Value apply(Op op, std::initializer_list<Operand> operands);

inline Value operator+(Operand a, Operand b) { return apply(Op::add, {a, b}); }
inline Value operator-(Operand a, Operand b) { return apply(Op::subtract, {a, b}); }
inline Value operator*(Operand a, Operand b) { return apply(Op::multiply, {a, b}); }
inline Value operator/(Operand a, Operand b) { return apply(Op::divide, {a, b}); }
inline Value operator-(Value x) { return apply(Op::negative, {x}); }
inline Value operator&(Operand a, Operand b) { return apply(Op::bitwise_and, {a, b}); }
inline Value operator|(Operand a, Operand b) { return apply(Op::bitwise_or, {a, b}); }
inline Value operator^(Operand a, Operand b) { return apply(Op::bitwise_xor, {a, b}); }
inline Value operator~(Value x) { return apply(Op::bitwise_invert, {x}); }
inline Value operator<<(Value a, Operand b) { return apply(Op::shift_left, {a, b}); }
inline Value operator>>(Value a, Operand b) { return apply(Op::shift_right, {a, b}); }
inline Value operator<(Operand a, Operand b) { return apply(Op::less, {a, b}); }
inline Value operator<=(Operand a, Operand b) { return apply(Op::less_equal, {a, b}); }
inline Value operator>(Operand a, Operand b) { return b < a; }
inline Value operator>=(Operand a, Operand b) { return b <= a; }
inline Value equal(Operand a, Operand b) { return apply(Op::equal, {a, b}); }
inline Value not_equal(Operand a, Operand b) { return apply(Op::not_equal, {a, b}); }
inline Value is_nan(Value x) { return not_equal(x, x); }
inline Value abs(Value x) { return apply(Op::abs, {x}); }
inline Value multiply_add(Operand a, Operand b, Operand c) { return apply(Op::multiply_add, {a, b, c}); }
inline Value convert(Value x, DType to) { return x.dtype() == to ? x : x.builder().apply(Op::convert, {x}, to); }
inline Value bitcast(Value x, DType to) { return x.builder().apply(Op::bitcast, {x}, to); }
/// At least one of `a` and `b` is a value.
Value where(Value condition, Operand a, Operand b);

inline Value index_add(Value a, Operand b) { return a.builder().index_arithmetic(Op::add, a, b.like(a)); }
inline Value index_subtract(Value a, Operand b) { return a.builder().index_arithmetic(Op::subtract, a, b.like(a)); }
inline Value index_multiply(Value a, Operand b) { return a.builder().index_arithmetic(Op::multiply, a, b.like(a)); }

/// `usual`, except in the lanes where `is_rare` holds. Those take `slow(operands)`, which runs only if there are any.
Value patch(Value usual, Value is_rare, std::span<const Value> operands,
            const std::function<Value(std::span<const Value>)>& slow, Hint hint = Hint::rare);

// One instruction each on x86. They give `b` if either is NaN.
inline Value lesser(Operand a, Operand b) { return where(a < b, a, b); }
inline Value greater(Operand a, Operand b) { return where(a > b, a, b); }

}  // namespace weft::ir
