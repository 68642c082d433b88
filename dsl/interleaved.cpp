// A complex formula as a real one with a last axis for the two parts, which is how it lies in memory.
#include <ranges>

#include "dsl/primitives.hpp"
#include "dsl/views.hpp"

namespace weft::detail {
namespace {

using ir::NodeKind;

Shape with_parts(Shape shape) {
  shape.push_back(2);
  return shape;
}

/// Under jit, only the parts of one argument are sure to lie together at later calls too.
bool lie_together(const Term& real, const Term& imag) {
  if (real.kind != NodeKind::input || real.reading().is_stale() || imag.reading().is_stale()) return false;
  const auto [first, second] = std::pair(real.parameter, imag.parameter);
  const bool is_one_argument = first && second && first->position == second->position && second->part == 1;
  if ((first || second) && !is_one_argument) return false;
  const Array& array = real.reading().array();
  const Array& next = imag.reading().array();
  return array.storage.get() == next.storage.get() && array.strides == next.strides &&
         next.address() == array.address() + size_of(array.dtype);
}

bool move_alike(const Term& real, const Term& imag) {
  return (real.kind == NodeKind::reshape || (real.kind == NodeKind::view && real.view() == imag.view())) &&
         real.operands()[0]->shape == imag.operands()[0]->shape;
}

/// `part` picks this one from `whole`.
bool is_part(const Term& x, int part, const Term& whole) {
  if (x.kind != NodeKind::view || x.operands()[0] != &whole || whole.shape != with_parts(x.shape)) return false;
  ir::View picking = whole_view_of(x.shape);
  picking.origin.push_back(part);
  return x.view() == picking;
}

}  // namespace

const Term* interleaved_source(const Term& z) {
  const Term& real = *z.operands()[0];
  if (real.kind != NodeKind::view || real.shape.size() == max_rank) return nullptr;
  const Term& whole = *real.operands()[0];
  return is_part(real, 0, whole) && is_part(*z.operands()[1], 1, whole) ? &whole : nullptr;
}

ArrayRef interleaved(const Array& real) {
  Strides strides = real.strides;
  strides.push_back(1);
  return relaid(real, with_parts(real.shape), strides);
}

Expr interleaved(const Expr& z) {
  const Term* real = term_of(z).operands()[0];
  const Term* imag = term_of(z).operands()[1];
  std::vector<const Term*> moves;
  const auto are_alike = [&] { return real->kind == imag->kind && real->shape == imag->shape; };
  while (are_alike() && move_alike(*real, *imag) && real->operands()[0]->shape.size() < max_rank) {
    moves.push_back(std::exchange(real, real->operands()[0]));
    imag = imag->operands()[0];
  }

  Expr result;
  if (const Term* whole = interleaved_source(term_of(pair(share(*real), share(*imag))))) {
    result = share(*whole);
  } else if (are_alike() && lie_together(*real, *imag)) {
    result = input(interleaved(real->reading().array()), real->parameter);
  } else {
    return stack({weft::real(z), weft::imag(z)}, -1);
  }
  for (const Term* move : std::views::reverse(moves)) {
    if (move->kind == NodeKind::reshape) {
      result = result.reshape(with_parts(move->shape));
      continue;
    }
    ir::View view = move->view();
    if (view.diagonal >= 0) return stack({weft::real(z), weft::imag(z)}, -1);
    view.add_axis(2, view.origin.size(), 1);
    view.origin.push_back(0);
    result = viewed(result, view);
  }
  return result;
}

Expr from_interleaved(const Expr& x) { return pair(x(ellipsis, 0), x(ellipsis, 1)); }

}  // namespace weft::detail
