// NumPy's subscripts, beyond `Array::get` and `Array::set`.
#pragma once

#include "dsl/text/arrays.hpp"

namespace weft::text {

/// `numpy.add.at`: like `array[given] += values`, but an element that is picked twice is added to twice.
void add_at(Machine& machine, Array& array, const Value& given, const Value& values);

}  // namespace weft::text
