// The forms of a loop, and the masks of its steps.
#include "jit/steps.hpp"

#include "jit/heuristics.hpp"

namespace weft::compiler {

using ir::Value;

void Steps::cover(const Loop& loop, Range range) {
  if (schedule_.axes[loop.axis].unrolled != 0) {
    reductions_.with_own_accumulators(loop, [&] { unrolled_steps(loop, range); });
  } else if (loop.tail != Tail::masked) {
    whole_steps(loop, range);
  } else if (loop.streams.empty()) {
    const Value middle = end_of_whole_steps(range, span(loop));
    whole_steps(loop, {range.begin, middle});
    masked_steps(loop, {middle, range.end});
  } else {
    streaming_steps(loop, range);
  }
}

Value Steps::end_of_whole_steps(Range range, int size) {
  const Value length = index_subtract(range.end, range.begin);
  const std::optional<std::int64_t> known = builder_.known(length);
  return index_add(range.begin, known ? builder_.index(*known & -size) : length & -size);
}

void Steps::step(const Loop& loop, Value base, int lanes, Value limit, bool streams) {
  const AxisSchedule& axis = schedule_.axes[loop.axis];
  LoopStep step{.axis = loop.axis, .position = base, .lanes = lanes, .progress = base, .streams = streams};
  if (axis.threads && schedule_.threads(loop.axis) > 1) {
    step.position = index_add(base, index_multiply(builder_.thread(static_cast<int>(*axis.threads)), lanes));
    step.progress = builder_.index(builder_.known(base).value_or(0) / schedule_.threads(loop.axis));
  }
  if (limit && (lanes == 1 || axis.whole_vectors)) {
    step.mask = step.position < limit;
  } else if (limit) {
    step.mask = builder_.ramp(i32, lanes) < convert(lesser(index_subtract(limit, step.position), lanes), i32);
  }
  cursor_.push(step);
  body_(loop);
  cursor_.pop();
}

void Steps::unrolled_steps(const Loop& loop, Range range) {
  const AxisSchedule& axis = schedule_.axes[loop.axis];
  for (std::int64_t offset = 0; offset < axis.unrolled; offset += span(loop)) {
    const bool is_whole = loop.tail == Tail::none || (axis.fixed && offset + span(loop) <= axis.unrolled);
    if (!is_whole && loop.tail == Tail::shifted) {
      step(loop, index_subtract(range.end, span(loop)), width(loop));
    } else {
      step(loop, index_add(range.begin, offset), width(loop), is_whole ? Value() : range.end);
    }
  }
}

void Steps::whole_steps(const Loop& loop, Range range, bool streams) {
  const auto steps_over = [&](Range part) {
    reductions_.with_own_accumulators(loop, [&] {
      repeat(part, span(loop), [&](Value base) {
        if (loop.tail == Tail::shifted) base = lesser(base, index_subtract(range.end, span(loop)));
        step(loop, base, width(loop), loop.tail == Tail::predicated ? range.end : Value(), streams);
      });
    });
  };
  if (loop.summation == Summation::direct) return steps_over(range);
  const std::int64_t block = heuristics::block_terms * span(loop);
  repeat(range, block, [&](Value begin) { steps_over({begin, lesser(index_add(begin, block), range.end)}); });
}

void Steps::masked_steps(const Loop& loop, Range range) {
  const int lanes = schedule_.axes[loop.axis].lanes;
  repeat(range, span(loop) / loop.unroll, [&](Value base) { step(loop, base, lanes, range.end); });
}

// The whole steps cover whole cache lines. One masked loop, run twice, does what is left at both ends. The head goes
// first, since a store waits for memory if even its masked lanes lie in a line that has just been streamed.
void Steps::streaming_steps(const Loop& loop, Range range) {
  const std::size_t first = loop.streams.front();
  const Access& to = kernel_.stores[first].to;
  cursor_.push({loop.axis, range.begin});
  const Value index = cursor_.index(to.at);
  cursor_.pop();
  const unsigned bytes = ir::bytes_of(to.dtype);
  const Value element = (builder_.address(arguments_.output(first)) >> std::countr_zero(bytes)) + index;
  const Value begin = lesser(index_add(range.begin, -element & (cache_line / bytes - 1)), range.end);
  const Value end = end_of_whole_steps({begin, range.end}, std::max<int>(span(loop), cache_line / bytes));
  builder_.loop(builder_.index(0), builder_.index(2), 1, [&](Value side) {
    const Value is_head = equal(side, 0);
    masked_steps(loop, {where(is_head, range.begin, end), where(is_head, begin, range.end)});
    whole_steps(loop, {where(is_head, begin, end), end}, true);
  });
}

}  // namespace weft::compiler
