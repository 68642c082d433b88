// Kernel parameters.
#include "jit/arguments.hpp"

namespace weft::compiler {

using ir::Value;
using Role = ir::Parameter::Role;

Arguments::Arguments(const Kernel& kernel, const Schedule& schedule, ir::Builder& builder)
    : kernel_(kernel), schedule_(schedule), builder_(builder) {
  for (const Store& store : kernel.stores) outputs_.push_back(add_buffer(store.to, Role::output));
  for (const Access& load : kernel.loads) inputs_.push_back(add_buffer(load, Role::input));
}

int Arguments::add_buffer(const Access& access, Role role) {
  arguments_.push_back(pointer_to(access));
  return builder_.add_parameter({role, ir::memory_type(access.dtype)});
}

int Arguments::fault_record() {
  if (!fault_record_) {
    arguments_.emplace_back();
    fault_record_ = builder_.add_parameter({Role::output, i64});
  }
  return *fault_record_;
}

Value Arguments::parameter(Use use, std::int64_t subject, DType dtype, Argument argument) {
  const auto [found, is_new] = parameters_.try_emplace({use, subject, dtype, argument.addend});
  if (is_new) {
    arguments_.push_back(argument);
    found->second = builder_.add_parameter({Role::scalar, dtype});
  }
  return builder_.scalar(found->second);
}

Value Arguments::index(Use use, std::int64_t subject, std::int64_t value, bool is_compiled_in) {
  if (is_compiled_in) return builder_.index(value);
  return parameter(use, subject, schedule_.index_type, {{}, ir::encode_integer(schedule_.index_type, value)});
}

Value Arguments::scalar(Slot slot, DType dtype) { return parameter(Use::scalar, slot, dtype, {slot}); }

Value Arguments::extent(Axis axis) {
  return index(Use::extent, axis, kernel_.extents[axis], schedule_.axes[axis].fixed);
}

Value Arguments::tile(Axis axis) {
  return index(Use::tile, axis, schedule_.axes[axis].tile, schedule_.axes[axis].unrolled != 0);
}

Value Arguments::stride(Axis axis, std::int64_t step) {
  bool is_compiled_in = step == 1 || is_shuffled(step);
  for (const Axis row : kernel_.axes()) is_compiled_in |= schedule_.axes[row].fixed && kernel_.extents[row] == step;
  return index(Use::stride, axis, step, is_compiled_in);
}

Value Arguments::chunk_stride(const Store& store) { return index(Use::chunk_stride, 0, store.chunk_stride, false); }

Value Arguments::offset(std::size_t position, DType dtype) {
  const ir::Bits bits = ir::encode_integer(dtype, kernel_.positions[position].offset);
  return parameter(Use::offset, static_cast<std::int64_t>(position), dtype, {{}, bits});
}

}  // namespace weft::compiler
