// Climbs from a product through its only users, for as long as each fits into the fold.
#include "jit/folding.hpp"

#include <algorithm>
#include <utility>

#include "jit/locate.hpp"
#include "jit/matrices.hpp"

namespace weft::compiler {
namespace {

using ir::NodeKind;
using ir::Op;

class Folder {
 public:
  Folder(const CutGraph& cut, NodeId product)
      : cut_(cut), graph_(cut.graph), target_(cut.target), fold_{product, product} {}

  Fold run() && {
    Fold longest = fold_;
    while (has_one_use(fold_.root)) {
      const NodeId next = cut_.users[fold_.root].front();
      const ir::Node& user = graph_[next];
      if (user.kind != NodeKind::apply || user.shape != shape() || cut_.placements[next].stored || !absorb(user)) break;
      fold_.root = next;
      const auto is_like_result = [&](const std::optional<Addend>& term) {
        return !term || term->access.dtype == user.dtype;
      };
      if (is_like_result(fold_.c) && is_like_result(fold_.bias)) longest = fold_;
    }
    return longest;
  }

 private:
  const Shape& shape() const { return graph_[fold_.product].shape; }
  DType operand_type() const { return graph_[graph_[fold_.product].operand_ids[0]].dtype; }
  bool is(NodeId id, Op op) const { return graph_[id].kind == NodeKind::apply && graph_[id].op == op; }
  bool has_one_use(NodeId id) const { return cut_.users[id].size() == 1 && cut_.results_that_are(id) == 0; }
  /// Whether nothing else needs it, so that the call can do its work.
  bool is_private(NodeId id) const { return has_one_use(id) && !cut_.placements[id].stored; }
  bool is_number(NodeId id) const { return graph_[id].kind == NodeKind::scalar; }
  bool is_zero(NodeId id) const { return graph_[id].kind == NodeKind::constant && graph_[id].immediate == 0; }

  bool absorb(const ir::Node& user) {
    if (user.op == Op::astype) return ir::is_half(user.dtype) && user.dtype == operand_type();
    if (fold_.relu) return false;
    const bool is_first = user.operand_ids[0] == fold_.root;
    const NodeId other = user.operand_ids[is_first ? 1 : 0];
    const bool is_bare = !fold_.c && !fold_.bias;
    if (user.op == Op::negative || (user.op == Op::subtract && !is_first)) {
      if (!is_bare) return false;
      fold_.alpha.negated ^= true;
    }
    switch (user.op) {
      case Op::negative: return true;
      case Op::multiply:
        if (!is_bare || !is_number(other) || fold_.alpha.number) return false;
        fold_.alpha.number = other;
        return true;
      case Op::add: return absorb_sum(other, false);
      case Op::subtract: return absorb_sum(other, is_first);
      case Op::maximum: fold_.relu = true; return user.accuracy == Accuracy::fast && is_zero(other);
      default: return false;
    }
  }

  /// `term` without the number that scales it, if there is one. What `gemm` writes is `where(β == 0, 0, β * c)`.
  NodeId unscaled(NodeId term, Scale& scale) const {
    const bool is_guarded = is(term, Op::where);
    const NodeId scaled = is_guarded ? graph_[term].operand_ids[2] : term;
    if (!is(scaled, Op::multiply) || !is_private(term)) return term;
    auto [number, rest] = std::pair(graph_[scaled].operand_ids[0], graph_[scaled].operand_ids[1]);
    if (!is_number(number)) std::swap(number, rest);
    const NodeId test = graph_[term].operand_ids[0];
    const bool skips_zero = is_guarded && is(test, Op::equal) && graph_[test].operand_ids[0] == number &&
                            is_zero(graph_[test].operand_ids[1]) && is_zero(graph_[term].operand_ids[1]);
    if (!is_number(number) || is_guarded != skips_zero) return term;
    scale.number = number;
    scale.may_be_zero = skips_zero;
    return rest;
  }

  /// C and the bias may have been added to each other first.
  bool absorb_sum(NodeId sum, bool negated) {
    if (!(is(sum, Op::add) || is(sum, Op::subtract)) || !is_private(sum)) return absorb_term(sum, negated);
    return absorb_term(graph_[sum].operand_ids[0], negated) &&
           absorb_term(graph_[sum].operand_ids[1], negated != is(sum, Op::subtract));
  }

  bool absorb_term(NodeId term, bool negated) {
    Scale scale{.negated = negated};
    NodeId array = unscaled(term, scale);
    if (is(array, Op::astype) && ir::is_half(graph_[graph_[array].operand_ids[0]].dtype))
      array = graph_[array].operand_ids[0];
    const std::variant<Located, NodeId> found = locate_all(cut_, array, shape());
    if (!std::holds_alternative<Located>(found)) return false;
    const auto& [holder, position] = std::get<Located>(found);
    const Access access = cut_.held_at(holder, position);
    const Addend addend{array, access, cut_.placements[holder].stored ? std::optional(holder) : std::nullopt};

    const auto columns = static_cast<Axis>(shape().size() - 1);
    const bool is_row = access.at.axes() == AxisSet::of(columns) && access.at.steps[columns] == 1;
    if (is_row && !fold_.bias && !scale.number && !negated && is_aligned(access, target_)) {
      fold_.bias = addend;
      return true;
    }
    // C must lie as D does, and D lies by columns only if it overwrites C.
    const std::optional<backends::MatrixLayout> layout = as_matrices(access, shape(), false, target_);
    if (fold_.c || !layout || (layout->transposed && !cut_.is_overwritten(access.buffer))) return false;
    fold_.c = addend;
    fold_.beta = scale;
    return true;
  }

  const CutGraph& cut_;
  const ir::Graph& graph_;
  const backends::Target& target_;
  Fold fold_;
};

}  // namespace

Fold fold_from(const CutGraph& graph, NodeId product) { return Folder(graph, product).run(); }

}  // namespace weft::compiler
