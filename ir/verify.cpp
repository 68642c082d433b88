// Checks a loop program before a compiler sees it, since LLVM answers malformed input by ending the process.
#include <bit>
#include <utility>

#include "ir/fail.hpp"
#include "ir/program.hpp"

namespace weft::ir {
namespace {

class Verifier {
 public:
  explicit Verifier(const Program& program) : program_(program), index_{program.index_type} {}

  void run() {
    std::vector<ValueId> open_loops;
    for (at_ = 0; at_ < std::ssize(program_.code); ++at_) {
      const Instruction& instruction = program_.code[at_];
      check(std::has_single_bit(instruction.type.lanes), "the number of lanes is a power of two");
      check(!is_half(instruction.type.dtype) && !is_complex(instruction.type.dtype), "registers hold the dtype");
      for (const ValueId operand : instruction.operands) {
        check(operand == no_value || (operand >= 0 && operand < at_ && in_scope_[operand]), "operands are in scope");
      }
      check_types(instruction);
      in_scope_.push_back(instruction.code == Code::loop || !has_effect(instruction.code));
      if (instruction.code == Code::loop) open_loops.push_back(at_);
      if (instruction.code == Code::end) {
        check(!open_loops.empty(), "a loop is open");
        std::fill(in_scope_.begin() + open_loops.back(), in_scope_.end(), false);
        open_loops.pop_back();
      }
    }
    check(open_loops.empty(), "every loop is closed");
  }

 private:
  void check(bool holds, std::string_view rule) const {
    if (!holds) ensure(false, fmt::format("{}, at instruction {} of a loop program", rule, at_));
  }

  Type type_of(ValueId id) const {
    check(id != no_value, "required operands are given");
    return program_.code[id].type;
  }

  const Parameter& parameter(const Instruction& instruction) const {
    check(instruction.immediate < program_.parameters.size(), "the parameter exists");
    return program_.parameters[instruction.immediate];
  }

  void check_types(const Instruction& instruction) const {
    const Type type = instruction.type;
    const auto [a, b, c, d] = instruction.operands;
    switch (instruction.code) {
      case Code::scalar:
        check(parameter(instruction).role == Parameter::Role::scalar && type == Type{parameter(instruction).dtype},
              "a scalar has its parameter's type");
        break;
      case Code::address:
      case Code::prefetch: check(parameter(instruction).role != Parameter::Role::scalar, "it names a buffer"); break;
      case Code::tile: check(std::cmp_less(instruction.immediate, program_.grid_rank), "the grid has that rank"); break;
      case Code::apply: check_apply(instruction); break;
      case Code::splat: check(type_of(a) == Type{type.dtype}, "a splat takes a scalar"); break;
      case Code::extract:
        check(type_of(a).dtype == type.dtype && instruction.immediate + type.lanes <= type_of(a).lanes,
              "extracted lanes exist");
        break;
      case Code::interleave:
        check(type_of(a) == type_of(b) && type_of(a).dtype == type.dtype && 2 * type_of(a).lanes == type.lanes,
              "interleaved vectors agree");
        break;
      case Code::pick:
        check(type_of(a) == type && type_of(b) == type &&
                  std::ssize(program_.picks.at(instruction.immediate)) == type.lanes,
              "a pick keeps its type");
        break;
      case Code::any: check(type_of(a).dtype == bool_ && type == Type{bool_}, "any takes a mask"); break;
      case Code::shuffle: check(type_of(a) == type && type_of(b) == index_, "a shuffle keeps its type"); break;
      case Code::load: check_buffer_access(instruction, Parameter::Role::input); break;
      case Code::store:
        check_buffer_access(instruction, Parameter::Role::output);
        check(type_of(d) == type, "a store has its value's type");
        break;
      case Code::read: check_local_access(instruction); break;
      case Code::write:
        check_local_access(instruction);
        check(type_of(b) == type, "a write has its value's type");
        break;
      case Code::loop:
        check(type_of(a) == index_ && type_of(b) == index_ && instruction.immediate > 0, "loop bounds are indices");
        break;
      default: break;
    }
  }

  void check_apply(const Instruction& instruction) const {
    const OpInfo& op = info(instruction.op);
    const Type common = type_of(instruction.operands[op.arity - 1]);
    check(op.lowering != Lowering::composed && op.lowering != Lowering::composite, "composed operations are expanded");
    check(common.lanes == instruction.type.lanes, "operands have the result's lanes");
    for (int i = 0; i < op.arity; ++i) {
      const bool is_condition = op.rule == Rule::selection && i == 0;
      check(type_of(instruction.operands[i]) == (is_condition ? Type{bool_, common.lanes} : common), "operands agree");
    }
    check((op.rule != Rule::real && op.rule != Rule::ratio) || is_real(common.dtype), "a real operation takes reals");
    check(op.rule != Rule::bitwise || !is_real(common.dtype), "a bitwise operation takes no reals");
    check(common.dtype != bool_ || op.on_booleans == instruction.op, "the operation is defined on booleans");
    const DType result = instruction.type.dtype;
    if (op.rule != Rule::given)
      check(result == (op.rule == Rule::comparison ? bool_ : common.dtype), "the result fits");
    if (instruction.op == Op::convert) check(result != bool_, "nothing converts to bool");
    if (instruction.op == Op::bitcast) check(bytes_of(result) == bytes_of(common.dtype), "a bitcast keeps the size");
  }

  void check_buffer_access(const Instruction& access, Parameter::Role role) const {
    const auto [index, stride, mask, value] = access.operands;
    check(parameter(access).role == role && parameter(access).dtype == access.type.dtype, "an access fits its buffer");
    const auto are_offsets = [&](Type type) {
      return access.code == Code::load && is_signed(type.dtype) && type.lanes == access.type.lanes && type.lanes > 1;
    };
    check(type_of(index) == index_ && (stride == no_value || type_of(stride) == index_ || are_offsets(type_of(stride))),
          "addresses are indices");
    check(mask == no_value || type_of(mask) == Type{bool_} || type_of(mask) == Type{bool_, access.type.lanes},
          "a mask is boolean, with one lane or all");
    check(access.hint == Hint::none || access.hint == Hint::racy || stride == no_value,
          "an aligned access has no stride");
    check(access.hint != Hint::streaming || mask == no_value, "a streaming store has no mask");
  }

  void check_local_access(const Instruction& access) const {
    check(access.immediate < program_.locals.size(), "the local exists");
    const Local& local = program_.locals[access.immediate];
    const ValueId index = access.operands[0];
    check(local.dtype == access.type.dtype, "an access has its local's dtype");
    if (local.scope == Local::Scope::variable) {
      check(index == no_value && local.length == access.type.lanes, "a variable is accessed whole");
    } else {
      check(type_of(index) == index_, "an array is accessed by index");
    }
  }

  const Program& program_;
  Type index_;
  ValueId at_ = 0;
  std::vector<bool> in_scope_;
};

}  // namespace

void verify(const Program& program) { Verifier(program).run(); }

}  // namespace weft::ir
