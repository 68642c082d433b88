// Each violation of a limit, with its own message.
#include "jit/limits.hpp"

#include <bit>

#include "jit/heuristics.hpp"
#include "jit/lower.hpp"

namespace weft::compiler {
namespace {

constexpr int max_cpu_lanes = 64;
constexpr int max_unroll = 8;
constexpr int max_tiles = 1 << 16;
constexpr int max_block_threads = 1024;
constexpr std::int64_t max_shared_bytes = 48 << 10;

void check_power_of_two(std::string_view name, std::optional<int> value, int most) {
  if (value && (*value < 1 || *value > most || !std::has_single_bit(static_cast<unsigned>(*value))))
    fail("schedule: {}={} is not a power of two from 1 to {}", name, *value, most);
}

}  // namespace

void check_choices(const Kernel& kernel, const backends::Target& target, const Choices& choices) {
  const bool on_cpu = target.kind == Device::Kind::cpu;
  if (on_cpu && (choices.block_x || choices.block_y)) fail("schedule: block_x and block_y are for a GPU");
  if (!on_cpu && (choices.tiles || choices.stream)) fail("schedule: tiles and stream are for a CPU");
  if (const std::optional<int> axis = choices.axis) {
    if (*axis < 0 || *axis >= max_axes || !kernel.axes().has(*axis))
      fail("schedule: the kernel has no loop i{}", *axis);
    if (kernel.bounding_axes().has(*axis))
      fail("schedule: i{} runs over sparse rows, which cannot share a vector", *axis);
  }
  check_power_of_two("lanes", choices.lanes, on_cpu ? max_cpu_lanes : target.vector_bytes);
  check_power_of_two("unroll", choices.unroll, max_unroll);
  check_power_of_two("block_x", choices.block_x, max_block_threads);
  check_power_of_two("block_y", choices.block_y, max_block_threads);
  if (choices.tiles && (*choices.tiles < 1 || *choices.tiles > max_tiles))
    fail("schedule: tiles={} is not from 1 to {}", *choices.tiles, max_tiles);
}

void check_schedule(const Kernel& kernel, const backends::Target& target, const Schedule& schedule) {
  if (target.kind == Device::Kind::cpu) return;
  const int x = schedule.block.x / schedule.block.cluster;
  const int y = schedule.block.y;
  if (x * y > max_block_threads)
    fail("schedule: a block of {} by {} has more than {} threads", x, y, max_block_threads);
  if (x * y % heuristics::gpu::warp != 0)
    fail("schedule: a block of {} by {} is not whole warps of {}", x, y, heuristics::gpu::warp);
  std::int64_t shared = 0;
  const Lowered lowered = lower(kernel, schedule, target);
  for (const ir::Local& local : lowered.program.locals) {
    if (local.scope == ir::Local::Scope::block) shared += std::int64_t{local.length} * ir::bytes_of(local.dtype);
  }
  if (shared > max_shared_bytes)
    fail("schedule: a block of {} by {} needs {} bytes of shared memory, and has {}", x, y, shared, max_shared_bytes);
}

}  // namespace weft::compiler
