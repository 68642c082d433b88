// Puts the parts of the CPU back end together.
#include "backends/cpu/backend.hpp"

#include <sys/sysinfo.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "backends/cpu/allocator.hpp"
#include "backends/cpu/blas.hpp"
#include "backends/cpu/compile.hpp"
#include "backends/cpu/executable.hpp"
#include "backends/cpu/gemm.hpp"
#include "backends/cpu/routines.hpp"
#include "ir/per_thread.hpp"

namespace weft::backends::cpu {
namespace {

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(Isa isa) : machine_(machine_for(isa)) {
    target_.vector_bytes = machine_.vector_bytes;
    target_.processors = std::clamp(get_nprocs_conf(), 2, max_blas_callers);
    target_.features = machine_.capabilities;
    target_.identity = compiler_identity(machine_);
  }

  const Target& target() const override { return target_; }
  Binary compile(const ir::Program& program) const override { return compile_object(program, machine_); }
  std::unique_ptr<Executable> load(const ir::Program& program, std::span<const std::byte> binary) override {
    return std::make_unique<CpuExecutable>(program, binary);
  }
  std::unique_ptr<Call> prepare(const Gemm& gemm, std::optional<Epilogue> epilogue) override {
    return prepare_gemm(gemm, std::move(epilogue));
  }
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
