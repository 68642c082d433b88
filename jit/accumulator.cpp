// Accumulators and folds.
#include "jit/accumulator.hpp"

namespace weft::compiler {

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

}  // namespace weft::compiler
