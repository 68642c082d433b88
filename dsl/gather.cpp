// Gathers. One reads from memory, so a few elements of a large formula are had by gathering its operands instead.
#include <map>

#include "dsl/derivative.hpp"

namespace weft::detail {
namespace {

using ir::NodeKind;

/// A formula is stored unless it has this many elements for each one that is wanted.
constexpr std::int64_t min_elements_for_each = 32;
constexpr std::size_t max_rewritten_terms = 64;

class Gatherer {
 public:
  Gatherer(const Expr& indices, std::size_t axis) : indices_(indices), axis_(axis) {}

  Expr from_memory(const Expr& x) const {
    Shape shape = with_extent(x.shape(), axis_, 1);
    broadcast_into("take_along_axis", shape, indices_.shape());
    Draft result = node("take", NodeKind::gather, x.dtype(), shape, {x, indices_});
    result->immediate = axis_;
    return result;
  }

  /// The result broadcasts to that of `from_memory`. As an operand, `x` may lack leading axes.
  Expr through(const Term& x) {
    const std::size_t missing = indices_.ndim() - x.shape.size();
    if (axis_ < missing || x.shape[axis_ - missing] == 1) return share(x);
    // The entry is made first, so that the limit bounds the depth too.
    const auto [entry, is_new] = rewritten_.try_emplace(&x);
    if (is_new) entry->second = rewrite(x, axis_ - missing);
    return entry->second;
  }

 private:
  Expr rewrite(const Term& x, std::size_t own_axis) {
    if (x.kind == NodeKind::iota) {
      const Expr first = stretch(share(x), own_axis, 0, 1);
      const std::uint64_t later = x.immediate & ~((std::uint64_t{2} << own_axis) - 1);
      return has_axis(x.immediate, own_axis) ? first + astype(indices_, x.dtype) * count_along(x.shape, later) : first;
    }
    if (x.kind != NodeKind::apply || x.is_marker() || rewritten_.size() > max_rewritten_terms) {
      return from_memory(share(x).index(std::vector<Index>(axis_ - own_axis, newaxis)));
    }
    Draft result(NodeKind::apply, x.dtype, {});
    result->op = x.op;
    result->accuracy = x.accuracy;
    for (const Term* operand : x.operands()) {
      const Expr gathered = through(*operand);
      broadcast_into("take", result->shape, gathered.shape());
      result->add_operand("take", term_of(gathered));
    }
    return result;
  }

  const Expr& indices_;
  std::size_t axis_;
  std::map<const Term*, Expr> rewritten_;
};

}  // namespace

Expr gather(const Expr& x, const Expr& indices, std::size_t axis) {
  Gatherer gatherer(indices, axis);
  return on_parts(x, [&](const Expr& part) {
    Expr direct = gatherer.from_memory(part);
    const NodeKind kind = term_of(part).kind;
    const bool is_sparse = direct.size() != 0 && part.size() / direct.size() >= min_elements_for_each;
    if (!is_sparse || term_of(part).is_marker() || (kind != NodeKind::apply && kind != NodeKind::iota)) return direct;
    // The result must still be on the device of `x`, and depend on the indices so that they are checked.
    const Expr few = broadcast_to(gatherer.through(term_of(part)), direct.shape());
    return where(indices >= full({}, 0, indices.dtype(), term_of(direct).device), few, constant(false));
  });
}

// The axes along which the source was broadcast join the one that is indexed, so that one scatter adds them all up.
void pull_gather(const Term& term, const Cotangent& g, Adjoint& operand) {
  const std::size_t axis = term.immediate;
  const Shape& source = term.operands()[0]->shape;
  const Expr indices = share(*term.operands()[1]);
  const std::uint64_t listed = repeated_axes(source, term.shape) | std::uint64_t{1} << axis;
  Dims order;
  for (std::size_t each = 0; each < source.size(); ++each) {
    if (!has_axis(listed, each)) order.push_back(static_cast<std::int64_t>(each));
    for (std::size_t joining = 0; each == axis && joining < source.size(); ++joining) {
      if (has_axis(listed, joining)) order.push_back(static_cast<std::int64_t>(joining));
    }
  }
  const auto as_list = [&](const Expr& x) {
    const Shape shape = with_extent(reduced(x.shape(), listed, keepdims), axis, count_along(x.shape(), listed));
    return permute_dims(x, order).reshape(shape);
  };
  const bool is_list = listed == std::uint64_t{1} << axis;
  operand.add(Adjoint::Picked{axis, is_list ? indices : as_list(indices), is_list ? g : g.moved(as_list)});
}

}  // namespace weft::detail
