// Describes a product to the library: its layouts, the fewest and largest matrices that make it up, and its tiles.
#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "jit/calls.hpp"
#include "jit/heuristics.hpp"
#include "jit/locate.hpp"
#include "jit/matrices.hpp"

namespace weft::compiler {
namespace {

using backends::Gemm;
using backends::MatrixLayout;

/// B comes first, since the others all have rows of the result.
std::vector<MatrixLayout*> layouts_of(Gemm& gemm) {
  std::vector layouts{&gemm.b, &gemm.a, &gemm.d};
  if (gemm.c) layouts.push_back(&*gemm.c);
  return layouts;
}

/// A result that lies by columns is the transpose of Bᵀ Aᵀ.
void transpose(Gemm& gemm, CallStep& step) {
  std::swap(gemm.m, gemm.n);
  std::swap(gemm.a, gemm.b);
  std::swap(step.buffers[0], step.buffers[1]);
  std::swap(step.arrays[0], step.arrays[1]);
  for (MatrixLayout* layout : layouts_of(gemm)) layout->transposed ^= true;
}

/// Whether `count` matrices that are `stride` apart are the rows of a taller one, and if so its leading dimension.
std::optional<std::int64_t> stacked(const MatrixLayout& layout, std::int64_t count, std::int64_t stride,
                                    std::int64_t rows) {
  if (layout.transposed)
    return stride == rows && layout.leading >= count * rows ? std::optional(layout.leading) : std::nullopt;
  const bool follows = rows == 1 ? stride >= layout.leading : stride == rows * layout.leading;
  return follows && std::in_range<std::int32_t>(stride / rows) ? std::optional(stride / rows) : std::nullopt;
}

/// From the innermost axis of the batch outwards: those along which B repeats add to the rows, and then one that
/// continues the axis inside it adds to that. The elements of D keep their order.
void simplify_batch(Gemm& gemm) {
  const std::vector<MatrixLayout*> layouts = layouts_of(gemm);
  const auto with_rows = std::span(layouts).subspan(1);
  std::vector<std::size_t> kept;
  for (std::size_t axis = gemm.batch.size(); axis-- > 0;) {
    const std::int64_t extent = gemm.batch[axis];
    const auto leading = [&](const MatrixLayout* each) { return stacked(*each, extent, each->strides[axis], gemm.m); };
    const auto stacks = [&](const MatrixLayout* each) { return leading(each).has_value(); };
    const auto continues = [&](const MatrixLayout* each) {
      return each->strides[axis] == each->strides[kept.back()] * gemm.batch[kept.back()];
    };
    if (extent == 1) continue;
    if (kept.empty() && gemm.b.strides[axis] == 0 && std::in_range<std::int32_t>(extent * gemm.m) &&
        std::ranges::all_of(with_rows, stacks)) {
      for (MatrixLayout* layout : with_rows) layout->leading = *leading(layout);
      gemm.m *= extent;
    } else if (!kept.empty() && std::ranges::all_of(layouts, continues) &&
               std::in_range<std::int32_t>(extent * gemm.batch[kept.back()])) {
      gemm.batch[kept.back()] *= extent;
    } else {
      kept.push_back(axis);
    }
  }
  const auto keep = [&](Dims& dims) {
    const Dims all = std::exchange(dims, {});
    for (const std::size_t axis : std::views::reverse(kept)) dims.push_back(all[axis]);
  };
  keep(gemm.batch);
  for (MatrixLayout* layout : layouts) keep(layout->strides);
}

/// A matrix is divided until the processors have a tile each, or equally many, and then until a tile fits in the cache.
/// Rows stay whole longest, since kernels run along them. Small matrices go several to a tile.
backends::ByLevel<std::int64_t> choose_tile(const Gemm& gemm, int processors) {
  namespace limits = heuristics::cpu;
  const std::int64_t batch = ir::size_of(gemm.batch);
  std::int64_t down = 1;
  std::int64_t across = 1;
  const auto side = [](std::int64_t extent, std::int64_t parts) {
    return std::min(extent, ir::round_up(ir::divide_up(extent, parts), limits::side_granule));
  };
  const auto area = [&] { return side(gemm.m, down) * side(gemm.n, across); };
  const auto work = [&] {
    return static_cast<double>(area()) * static_cast<double>(gemm.k) * (ir::is_complex(gemm.dtype) ? 4 : 1);
  };
  const auto divide = [&](std::int64_t parts, std::int64_t least) {
    const auto [rows, columns] = std::pair(gemm.m / down, gemm.n / across);
    const bool by_rows = rows >= parts * least && limits::max_aspect * rows >= columns;
    if ((!by_rows && columns < parts * least) || work() < static_cast<double>(parts) * limits::min_product_tile_work)
      return false;
    (by_rows ? down : across) *= parts;
    return true;
  };

  std::int64_t wanted = batch < limits::many_matrices * processors ? processors / std::gcd(batch, processors) : 1;
  for (std::int64_t factor = 2; wanted > 1; wanted /= factor) {
    while (wanted % factor != 0) ++factor;
    const std::int64_t least = batch * down * across == 1 ? limits::min_side_if_needed : limits::min_side;
    if (!divide(factor, least)) divide(2, least);
  }
  while (area() * ir::bytes_of(gemm.dtype) > limits::max_product_tile_bytes(gemm.m, gemm.n, gemm.k) &&
         divide(2, limits::min_side_if_needed)) {
  }
  const auto enough = static_cast<std::int64_t>(limits::min_product_tile_work / work());
  return {down * across == 1 ? std::clamp<std::int64_t>(enough, 1, batch) : 1, side(gemm.m, down),
          side(gemm.n, across)};
}

class ProductRouter {
 public:
  ProductRouter(const CutGraph& cut, const Fold& fold)
      : cut_(cut), graph_(cut.graph), fold_(fold), target_(cut.target), routed_{{.node = fold.root}} {}

