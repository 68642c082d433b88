// Adds up a step's accesses, and caps each buffer's total at its size, since they may well overlap.
#include "jit/traffic.hpp"

#include <algorithm>
#include <tuple>

namespace weft::compiler {
namespace {

/// The bytes from `begin` to `end` hold all of an input, which has `bytes` of them.
struct Region {
  Slot slot;
  std::int64_t begin;
  std::int64_t end;
  double bytes;
};

/// In order of their addresses.
std::vector<Region> regions_of(const ir::Graph& graph, std::span<const ir::Bits> slots) {
  std::vector<Region> regions;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const ir::Node& node = graph[id];
    if (node.kind != ir::NodeKind::input) continue;
    const int size = ir::bytes_of(node.dtype);
    const auto address = static_cast<std::int64_t>(slots[node.immediate]);
    Region region{static_cast<Slot>(node.immediate), address, address + size, static_cast<double>(size)};
    for (std::size_t axis = 0; axis < node.shape.size(); ++axis) {
      (node.strides[axis] < 0 ? region.begin : region.end) += node.strides[axis] * (node.shape[axis] - 1) * size;
      if (node.strides[axis] != 0) region.bytes *= node.shape[axis];
    }
    regions.push_back(region);
  }
  std::ranges::sort(regions, {}, &Region::begin);
  return regions;
}

/// Gives each input no more than it holds, and no more than the inputs before it have left of its region. So the
/// shifted views of a stencil count once between them.
void cap_inputs(std::map<Slot, double>& reads, const std::vector<Region>& regions) {
  std::map<Slot, double> capped;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  double taken = 0;
  for (const Region& region : regions) {
    if (!reads.contains(region.slot)) continue;
    if (region.begin >= end) std::tie(begin, taken) = std::pair(region.begin, 0.0);
    end = std::max(end, region.end);
    double& bytes = capped[region.slot];
    const double more = std::min({reads[region.slot] - bytes, region.bytes, static_cast<double>(end - begin) - taken});
    bytes += more;
    taken += more;
  }
  for (const auto& [slot, bytes] : capped) reads[slot] = bytes;
}

Traffic uncapped(const CutGraph& /*graph*/, const KernelStep& step) {
  const Kernel& kernel = step.kernel;
  Traffic traffic;
  for (const KernelValue& value : kernel.values) {
    if (value.kind != KernelValue::Kind::load) continue;
    const Access& load = kernel.loads[value.immediate];
    traffic.reads[load.buffer] +=
        kernel.points(value.axes | (value.axes.meets(kernel.ragged) ? kernel.bounding_axes() : AxisSet())) *
        ir::bytes_of(load.dtype);
  }
  for (const Store& store : kernel.stores) {
    const double copies = store.chunk_stride == 0 ? 1 : kernel.chunks;
    traffic.writes[store.to.buffer] += copies * kernel.points(store.axes) * ir::bytes_of(store.to.dtype);
  }
  return traffic;
}

Traffic uncapped(const CutGraph& graph, const CallStep& step) {
  const auto bytes = [&](NodeId id) {
    return static_cast<double>(ir::size_of(graph.graph[id].shape)) * ir::bytes_of(graph.graph[id].dtype);
  };
  Traffic traffic = step.epilogue ? uncapped(graph, step.epilogue->step) : Traffic();
  for (std::size_t i = 0; const NodeId array : step.arrays) {
    const Slot buffer = step.buffers[i++].buffer;
    if (array == step.node && step.epilogue) {
      traffic.reads.erase(buffer);
    } else {
      (array == step.node ? traffic.writes : traffic.reads)[buffer] += bytes(array);
    }
  }
  return traffic;
}

}  // namespace

std::vector<Traffic> traffic_of(const Partition& parts, std::span<const ir::Bits> slots) {
  const std::vector<Region> regions = regions_of(parts.graph.graph, slots);
  std::map<Slot, double> written;
  std::vector<Traffic> all;
  for (const Step& step : parts.steps) {
    Traffic& traffic =
        all.emplace_back(std::visit([&](const auto& each) { return uncapped(parts.graph, each); }, step));
    cap_inputs(traffic.reads, regions);
    for (auto& [slot, bytes] : traffic.reads) {
      if (written.contains(slot)) bytes = std::min(bytes, written[slot]);
    }
    for (const auto& [slot, bytes] : traffic.writes) written[slot] += bytes;
  }
  return all;
}

}  // namespace weft::compiler
