// A rough count of the vector instructions that a nest executes, for choosing among schedules.
#pragma once

#include <span>

#include "backends/backend.hpp"
#include "jit/staged.hpp"

namespace weft::compiler {

/// As AVX-512 has, where a masked step costs hardly more than a whole one.
constexpr bool has_mask_registers(int register_bytes) { return register_bytes == 64; }

/// What one instruction handles. A GPU's memory comes in sectors of 32 bytes, so the same model ranks its access
/// patterns too.
inline int modelled_register_bytes(const backends::Target& target) {
  return target.kind == Device::Kind::cpu ? target.vector_bytes : 32;
}

class CostModel {
 public:
  /// `lanes` gives each axis's vector width.
  CostModel(const Kernel& kernel, std::vector<int> lanes, const backends::Target& target, std::vector<Staged> staged)
      : kernel_(kernel),
        lanes_(std::move(lanes)),
        on_cpu_(target.kind == Device::Kind::cpu),
        register_bytes_(modelled_register_bytes(target)),
        staged_(std::move(staged)) {}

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
  /// What a last, partial step adds to a loop.
  double masking(const Loop& loop, bool is_straight) const;
  /// Of combining the lanes of the reductions that end with `loop`.
  double folding(const Loop& loop, bool is_awaited) const;

  const Kernel& kernel_;
  std::vector<int> lanes_;
  bool on_cpu_;
  int register_bytes_;
  std::vector<Staged> staged_;
};

}  // namespace weft::compiler
