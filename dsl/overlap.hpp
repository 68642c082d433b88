// Whether arrays share memory. The answers are exact, short of strides so tangled that a search gives up and says yes.
#pragma once

#include "dsl/array.hpp"

namespace weft::detail {

/// Whether some byte belongs to an element of each.
bool overlap(const Array& a, const Array& b);

/// Whether two of its elements lie at one address.
bool overlaps_itself(const Array& array);

}  // namespace weft::detail
