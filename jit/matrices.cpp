// Strides as flags and leading dimensions.
#include "jit/matrices.hpp"

#include <utility>

namespace weft::compiler {

bool is_aligned(const Access& access, const backends::Target& target) {
  return access.aligned && access.at.offset * ir::bytes_of(access.dtype) % target.alignment == 0;
}

std::optional<backends::MatrixLayout> as_matrices(const Access& access, const Shape& shape, bool is_complex,
                                                  const backends::Target& target) {
  const bool on_gpu = target.kind != Device::Kind::cpu;
  backends::MatrixLayout layout{.aligned = is_aligned(access, target)};
  const std::size_t rank = column_axis(shape, is_complex) + 1;
  const int parts = is_complex ? 2 : 1;
  // A GPU loads both parts at once, and the address of the first need not allow that.
  if (is_complex && (access.at.steps[rank] != 1 || (on_gpu && !layout.aligned))) return {};
  Strides strides;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::int64_t step = access.at.steps[axis];
    if (step % parts != 0 || (step < 0 && on_gpu)) return {};
    strides.push_back(step / parts);
    if (axis + 2 < rank) layout.strides.push_back(strides.back());
  }

  // The stride along an axis of extent 1 means nothing, so it is whatever suits the library.
  for (const auto& [outer, inner] : {std::pair(rank - 2, rank - 1), std::pair(rank - 1, rank - 2)}) {
    layout.transposed = outer > inner;
    layout.leading = shape[outer] == 1 ? shape[inner] : strides[outer];
    const bool is_contiguous = shape[inner] == 1 || strides[inner] == 1;
    if (is_contiguous && layout.leading >= shape[inner] && std::in_range<std::int32_t>(layout.leading)) return layout;
  }
  return {};
}

}  // namespace weft::compiler
