// The meaning of each reducer.
#include "ir/reducer.hpp"

#include <array>

#include "ir/expand.hpp"

namespace weft::ir {
namespace {

/// The first NaN wins, and otherwise the first extreme.
Tuple pick_extreme(bool largest, const Tuple& a, const Tuple& b, Arrival arrival) {
  const auto beats = [&](Value x, Value y) {
    if (!is_real(x.dtype())) return largest ? x > y : x < y;
    return ~(largest ? x <= y : x >= y) & equal(y, y);
  };
  Value take_b = beats(b[0], a[0]);
  if (arrival == Arrival::any_order) take_b = take_b | (~beats(a[0], b[0]) & (b[1] < a[1]));
  return {where(take_b, b[0], a[0]), where(take_b, b[1], a[1])};
}

}  // namespace

std::string_view to_string(Reducer reducer) {
  constexpr std::array names{"sum", "prod", "max", "min", "argmax", "argmin"};
  return names[static_cast<std::size_t>(reducer)];
}

// A position starts at 0. That pair survives only if every value equals the identity, and then 0 is the answer.
Bits identity(Reducer reducer, int member, DType dtype) {
  if (member > 0) return 0;
  switch (reducer) {
    case Reducer::sum: return 0;
    case Reducer::prod: return encode_integer(dtype, 1);
    case Reducer::max:
    case Reducer::argmax: return lowest(dtype);
    case Reducer::min:
    case Reducer::argmin: return highest(dtype);
  }
  return 0;
}

Tuple combine(Reducer reducer, const Tuple& a, const Tuple& b, Arrival arrival) {
  switch (reducer) {
    case Reducer::sum: return {a[0] + b[0]};
    case Reducer::prod: return {a[0] * b[0]};
    case Reducer::max: return {maximum(a[0], b[0])};
    case Reducer::min: return {minimum(a[0], b[0])};
    case Reducer::argmax: return pick_extreme(true, a, b, arrival);
    case Reducer::argmin: return pick_extreme(false, a, b, arrival);
  }
  return {};
}

}  // namespace weft::ir
