// Which arrangements of memory a library takes as matrices.
#pragma once

#include <optional>

#include "backends/backend.hpp"
#include "jit/kernel.hpp"

namespace weft::compiler {

inline std::size_t column_axis(const Shape& shape, bool is_complex) { return shape.size() - (is_complex ? 2 : 1); }

/// `access` has the axes of `identity_index(shape)`: a batch, rows, columns and, if it is complex, the two parts.
std::optional<backends::MatrixLayout> as_matrices(const Access& access, const Shape& shape, bool is_complex,
                                                  const backends::Target& target);

bool is_aligned(const Access& access, const backends::Target& target);

}  // namespace weft::compiler
