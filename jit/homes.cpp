// When a node may be written straight to an output, even over what it is computed from.
#include "jit/homes.hpp"

#include <algorithm>
#include <utility>

#include "jit/locate.hpp"
#include "jit/matrices.hpp"

namespace weft::compiler {
namespace {

/// Where a call would read `operand`, if that is memory which an output overwrites.
std::optional<Access> overwritten(const CutGraph& cut, NodeId operand) {
  const std::variant<Located, NodeId> found = locate_all(cut, operand, cut.graph[operand].shape);
  const auto* located = std::get_if<Located>(&found);
  if (located == nullptr || cut.placements[located->holder].stored) return {};
  const Access access = cut.held_at(located->holder, located->position);
  return cut.is_overwritten(access.buffer) ? std::optional(access) : std::nullopt;
}

/// Whether the only result is this scatter, written over its own first operand and none of its others.
bool scatters_in_place(const CutGraph& cut, NodeId id) {
  const ir::Graph& graph = cut.graph;
  const ir::Node& node = graph[id];
  if ((node.kind != ir::NodeKind::scatter && node.kind != ir::NodeKind::scatter_add) || graph.outputs.size() != 1)
    return false;
  const auto& [result, to] = graph.outputs.front();
  if (cut.before_reshapes(result) != id || to.shape != graph[result].shape || !ir::is_row_major(to.shape, to.strides) ||
      to.aliases.size() != 1 || !to.aliases.front().same_address) {
    return false;
  }
  const ir::Node& base = graph[cut.before_reshapes(node.operand_ids[0])];
  const auto is_overwritten = [&](NodeId operand) { return overwritten(cut, operand).has_value(); };
  return base.kind == ir::NodeKind::input && std::cmp_equal(base.immediate, to.aliases.front().input) &&
         ir::is_row_major(base.shape, base.strides) && std::ranges::none_of(node.operands().subspan(1), is_overwritten);
}

/// A library writes any matrices that it could read. The only result may overwrite C, element for element.
bool takes_product(const CutGraph& cut, const Fold& fold, const ir::Output& output) {
  const ir::Node& product = cut.graph[fold.product];
  const ir::Destination& to = output.destination;
  if (output.node != fold.root || to.shape != product.shape) return false;
  const Access written = cut.written_by(output, identity_index(to.shape));
  const auto layout = as_matrices(written, to.shape, product.is_complex_product(), cut.target);
  const bool is_read_back = !cut.users[fold.root].empty() || cut.results_that_are(fold.root) > 1;
  if (!layout || (is_read_back && !ir::is_row_major(to.shape, to.strides))) return false;

  const Access* c = fold.c && cut.is_overwritten(fold.c->access.buffer) ? &fold.c->access : nullptr;
  const auto is_replaced = [&](const ir::Alias& alias) {
    return alias.input == c->buffer && alias.same_address && c->at == written.at &&
           cut.graph[fold.c->node].shape == to.shape;
  };
  if (layout->transposed && (fold.bias || (fold.c && !c))) return false;
  if (!cut.goes_last(to)) return !layout->transposed || !fold.c;
  return cut.graph.outputs.size() == 1 && !cut.may_fault && (!c || std::ranges::any_of(to.aliases, is_replaced)) &&
         !overwritten(cut, product.operand_ids[0]) && !overwritten(cut, product.operand_ids[1]) &&
         !(fold.bias && cut.is_overwritten(fold.bias->access.buffer));
}

}  // namespace

std::optional<std::size_t> home_for(const CutGraph& cut, NodeId id) {
  if (scatters_in_place(cut, id)) return 0;
  const std::optional<Fold>& fold = cut.placements[id].fold;
  const bool needs_alignment = fold && cut.graph[id].is_complex_product() && cut.target.kind != Device::Kind::cpu;
  for (std::size_t i = 0; i < cut.graph.outputs.size(); ++i) {
    const auto& [node, to] = cut.graph.outputs[i];
    if (fold && takes_product(cut, *fold, cut.graph.outputs[i])) return i;
    if (cut.before_reshapes(node) == id && !cut.goes_last(to) && to.offset == 0 && to.shape == cut.graph[node].shape &&
        ir::is_row_major(to.shape, to.strides) && (to.aligned || !needs_alignment))
      return i;
  }
  return {};
}

}  // namespace weft::compiler
