// Fits a kernel's tiles to those of the product that it reads.
#include "jit/epilogues.hpp"

#include <algorithm>

#include "jit/heuristics.hpp"
#include "jit/indexing.hpp"

namespace weft::compiler {
namespace {

using backends::ByLevel;

/// The matrices, rows or columns of a product, counted in its elements. Each `span` of those is divided into tiles.
struct Level {
  std::int64_t span;
  std::int64_t tile;

  bool is_divided() const { return tile < span; }
};

ByLevel<Level> levels_of(const backends::Gemm& gemm) {
  ByLevel<Level> levels{};
  std::int64_t unit = 1;
  for (std::size_t level = levels.size(); level-- > 0; unit = levels[level].span)
    levels[level] = {unit * gemm.extents()[level], unit * gemm.tile[level]};
  return levels;
}

class Fitter {
 public:
  Fitter(const backends::Gemm& gemm, Slot product, KernelStep reader)
      : gemm_(gemm), levels_(levels_of(gemm)), step_(std::move(reader)) {
    for (std::size_t each = 0; each < kernel_.loads.size(); ++each) {
      if (kernel_.loads[each].buffer == product) loads_.push_back(each);
    }
  }

  std::optional<TiledReader> run(const backends::Target& target) && {
    ByLevel<Axis> axes{no_axis, no_axis, no_axis};
    ByLevel<std::int64_t> tiles{};
    for (std::size_t level = levels_.size(); level-- > 0;) {
      if (!levels_[level].is_divided()) continue;
      separate_spans(levels_[level].span);
      axes[level] = axis_along(levels_[level]);
      if (axes[level] == no_axis) return {};
      tiles[level] = levels_[level].tile / first().steps[axes[level]];
    }
    shorten_rows();

    auto scheduled = schedule(kernel_, target);
    if (!std::holds_alternative<Schedule>(scheduled)) return {};
    Schedule& chosen = step_.schedule = std::get<Schedule>(std::move(scheduled));
    std::erase_if(chosen.staged, [](const Staged& staged) { return staged.is_for_tile; });
    for (const Axis axis : chosen.tiled) chosen.axes[axis].tile = kernel_.extents[axis];
    ByLevel<std::optional<std::size_t>> dimensions;
    for (std::size_t level = 0; level < axes.size(); ++level) {
      if (axes[level] == no_axis) continue;
      const auto found = std::ranges::find(chosen.tiled, axes[level]);
      if (found == chosen.tiled.end()) return {};
      dimensions[level] = found - chosen.tiled.begin();
      chosen.axes[axes[level]].tile = tiles[level];
      // A block or a step that moved back could leave the tile.
      std::erase_if(chosen.staged, [&](const Staged& staged) { return staged.rows.has(axes[level]); });
      for_each_loop(chosen.root, [&](Loop& loop) {
        if (loop.axis == axes[level] && loop.tail == Tail::shifted) loop.tail = Tail::masked;
      });
    }
    return TiledReader{std::move(step_), dimensions};
  }

 private:
  const Affine& first() const { return kernel_.loads[loads_.front()].at; }

  /// An axis that runs on from one span into the next becomes two.
  void separate_spans(std::int64_t span) {
    for (const Axis axis : first().axes()) {
      const std::int64_t step = first().steps[axis];
      if (step <= 0 || step >= span || span % step != 0 || std::ssize(kernel_.extents) >= gathered_axis) continue;
      const std::int64_t inner = span / step;
      if (kernel_.extents[axis] > inner && kernel_.extents[axis] % inner == 0) split_axis(kernel_, axis, inner);
    }
  }

  /// The axis that alone decides which tile of a span each load reads.
  Axis axis_along(const Level& level) const {
    for (const Axis axis : first().axes()) {
      const std::int64_t step = first().steps[axis];
      if (step * kernel_.extents[axis] != level.span || level.tile % step != 0) continue;
      const auto is_decided = [&](std::size_t load) {
        Affine within = kernel_.loads[load].at;
        if (kernel_.loads[load].gather_extent != 0 || std::exchange(within.steps[axis], 0) != step) return false;
        for (std::int64_t& other : within.steps) other = other % level.span == 0 ? 0 : other;
        const auto [low, high] = range_of(within, kernel_.extents);
        return low >= 0 && high < step;
      };
      if (std::ranges::all_of(loads_, is_decided)) return axis;
    }
    return no_axis;
  }

  void shorten_rows() {
    if (!levels_.back().is_divided()) return;
    for (const std::size_t load : loads_) {
      for (std::int64_t& step : kernel_.loads[load].at.steps) {
        if (step % gemm_.n == 0) step = step / gemm_.n * gemm_.tile.back();
      }
    }
  }

  const backends::Gemm& gemm_;
  ByLevel<Level> levels_;
  KernelStep step_;
  Kernel& kernel_ = step_.kernel;
  /// Those that read the product.
  std::vector<std::size_t> loads_;
};

bool reads(const Step& step, Slot buffer) {
  const auto has = [&](const std::vector<Access>& list) {
    return std::ranges::count(list, buffer, &Access::buffer) != 0;
  };
  const auto* call = std::get_if<CallStep>(&step);
  return (call != nullptr && has(call->buffers)) || (kernel_of(step) != nullptr && has(kernel_of(step)->kernel.loads));
}

/// A kernel that costs more than the product does not give up its own tiles for fewer.
bool is_worth_attaching(const backends::Gemm& gemm, const KernelStep& reader, const backends::Target& target) {
  const ByLevel<Level> levels = levels_of(gemm);
  std::int64_t tiles = 1;
  for (const Level& level : levels) tiles *= ir::divide_up(level.span, level.tile);
  const double cost = static_cast<double>(levels.front().span) * static_cast<double>(gemm.k) *
                      ir::bytes_of(gemm.dtype) / target.vector_bytes;
  const auto may_fault = [](const KernelValue& value) { return value.kind == KernelValue::Kind::checked; };
  return tiles > 1 &&
         (tiles >= std::min(target.processors, heuristics::cpu::ample_product_tiles) || reader.schedule.cost <= cost) &&
         reader.kernel.chunks == 0 && std::ranges::none_of(reader.kernel.values, may_fault);
}

}  // namespace

// The product moves to its reader's place. The last one is tried first, so that it moves the least.
void attach_epilogues(Partition& partition) {
  const CutGraph& graph = partition.graph;
  std::vector<Step>& steps = partition.steps;
  for (auto at = std::ssize(steps); at-- > 0;) {
    auto* call = std::get_if<CallStep>(&steps[at]);
    const auto* gemm = call != nullptr ? std::get_if<backends::Gemm>(&call->call) : nullptr;
    if (gemm == nullptr || ir::is_complex(gemm->dtype) || graph.placements[call->node].home) continue;
    if (graph.is_overwritten(call->buffers[0].buffer) || graph.is_overwritten(call->buffers[1].buffer)) continue;

    const Slot product = call->buffers[2].buffer;
    const auto is_reader = [&](const Step& step) { return reads(step, product); };
    const auto reader = std::find_if(steps.begin() + at + 1, steps.end(), is_reader);
    const auto* kernel = reader != steps.end() ? std::get_if<KernelStep>(&*reader) : nullptr;
    if (kernel == nullptr || std::any_of(reader + 1, steps.end(), is_reader) ||
        !is_worth_attaching(*gemm, *kernel, graph.target)) {
      continue;
    }
    call->epilogue = Fitter(*gemm, product, *kernel).run(graph.target);
    if (!call->epilogue) continue;
    *reader = std::move(steps[at]);
    steps.erase(steps.begin() + at);
  }
}

}  // namespace weft::compiler
