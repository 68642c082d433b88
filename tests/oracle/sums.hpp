// The oracle's arithmetic reductions of the last axis, each in the dtype of its result.
#pragma once

#include "oracle/reference.hpp"

namespace test::reference {

using Row = std::span<const Range>;

Array map_rows(const Array& x, DType dtype, auto function) {
  const std::size_t last = x.shape.size() - 1;
  Array result{.dtype = dtype, .shape = {}, .elements = {}, .rounded_product = x.rounded_product};
  for (std::size_t axis = 0; axis < last; ++axis) result.shape.push_back(x.shape[axis]);
  for (std::int64_t row = 0; row < count_of(result.shape); ++row) {
    result.elements.push_back(function(Row(x.elements).subspan(row * x.shape[last], x.shape[last])));
  }
  return result;
}

Array sum(const Array& x);
Array prod(const Array& x);
Array mean(const Array& integral_or_real);
Array var(const Array& integral_or_real);

}  // namespace test::reference
