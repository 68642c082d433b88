// Divides a loop's range into steps: written out, whole, masked, or aligned for streaming stores.
#pragma once

#include <functional>

#include "jit/cursor.hpp"
#include "jit/reductions.hpp"

namespace weft::compiler {

class Steps {
 public:
  /// Writes the work of one step, which is the cursor's innermost.
  using Body = std::function<void(const Loop&)>;

  Steps(const Kernel& kernel, const Schedule& schedule, ir::Builder& builder, Arguments& arguments, Cursor& cursor,
        Reductions& reductions, Body body)
      : kernel_(kernel),
        schedule_(schedule),
        builder_(builder),
        arguments_(arguments),
        cursor_(cursor),
        reductions_(reductions),
        body_(std::move(body)) {}

  void cover(const Loop& loop, Range range);

 private:
  int width(const Loop& loop) const { return schedule_.axes[loop.axis].lanes * loop.unroll; }
  int span(const Loop& loop) const { return width(loop) * schedule_.threads(loop.axis); }
  ir::Value end_of_whole_steps(Range range, int size);

  /// The step that starts at `base`. Lanes at or past `limit`, if there is one, are masked.
  void step(const Loop& loop, ir::Value base, int lanes, ir::Value limit = {}, bool streams = false);
  void unrolled_steps(const Loop& loop, Range range);
  void whole_steps(const Loop& loop, Range range, bool streams = false);
  void masked_steps(const Loop& loop, Range range);
  void streaming_steps(const Loop& loop, Range range);

  const Kernel& kernel_;
  const Schedule& schedule_;
  ir::Builder& builder_;
  Arguments& arguments_;
  Cursor& cursor_;
  Reductions& reductions_;
  Body body_;
};

}  // namespace weft::compiler
