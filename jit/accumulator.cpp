// Accumulators and folds.
#include "jit/accumulator.hpp"

#include <algorithm>

#include "jit/heuristics.hpp"

namespace weft::compiler {

using ir::Reducer;
using ir::Tuple;
using ir::Value;

// A carried f32 sum is an f64. A carried f64 sum is two of them: the sum, and what its additions have rounded away.
Accumulator::Accumulator(ir::Builder& builder, const ir::Monoid& monoid, const std::vector<DType>& dtypes, int lanes,
                         bool carried)
    : builder_(&builder), monoid_(monoid), dtype_(dtypes.front()), lanes_(lanes), carried_(carried) {
  for (const DType dtype : carried ? std::vector(dtype_ == f64 ? 2 : 1, f64) : dtypes) {
    const Value identity = monoid.identity(builder, static_cast<int>(variables_.size()), dtype);
    variables_.push_back(builder.add_local({ir::Local::Scope::variable, dtype, lanes}));
    builder.write(variables_.back(), {}, builder.splat(identity, lanes));
  }
}

Tuple Accumulator::read() const {
  Tuple state;
  for (const int variable : variables_) state.push_back(builder_->read(variable, {}, lanes_));
  return state;
}

void Accumulator::write(const Tuple& before, const Tuple& after, Value mask) {
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    builder_->write(variables_[i], {}, mask ? where(mask, after[i], before[i]) : after[i]);
  }
}

void Accumulator::add(const Tuple& terms, Value mask, ir::Arrival arrival) {
  const Tuple state = read();
  if (!carried_) return write(state, monoid_.combine(state, terms, arrival), mask);
  if (dtype_ != f64) return write(state, {state[0] + convert(terms[0], f64)}, mask);
  const Value sum = state[0] + terms[0];
  const Value taken = sum - state[0];
  const Value lost = (state[0] - (sum - taken)) + (terms[0] - taken);
  write(state, {sum, state[1] + lost}, mask);
}

void Accumulator::add_product(Value a, Value b, Value mask) {
  if (carried_) return add({a * b}, mask);
  const Tuple state = read();
  write(state, {multiply_add(a, b, state[0])}, mask);
}

Tuple Accumulator::total() const {
  Tuple state = read();
  if (!carried_) return state;
  if (dtype_ != f64) return {convert(state[0], dtype_)};
  // What was lost is NaN once the sum is infinite.
  return {where(is_nan(state[1]), state[0], state[0] + state[1])};
}

Tuple fold_lanes(const ir::Monoid& monoid, Tuple tuple, int lanes) {
  for (int half = tuple.front().lanes() / 2; half >= lanes; half /= 2) {
    Tuple low;
    Tuple high;
    for (const Value member : tuple) {
      low.push_back(member.builder().extract(member, 0, half));
      high.push_back(member.builder().extract(member, half, half));
    }
    tuple = monoid.combine(low, high);
  }
  return tuple;
}

Tuple BlockFolder::along_x(const ir::Monoid& monoid, Tuple tuple) {
  const auto held_by = [&](Value source) {
    Tuple theirs;
    for (const Value member : tuple) theirs.push_back(builder_.shuffle(member, source));
    return theirs;
  };
  const int width = std::min(block_.x, heuristics::gpu::warp);
  for (int distance = 1; distance < width; distance *= 2) {
    tuple = monoid.combine(tuple, held_by((builder_.thread(0) & (width - 1)) ^ distance));
  }
  // Two partners combine in opposite orders, and so may choose zeros of opposite signs.
  const Reducer reducer = monoid.reducer();
  if (reducer == Reducer::custom ||
      ((reducer == Reducer::max || reducer == Reducer::min) && ir::is_real(tuple.front().dtype()))) {
    tuple = held_by(builder_.index(0));
  }
  return through_shared_memory(monoid, std::move(tuple), width, block_.x);
}

Tuple BlockFolder::along_y(const ir::Monoid& monoid, Tuple tuple) {
  return through_shared_memory(monoid, std::move(tuple), block_.x, block_.x * block_.y);
}

/// Combines the threads whose flat numbers differ only in the bits from `stride` up to `end`, up to eight at a time.
Tuple BlockFolder::through_shared_memory(const ir::Monoid& monoid, Tuple tuple, int stride, int end) {
  const int lanes = tuple.front().lanes();
  const Value thread =
      block_.y == 1 ? builder_.thread(0) : index_add(index_multiply(builder_.thread(1), block_.x), builder_.thread(0));
  while (stride < end) {
    const int count = std::min(8, end / stride);
    for (std::size_t i = 0; i < tuple.size(); ++i) {
      builder_.write(shared_array(i, tuple[i].type()), index_multiply(thread, lanes), tuple[i]);
    }
    builder_.barrier();
    std::vector<Tuple> peers(count);
    for (int peer = 0; peer < count; ++peer) {
      const Value at = index_multiply(index_add(thread & ~((count - 1) * stride), peer * stride), lanes);
      for (std::size_t i = 0; i < tuple.size(); ++i) {
        peers[peer].push_back(builder_.read(shared_array(i, tuple[i].type()), at, lanes));
      }
    }
    builder_.barrier();
    for (int half = count / 2; half > 0; half /= 2) {
      for (int peer = 0; peer < half; ++peer) peers[peer] = monoid.combine(peers[peer], peers[peer + half]);
    }
    tuple = peers.front();
    stride *= count;
  }
  return tuple;
}

int BlockFolder::shared_array(std::size_t member, ir::Type type) {
  const auto [found, is_new] = arrays_.try_emplace({member, type.dtype, type.lanes});
  if (is_new)
    found->second = builder_.add_local({ir::Local::Scope::block, type.dtype, block_.x * block_.y * type.lanes});
  return found->second;
}

}  // namespace weft::compiler
