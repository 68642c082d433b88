// A rough count of the vector instructions that a nest executes, for choosing among schedules.
#pragma once

#include <span>

#include "jit/staged.hpp"

namespace weft::compiler {

/// As AVX-512 has, where a masked step costs hardly more than a whole one.
constexpr bool has_mask_registers(int register_bytes) { return register_bytes == 64; }

class CostModel {
 public:
  /// `lanes` gives each axis's vector width, and `register_bytes` what one instruction handles.
  CostModel(const Kernel& kernel, std::vector<int> lanes, int register_bytes, std::vector<Staged> staged)
      : kernel_(kernel), lanes_(std::move(lanes)), register_bytes_(register_bytes), staged_(std::move(staged)) {}

  /// Of the whole loop.
  double total(const Loop& loop) const;
  /// Of one step, without its inner loops.
  double step(const Loop& loop) const;
  /// Of computing a value once, together with the operands that vary along `axis` too.
  double recomputation(ValueId id, Axis axis) const;
  /// The lanes of a value that depends on these axes.
  int lanes(AxisSet axes) const;

 private:
  double registers(AxisSet axes, DType dtype) const;
  double access(const Access& access, double scalar_cost) const;
  double value(ValueId id) const;
  /// Of moving one vector between memory and its local array.
  double staging(const Staged& staged) const;

  const Kernel& kernel_;
  std::vector<int> lanes_;
  int register_bytes_;
  std::vector<Staged> staged_;
};

}  // namespace weft::compiler
