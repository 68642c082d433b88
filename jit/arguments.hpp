// Decides which of a kernel's numbers are parameters, and records what each launch must pass for them.
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "ir/builder.hpp"
#include "jit/schedule.hpp"

namespace weft::compiler {

/// What a launch passes for one parameter: the contents of a slot, if there is one, plus a constant.
struct Argument {
  std::optional<Slot> slot;
  ir::Bits addend = 0;
};

/// Each access has a pointer of its own with its offset already added, so views that differ only there share an index.
inline Argument pointer_to(const Access& access) {
  return {access.buffer, static_cast<ir::Bits>(access.at.offset * ir::bytes_of(access.dtype))};
}

/// Sizes, strides and host scalars are parameters, so that one binary serves them all. Only the least strides, and the
/// short extents that the schedule fixed, are compiled in.
class Arguments {
 public:
  Arguments(const Kernel& kernel, const Schedule& schedule, ir::Builder& builder);

  int input(std::size_t load) const { return inputs_[load]; }
  int output(std::size_t store) const { return outputs_[store]; }
  ir::Value scalar(Slot slot, DType dtype);
  ir::Value extent(Axis axis);
  ir::Value tile(Axis axis);
  ir::Value stride(Axis axis, std::int64_t step);
  ir::Value chunk_stride(const Store& store);
  ir::Value offset(std::size_t position, DType dtype);

  /// The buffer where a bad index is reported, which is added on first use.
  int fault_record();
  std::optional<int> fault_parameter() const { return fault_record_; }

  std::vector<Argument> finish() && { return std::move(arguments_); }

 private:
  enum class Use : std::uint8_t { scalar, extent, tile, stride, chunk_stride, offset };

  int add_buffer(const Access& access, ir::Parameter::Role role);
  /// One parameter for each distinct use, subject and value.
  ir::Value parameter(Use use, std::int64_t subject, DType dtype, Argument argument);
  ir::Value index(Use use, std::int64_t subject, std::int64_t value, bool is_compiled_in);

  const Kernel& kernel_;
  const Schedule& schedule_;
  ir::Builder& builder_;
  std::vector<Argument> arguments_;
  std::vector<int> inputs_;
  std::vector<int> outputs_;
  std::optional<int> fault_record_;
  std::map<std::tuple<Use, std::int64_t, DType, ir::Bits>, int> parameters_;
};

}  // namespace weft::compiler
