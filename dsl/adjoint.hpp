// Adjoint: the sum of all that the readers of one term pass back to it.
#pragma once

#include <optional>
#include <vector>

#include "dsl/cotangent.hpp"

namespace weft::detail {

/// What comes back from slices and gathers is put together at the end, so that a thousand small readers of a large term
/// cost their own sizes and not a thousand times its.
class Adjoint {
 public:
  /// The cotangent of the elements from `origin` on.
  struct Patch {
    Dims origin;
    Cotangent part;
  };
  /// That of the elements at `indices` along `axis`. It has the term's extents along the other axes.
  struct Picked {
    std::size_t axis;
    Expr indices;
    Cotangent part;
  };

  /// It has the term's shape, or one to which that was broadcast.
  void add(const Cotangent& whole, const Shape& shape);
  void add(Patch patch) { patches_.push_back(std::move(patch)); }
  void add(Picked picked) { picked_.push_back(std::move(picked)); }

  /// Nothing if nothing was added.
  std::optional<Cotangent> total(const Shape& shape) &&;

 private:
  std::optional<Cotangent> whole_;
  std::vector<Patch> patches_;
  std::vector<Picked> picked_;
};

}  // namespace weft::detail
