// The names and identities of the reducers.
#include "ir/reducer.hpp"

#include <array>

namespace weft::ir {

std::string_view to_string(Reducer reducer) {
  constexpr std::array names{"sum", "prod", "max", "min", "argmax", "argmin", "reduce"};
  return names[static_cast<std::size_t>(reducer)];
}

// A position starts at 0. That pair survives only if every value equals the identity, and then 0 is the answer.
Bits identity(Reducer reducer, int member, DType dtype) {
  if (member > 0) return 0;
  switch (reducer) {
    case Reducer::prod: return encode_integer(dtype, 1);
    case Reducer::max:
    case Reducer::argmax: return lowest(dtype);
    case Reducer::min:
    case Reducer::argmin: return highest(dtype);
    default: return 0;
  }
}

}  // namespace weft::ir
