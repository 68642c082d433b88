// Argument packing, launches, and the life of a module.
#include "backends/cuda/kernel.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <utility>

#include "backends/cuda/emit.hpp"

namespace weft::backends::cuda {
namespace {

/// What every supported driver and GPU takes.
constexpr std::size_t max_argument_bytes = 4096;
constexpr std::int64_t max_blocks = std::numeric_limits<std::int32_t>::max();
/// Unloading has to wait for the whole GPU, so it is done for this many modules at a time.
constexpr std::size_t unload_batch = 64;

/// Where a kernel's parameters lie in the buffer that a launch takes: in order, each aligned to its size.
class ArgumentLayout {
 public:
  explicit ArgumentLayout(const ir::Program& program) {
    for (const auto [role, dtype] : program.parameters) {
      append(role == ir::Parameter::Role::scalar ? ir::bytes_of(dtype) : sizeof(CUdeviceptr));
    }
    for (int dimension = 1; dimension < program.grid_rank; ++dimension) append(sizeof(std::uint32_t));
    ensure(bytes_ <= max_argument_bytes, "a kernel's arguments fit in 4,096 bytes");
  }

  /// The last argument is written whole, so there is room for it to overhang.
  using Buffer = std::array<std::byte, max_argument_bytes + sizeof(ir::Bits)>;

  /// Returns the number of bytes that count.
  std::size_t pack(std::span<const ir::Bits> arguments, std::span<const std::int64_t> tiles, Buffer& buffer) const {
    const auto counts = tiles.subspan(tiles.empty() ? 0 : 1);
    ensure(arguments.size() + counts.size() == offsets_.size(), "a launch has the kernel's arguments and grid");
    // A narrow value is in the first bytes of its word, and the next argument overwrites the rest.
    static_assert(std::endian::native == std::endian::little);
    auto offset = offsets_.begin();
    for (const ir::Bits& argument : arguments) std::memcpy(&buffer[*offset++], &argument, sizeof argument);
    for (const std::int64_t& count : counts) std::memcpy(&buffer[*offset++], &count, sizeof count);
    return bytes_;
  }

 private:
  void append(std::size_t size) {
    offsets_.push_back((bytes_ + size - 1) / size * size);
    bytes_ = offsets_.back() + size;
  }

  std::vector<std::size_t> offsets_;
  std::size_t bytes_ = 0;
};

unsigned count_blocks(const Grid& grid, int cluster) {
  std::int64_t blocks = cluster;
  for (const std::int64_t count : grid.tiles) {
    // Clamping keeps the product from overflowing, and lets a later 0 still make it 0.
    blocks = std::min(blocks, max_blocks + 1) * std::min(count, max_blocks + 1);
  }
  if (blocks > max_blocks) {
    fail("cuda: a launch may have {} blocks, but this one needs a grid of {}", max_blocks, Dims(grid.tiles));
  }
  return static_cast<unsigned>(blocks);
}

}  // namespace

class Loader::Kernel final : public Executable {
 public:
  Kernel(Loader& loader, const ir::Program& program, std::span<const std::byte> binary)
      : loader_(loader), layout_(program), threads_(program.threads) {
    const Context::Scope scope(loader.context_);
    CUmodule module = nullptr;
    check(driver().load_module(&module, binary.data()), "load a kernel");
    module_.reset(module, [&loader](CUmodule each) { loader.retire(each); });
    check(driver().find_function(&function_, module, kernel_name(program).c_str()), "find a kernel in its module");
  }

  void launch(const Grid& grid, std::span<const ir::Bits> arguments, Stream stream) const override {
    const unsigned blocks = count_blocks(grid, threads_.cluster);
    if (blocks == 0) return;
    alignas(ir::Bits) ArgumentLayout::Buffer buffer;
    std::size_t bytes = layout_.pack(arguments, grid.tiles, buffer);
    std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, buffer.data(), CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                               CU_LAUNCH_PARAM_END};
    const Context::Scope scope(loader_.context_);
    if (const std::shared_ptr<Capture> capture = loader_.keeper_.capture_on(stream)) {
      capture->keep(module_);
    } else if (loader_.has_batch_.load(std::memory_order_relaxed)) {
      loader_.unload_retired();
    }
    check(driver().launch(function_, blocks, 1, 1, threads_.x / threads_.cluster, threads_.y, 1, 0, stream, nullptr,
                          extra.data()),
          "launch a kernel");
  }

 private:
  Loader& loader_;
  ArgumentLayout layout_;
  ir::BlockShape threads_;
  std::shared_ptr<CUmod_st> module_;
  CUfunction function_ = nullptr;
};

std::unique_ptr<Executable> Loader::load(const ir::Program& program, std::span<const std::byte> binary) {
  return std::make_unique<Kernel>(*this, program, binary);
}

void Loader::retire(CUmodule module) noexcept {
  if (is_forked()) return;
  const std::scoped_lock lock(mutex_);
  retired_.push_back(module);
  has_batch_ = retired_.size() >= unload_batch;
}

void Loader::unload_retired() {
  if (keeper_.may_be_capturing()) return;
  std::unique_lock lock(mutex_);
  const std::vector<CUmodule> batch = std::exchange(retired_, {});
  has_batch_ = false;
  lock.unlock();
  context_.synchronize();
  for (CUmodule each : batch) driver().unload_module(each);
}

}  // namespace weft::backends::cuda
