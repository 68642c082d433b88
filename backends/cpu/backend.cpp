// Puts the parts of the CPU back end together, and runs a kernel over its tiles.
#include "backends/cpu/backend.hpp"

#include <array>
#include <atomic>
#include <cstring>

#include "backends/cpu/allocator.hpp"
#include "backends/cpu/compile.hpp"
#include "backends/cpu/gemm.hpp"
#include "backends/cpu/loader.hpp"
#include "backends/cpu/routines.hpp"
#include "backends/cpu/threads.hpp"
#include "ir/per_thread.hpp"

namespace weft::backends::cpu {
namespace {

constexpr std::size_t max_grid_rank = 32;

class CpuExecutable final : public Executable {
 public:
  explicit CpuExecutable(std::span<const std::byte> object) : code_(object) {}

  void launch(const Grid& grid, std::span<const ir::Bits> arguments, Stream /*stream*/) const override {
    std::int64_t tiles = 1;
    for (const std::int64_t count : grid.tiles) tiles *= count;
    share_out(tiles, grid.parallel, [&](std::int64_t begin, std::int64_t end) { run(grid, arguments, begin, end); });
  }

 private:
  void run(const Grid& grid, std::span<const ir::Bits> arguments, std::int64_t begin, std::int64_t end) const {
    std::array<std::int64_t, max_grid_rank> tile;
    std::int64_t rest = begin;
    for (std::size_t i = grid.tiles.size(); i-- > 0;) {
      tile[i] = rest == 0 ? 0 : rest % grid.tiles[i];
      rest = rest == 0 ? 0 : rest / grid.tiles[i];
    }
    for (std::int64_t each = begin; each < end; ++each) {
      code_.entry()(arguments.data(), tile.data());
      for (std::size_t i = grid.tiles.size(); i-- > 0 && ++tile[i] == grid.tiles[i];) tile[i] = 0;
    }
  }

  LoadedCode code_;
};

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(Isa isa) : machine_(machine_for(isa)) {
    target_.vector_bytes = machine_.vector_bytes;
    target_.features = machine_.capabilities;
    target_.identity = compiler_identity(machine_);
  }

  const Target& target() const override { return target_; }
  Binary compile(const ir::Program& program) const override { return compile_object(program, machine_); }
  std::unique_ptr<Executable> load(const ir::Program& /*program*/, std::span<const std::byte> binary) override {
    return std::make_unique<CpuExecutable>(binary);
  }
  std::unique_ptr<Call> prepare(const Gemm& gemm) override { return prepare_gemm(gemm); }
  std::unique_ptr<Call> prepare(const Routine& routine) override { return prepare_routine(routine); }

  IndexFault* fault_record(Stream /*stream*/) override { return &PerThread<IndexFault>::get(); }
  void watch_for_fault(Stream /*stream*/) override { std::exchange(PerThread<IndexFault>::get(), {}).throw_if_set(); }

  std::byte* allocate(std::size_t bytes, Stream /*stream*/) override { return cpu::allocate(bytes); }
  void release(std::byte* address, std::size_t bytes, Stream /*stream*/) noexcept override {
    cpu::release(address, bytes);
  }
  void copy(const Place& to, const Place& from, std::size_t bytes) override {
    std::memcpy(to.address, from.address, bytes);
  }
  void synchronize(Stream /*stream*/) override {}

 private:
  Machine machine_;
  Target target_;
};

}  // namespace

Backend& backend() {
  static std::array<std::atomic<CpuBackend*>, isa_count> backends;
  const Isa selected = isa();
  std::atomic<CpuBackend*>& slot = backends[static_cast<std::size_t>(selected)];
  if (slot.load(std::memory_order_acquire) == nullptr) {
    auto made = std::make_unique<CpuBackend>(selected);
    CpuBackend* expected = nullptr;
    if (slot.compare_exchange_strong(expected, made.get())) return *made.release();
  }
  return *slot.load(std::memory_order_acquire);
}

}  // namespace weft::backends::cpu