  std::variant<Routed, Cuts> run() && {
    const auto [a, b] = std::pair(product_.operand_ids[0], product_.operand_ids[1]);
    const std::size_t columns = column_axis(product_.shape, is_complex_);
    const auto element = [&](NodeId id) { return is_complex_ ? ir::complex_of(graph_[id].dtype) : graph_[id].dtype; };
    Gemm gemm{.dtype = element(a),
              .result = element(fold_.root),
              .compute = static_cast<Compute>(product_.immediate),
              .m = product_.shape[columns - 1],
              .n = product_.shape[columns],
              .k = graph_[a].shape[column_axis(graph_[a].shape, is_complex_)],
              .bias = fold_.bias.has_value(),
              .relu = fold_.relu};
    for (std::size_t axis = 0; axis + 1 < columns; ++axis) gemm.batch.push_back(product_.shape[axis]);

    gemm.a = read(a, ir::with_extent(product_.shape, columns, gemm.k));
    gemm.b = read(b, ir::with_extent(product_.shape, columns - 1, gemm.k));
    gemm.d = write();
    if (fold_.c) gemm.c = read_c(gemm.d.transposed);
    if (!cuts_.empty()) return std::move(cuts_);
    if (fold_.bias) add(*fold_.bias);

    if (gemm.d.transposed) transpose(gemm, routed_.step);
    simplify_batch(gemm);
    if (target_.kind == Device::Kind::cpu) {
      gemm.tile = choose_tile(gemm, target_.processors);
    } else {
      gemm.alpha = supply(fold_.alpha, 1);
      gemm.beta = supply(fold_.beta, fold_.c ? 1 : 0);
    }
    routed_.step.call = gemm;
    return std::move(routed_);
  }

 private:
  MatrixLayout read(NodeId id, const Shape& shape) {
    const std::optional<Cut> cut = routed_.add_buffer(cut_, id, shape);
    const auto layout = cut ? std::nullopt : as_matrices(routed_.step.buffers.back(), shape, is_complex_, target_);
    if (!layout) cuts_.push_back(cut.value_or(Cut{id, Reason::library_call}));
    return layout.value_or(MatrixLayout());
  }

  void add(const Addend& addend) {
    routed_.step.buffers.push_back(addend.access);
    routed_.step.arrays.push_back(addend.node);
    if (addend.writer) cut_.add_writers(*addend.writer, routed_.needs);
  }

  /// C must lie as D does. If only C lies by columns, it is copied.
  MatrixLayout read_c(bool transposed) {
    const MatrixLayout layout = *as_matrices(fold_.c->access, product_.shape, false, target_);
    if (layout.transposed == transposed) {
      add(*fold_.c);
      return layout;
    }
    if (!cut_.placements[fold_.c->node].stored) cuts_.push_back({fold_.c->node, Reason::library_call});
    return read(fold_.c->node, product_.shape);
  }

  MatrixLayout write() {
    const std::optional<std::size_t> home = cut_.placements[fold_.root].home;
    routed_.add_buffer(cut_, fold_.root, product_.shape);
    if (home && graph_.outputs[*home].node == fold_.root)
      routed_.step.buffers.back() = cut_.written_by(graph_.outputs[*home], identity_index(product_.shape));
    const std::optional<MatrixLayout> layout =
        as_matrices(routed_.step.buffers.back(), product_.shape, is_complex_, target_);
    ensure(layout.has_value(), "a product is stored where its library can write");
    return *layout;
  }

  backends::Factor supply(const Scale& scale, int otherwise) {
    const DType dtype = graph_[scale.number.value_or(fold_.root)].dtype;
    Argument argument{{}, ir::encode_integer(dtype, otherwise)};
    if (scale.number) argument = {static_cast<Slot>(graph_[*scale.number].immediate)};
    if (scale.number && !scale.may_be_zero) routed_.step.nonzero.push_back({*argument.slot, dtype});
    routed_.step.numbers.push_back(argument);
    return {dtype, scale.negated};
  }

  const CutGraph& cut_;
  const ir::Graph& graph_;
  const Fold& fold_;
  const backends::Target& target_;
  const ir::Node& product_ = graph_[fold_.product];
  const bool is_complex_ = product_.is_complex_product();
  Routed routed_;
  Cuts cuts_;
};

}  // namespace

std::variant<Routed, Cuts> route_product(const CutGraph& graph, const Fold& fold) {
  return ProductRouter(graph, fold).run();
}

}  // namespace weft::compiler
