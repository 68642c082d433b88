// Shuffles within a warp, and shared memory between warps.
#include "jit/block_folder.hpp"

#include <algorithm>

#include "jit/heuristics.hpp"

namespace weft::compiler {
namespace {

using heuristics::gpu::warp;
using ir::Reducer;
using ir::Tuple;
using ir::Value;

/// How many tuples one thread reads from shared memory at a time.
constexpr int fan_in = 8;

/// Two partners combine in opposite orders, and so may choose zeros of opposite signs.
bool depends_on_order(Reducer reducer, DType dtype) {
  return reducer == Reducer::custom || ((reducer == Reducer::max || reducer == Reducer::min) && ir::is_real(dtype));
}

}  // namespace

Value flat_thread(ir::Builder& builder, ir::BlockShape block) {
  return block.y == 1 ? builder.thread(0) : index_add(index_multiply(builder.thread(1), block.x), builder.thread(0));
}

Tuple BlockFolder::along_x(const ir::Monoid& monoid, Tuple tuple) {
  int width = std::min(block_.x, warp);
  tuple = among_lanes(monoid, std::move(tuple), width);
  if (const int warps = block_.x / warp; warps > 1) {
    // Each thread reads the totals of a few warps. If there are many, the lanes divide them and fold again.
    width = warps <= fan_in ? 1 : std::min(warps, warp);
    const Value own = flat_thread(builder_, block_) >> std::countr_zero<unsigned>(warp);
    const Value first = index_add(own & -warps, lane() & (width - 1));
    std::vector<Value> sources;
    for (int offset = 0; offset < warps; offset += width) sources.push_back(index_add(first, offset));
    tuple = among_lanes(monoid, exchange(monoid, tuple, warps * block_.y, own, equal(lane(), 0), sources), width);
  }
  return width > 1 && depends_on_order(monoid.reducer(), tuple.front().dtype()) ? held_by(tuple, builder_.index(0))
                                                                                : tuple;
}

Tuple BlockFolder::along_y(const ir::Monoid& monoid, Tuple tuple) {
  const int threads = block_.x * block_.y;
  const Value own = flat_thread(builder_, block_);
  for (int stride = block_.x; stride < threads; stride *= fan_in) {
    const int count = std::min(fan_in, threads / stride);
    std::vector<Value> sources(count);
    for (int peer = 0; peer < count; ++peer) sources[peer] = index_add(own & ~((count - 1) * stride), peer * stride);
    tuple = exchange(monoid, tuple, threads, own, {}, sources);
  }
  return tuple;
}

Value BlockFolder::lane() const { return builder_.thread(0) & (std::min(block_.x, warp) - 1); }

Tuple BlockFolder::held_by(const Tuple& tuple, Value source) const {
  Tuple theirs;
  for (const Value member : tuple) theirs.push_back(builder_.shuffle(member, source));
  return theirs;
}

Tuple BlockFolder::among_lanes(const ir::Monoid& monoid, Tuple tuple, int width) const {
  for (int distance = 1; distance < width; distance *= 2)
    tuple = monoid.combine(tuple, held_by(tuple, lane() ^ distance));
  return tuple;
}

Tuple BlockFolder::exchange(const ir::Monoid& monoid, const Tuple& tuple, int places, Value place, Value is_writer,
                            const std::vector<Value>& sources) {
  const int lanes = tuple.front().lanes();
  const auto array = [&](std::size_t member) { return shared_array(member, tuple[member].dtype(), places * lanes); };
  const auto write = [&] {
    for (std::size_t i = 0; i < tuple.size(); ++i) builder_.write(array(i), index_multiply(place, lanes), tuple[i]);
  };
  is_writer ? builder_.when(is_writer, write) : write();
  builder_.barrier();
  std::vector<Tuple> peers;
  for (const Value source : sources) {
    Tuple& peer = peers.emplace_back();
    for (std::size_t i = 0; i < tuple.size(); ++i)
      peer.push_back(builder_.read(array(i), index_multiply(source, lanes), lanes));
  }
  // The arrays are used again, and no block of a cluster may end while another reads from it.
  builder_.barrier();
  for (std::size_t half = peers.size() / 2; half > 0; half /= 2) {
    for (std::size_t peer = 0; peer < half; ++peer) peers[peer] = monoid.combine(peers[peer], peers[peer + half]);
  }
  return peers.front();
}

int BlockFolder::shared_array(std::size_t member, DType dtype, int length) {
  const auto [found, is_new] = arrays_.try_emplace({member, dtype, length});
  if (is_new) found->second = builder_.add_local({ir::Local::Scope::block, dtype, length});
  return found->second;
}

}  // namespace weft::compiler
