// Value numbering, hoisting and dead-code removal, all done while a program is built.
#include "ir/builder.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ir/fail.hpp"

namespace weft::ir {
namespace {

Type vector_of(DType dtype, int lanes) { return {dtype, static_cast<std::uint16_t>(lanes)}; }

Instruction make(Code code, Type type, std::initializer_list<Value> operands = {}, std::int64_t immediate = 0,
                 Hint hint = Hint::none) {
  Instruction instruction{.code = code, .hint = hint, .type = type, .immediate = static_cast<std::uint64_t>(immediate)};
  std::ranges::transform(operands, instruction.operands.begin(), &Value::id);
  return instruction;
}

}  // namespace

Builder::Builder(DType index_type) : blocks_(1) { program_.index_type = index_type; }

int Builder::add_parameter(Parameter parameter) {
  program_.parameters.push_back(parameter);
  return static_cast<int>(program_.parameters.size()) - 1;
}

int Builder::add_local(Local local) {
  program_.locals.push_back(local);
  return static_cast<int>(program_.locals.size()) - 1;
}

Value Builder::constant(Type type, Bits bits) { return intern({.type = type, .immediate = bits}); }

Value Builder::scalar(int parameter) {
  return intern(make(Code::scalar, {program_.parameters[parameter].dtype}, {}, parameter));
}

Value Builder::address(int parameter) { return intern(make(Code::address, {i64}, {}, parameter)); }

Value Builder::tile(int dimension) { return intern(make(Code::tile, {program_.index_type}, {}, dimension)); }

Value Builder::thread(int dimension) { return intern(make(Code::thread, {program_.index_type}, {}, dimension)); }

Value Builder::apply(Op op, std::span<const Value> operands, std::optional<DType> result) {
  int lanes = 1;
  for (const Value operand : operands) lanes = std::max(lanes, operand.lanes());
  const DType dtype = info(op).rule == Rule::comparison ? bool_ : result.value_or(operands.back().dtype());
  Instruction instruction{.code = Code::apply, .op = op, .type = vector_of(dtype, lanes)};
  std::ranges::transform(operands, instruction.operands.begin(), [&](Value each) { return splat(each, lanes).id(); });
  return intern(instruction);
}

Value Builder::index_arithmetic(Op op, Value a, Value b) {
  if (op != Op::subtract && known(a)) std::swap(a, b);
  const std::optional<std::int64_t> left = known(a);
  const std::optional<std::int64_t> right = known(b);
  if (left && right) {
    const std::int64_t folded = op == Op::add ? *left + *right : op == Op::subtract ? *left - *right : *left * *right;
    return constant(a.type(), encode_integer(a.dtype(), folded));
  }
  if (right == (op == Op::multiply ? 1 : 0)) return a;
  if (right == 0) return b;
  const int lanes = std::max(a.lanes(), b.lanes());
  Instruction instruction = make(Code::apply, vector_of(a.dtype(), lanes), {splat(a, lanes), splat(b, lanes)});
  instruction.op = op;
  instruction.hint = Hint::index;
  return intern(instruction);
}

Value Builder::splat(Value value, int lanes) {
  if (value.lanes() == lanes) return value;
  const Type type = vector_of(value.dtype(), lanes);
  if (instruction(value).code == Code::constant) return constant(type, instruction(value).immediate);
  return intern(make(Code::splat, type, {value}));
}

Value Builder::ramp(DType dtype, int lanes) {
  return lanes == 1 ? constant({dtype}, 0) : intern(make(Code::ramp, vector_of(dtype, lanes)));
}

Value Builder::extract(Value vector, int first, int lanes) {
  return intern(make(Code::extract, vector_of(vector.dtype(), lanes), {vector}, first));
}

Value Builder::interleave(Value a, Value b) {
  return intern(make(Code::interleave, vector_of(a.dtype(), 2 * a.lanes()), {a, b}));
}

Value Builder::pick(Value a, Value b, const std::vector<int>& lanes) {
  const auto number = std::ranges::find(program_.picks, lanes) - program_.picks.begin();
  if (number == std::ssize(program_.picks)) program_.picks.push_back(lanes);
  return intern(make(Code::pick, a.type(), {a, b}, number));
}

Value Builder::any(Value mask) { return mask.lanes() == 1 ? mask : intern(make(Code::any, {bool_}, {mask})); }

Value Builder::shuffle(Value value, Value source) {
  return append_here(make(Code::shuffle, value.type(), {value, source}));
}

Value Builder::load(const Address& from, int lanes) {
  const Type type = vector_of(program_.parameters[from.buffer].dtype, lanes);
  return intern(make(Code::load, type, {from.index, from.stride, from.mask}, from.buffer, from.hint));
}

void Builder::store(const Address& to, Value value) {
  append_here(make(Code::store, value.type(), {to.index, to.stride, to.mask, value}, to.buffer, to.hint));
}

void Builder::prefetch(int buffer, Value index) {
  intern(make(Code::prefetch, {program_.parameters[buffer].dtype}, {index}, buffer));
}

Value Builder::read(int local, Value index, int lanes) {
  return append_here(make(Code::read, vector_of(program_.locals[local].dtype, lanes), {index}, local));
}

void Builder::write(int local, Value index, Value value) {
  append_here(make(Code::write, value.type(), {index, value}, local));
}

void Builder::barrier() { append_here({.code = Code::barrier}); }

std::optional<std::int64_t> Builder::known(Value value) const {
  const Instruction& definition = instruction(value);
  if (definition.code != Code::constant || definition.type.lanes != 1 || is_real(definition.type.dtype)) return {};
  return decode_integer(definition.type.dtype, definition.immediate);
}

std::size_t Builder::InstructionHash::operator()(const Instruction& instruction) const {
  std::uint64_t hash = instruction.immediate + (static_cast<std::uint64_t>(instruction.op) << 8U) +
                       static_cast<std::uint64_t>(instruction.code);
  for (const ValueId operand : instruction.operands) hash = hash * 0x9e3779b97f4a7c15 + static_cast<unsigned>(operand);
  return hash;
}

// A value of a closed loop is never found again: one of its operands belongs to that loop too, so nothing asks for it.
Value Builder::intern(const Instruction& instruction) {
  const auto [found, is_new] = interned_.try_emplace(instruction, static_cast<ValueId>(entries_.size()));
  if (!is_new) return {*this, found->second};
  std::size_t depth = 0;
  for (const ValueId operand : instruction.operands) {
    if (operand != no_value) depth = std::max(depth, entries_[operand].depth);
  }
  ensure(depth < blocks_.size(), "a value is not used after its loop");
  return append(instruction, depth);
}

Value Builder::append(const Instruction& instruction, std::size_t depth) {
  const auto id = static_cast<ValueId>(entries_.size());
  entries_.push_back({instruction, depth});
  blocks_[depth].push_back(id);
  return {*this, id};
}

// A loop joins the block around it only when it closes, so whatever is hoisted meanwhile lands before it.
Value Builder::open_loop(Value begin, Value end, std::int64_t step, Hint hint) {
  blocks_.emplace_back();
  return append_here(make(Code::loop, {program_.index_type}, {begin, end}, step, hint));
}

void Builder::close_loop() {
  append_here({.code = Code::end});
  const std::vector<ValueId> body = std::move(blocks_.back());
  blocks_.pop_back();
  blocks_.back().insert(blocks_.back().end(), body.begin(), body.end());
}

Program Builder::finish() && {
  std::vector<bool> live(entries_.size());
  for (const ValueId id : std::views::reverse(blocks_.front())) {
    const Instruction& instruction = entries_[id].instruction;
    if (!live[id] && !has_effect(instruction.code)) continue;
    live[id] = true;
    for (const ValueId operand : instruction.operands) {
      if (operand != no_value) live[operand] = true;
    }
  }

  std::vector<ValueId> position(entries_.size(), no_value);
  for (const ValueId id : blocks_.front()) {
    if (!live[id]) continue;
    position[id] = static_cast<ValueId>(program_.code.size());
    for (ValueId& operand : program_.code.emplace_back(entries_[id].instruction).operands) {
      if (operand != no_value) operand = position[operand];
    }
  }
  return std::move(program_);
}

Value Operand::like(Value other) const {
  if (value_) return value_;
  const DType dtype = other.dtype();
  return other.builder().constant({dtype}, is_real_ ? encode_real(dtype, real_) : encode_integer(dtype, integer_));
}

Value apply(Op op, std::initializer_list<Operand> operands) {
  const Value model = std::ranges::find_if(operands, [](const Operand& each) { return bool(each.value()); })->value();
  std::array<Value, 3> values;
  std::ranges::transform(operands, values.begin(), [&](const Operand& each) { return each.like(model); });
  return model.builder().apply(op, std::span(values).first(operands.size()));
}

Value where(Value condition, Operand a, Operand b) {
  const Value model = a.value() ? a.value() : b.value();
  return condition.builder().apply(Op::where, {condition, a.like(model), b.like(model)});
}

// The operands pass through variables, so that what is computed from them is not hoisted out of the branch.
Value patch(Value usual, Value is_rare, std::span<const Value> operands,
            const std::function<Value(std::span<const Value>)>& slow, Hint hint) {
  Builder& builder = usual.builder();
  const auto variable_with = [&](Value value) {
    const int variable = builder.add_local({Local::Scope::variable, value.dtype(), value.lanes()});
    builder.write(variable, {}, value);
    return variable;
  };
  const int result = variable_with(usual);
  const auto correct = [&] {
    std::vector<Value> pinned;
    for (const Value operand : operands) pinned.push_back(builder.read(variable_with(operand), {}, operand.lanes()));
    builder.write(result, {}, where(is_rare, slow(pinned), usual));
  };
  builder.when(is_rare, correct, hint);
  return builder.read(result, {}, usual.lanes());
}

}  // namespace weft::ir
