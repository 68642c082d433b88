// The reductions of a kernel that is being lowered: their accumulators, from the first term to the folded total.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "jit/accumulator.hpp"
#include "jit/block_folder.hpp"
#include "jit/cursor.hpp"

namespace weft::compiler {

class Reductions {
 public:
  Reductions(const Kernel& kernel, const Schedule& schedule, ir::Builder& builder, const Cursor& cursor,
             ir::Expander& expander)
      : kernel_(kernel),
        schedule_(schedule),
        builder_(builder),
        cursor_(cursor),
        expander_(expander),
        block_folder_(builder, schedule.block),
        accumulators_(kernel.values.size()),
        leaders_(kernel.values.size()) {}

  /// Before and after a loop, for the reductions that span it.
  void start(const Loop& loop);
  void finish(const Loop& loop);
  /// At one of its steps. `values` holds those of the kernel's that are in scope.
  void accumulate(const Loop& loop, std::span<const ir::Value> values);
  /// Runs `steps` with fresh accumulators that are as wide as an unrolled step, and then adds them to the real ones.
  void with_own_accumulators(const Loop& loop, const std::function<void()>& steps);

  /// The whole tuple of one that is finished.
  const ir::Tuple& total(ValueId id) const { return totals_.at(leaders_[id]); }

 private:
  Accumulator make_accumulator(const KernelValue& reduction, int lanes, bool carried);
  std::vector<ValueId> leaders_among(std::vector<ValueId> reductions) const;
  void add_terms(ValueId id, std::span<const ir::Value> values);

  const Kernel& kernel_;
  const Schedule& schedule_;
  ir::Builder& builder_;
  const Cursor& cursor_;
  ir::Expander& expander_;
  BlockFolder block_folder_;

  std::vector<std::optional<Accumulator>> accumulators_;
  /// The members of one tuple share the accumulator of the first.
  std::vector<ValueId> leaders_;
  std::map<ValueId, ir::Tuple> totals_;
};

}  // namespace weft::compiler
