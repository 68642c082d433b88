// Puts the parts of the CUDA back end together, once for each GPU.
#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "backends/cuda/compiler.hpp"
#include "backends/cuda/cuda.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/cuda/emit.hpp"
#include "backends/cuda/faults.hpp"
#include "backends/cuda/kernel.hpp"
#include "backends/cuda/memory.hpp"
#include "backends/cuda/product.hpp"
#include "ir/evaluating.hpp"

namespace weft::backends::cuda {
namespace {

Compiler compiler_for(const Context& context) {
  int driver_version = 0;
  check(driver().version(&driver_version), "read the driver's version");
  const int major = context.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  const int minor = context.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  return {10 * major + minor, driver_version};
}

class Gpu final : public Backend {
 public:
  explicit Gpu(int index) : context_(index) {}

  const Context& context() const { return context_; }
  const Target& target() const override { return target_; }

  Binary compile(const ir::Program& program) const override { return compiler_.compile(emit(program)); }
  std::unique_ptr<Executable> load(const ir::Program& program, std::span<const std::byte> binary) override {
    return loader_.load(program, binary);
  }

  std::unique_ptr<Call> prepare(const Gemm& gemm, std::optional<Epilogue> /*epilogue*/) override {
    const Context::Scope scope(context_);  // first, so that a forked child throws before it can block on the mutex
    const std::scoped_lock lock(blas_mutex_);
    if (!blas_) blas_.emplace(context_, pool_);
    return blas_->prepare(gemm);
  }

  std::unique_ptr<Call> prepare(const Routine& /*routine*/) override {
    fail("internal error in weft: on a GPU, routines are composed from kernels");
  }

  IndexFault* fault_record(Stream stream) override { return faults_.record(stream); }
  void watch_for_fault(Stream stream) override { faults_.watch(stream); }

  std::byte* allocate(std::size_t bytes, Stream stream) override {
    keeper_.collect(stream);
    return pool_.allocate(bytes, stream);
  }
  void release(std::byte* address, std::size_t /*bytes*/, Stream stream) noexcept override {
    pool_.release(address, stream);
  }
  void copy(const Place& to, const Place& from, std::size_t bytes) override;

  void synchronize(Stream stream) override {
    wait_for({context_, stream});
    after_waiting(stream);
  }

  void synchronize_all_streams() {
    keeper_.synchronize();
    faults_.report({});
  }

  /// If the context is gone, then so is the work, and `held` is dropped at once.
  void drop_after_work_on(Stream stream, Held held) noexcept {
    try {
      keeper_.keep_for_work_on(stream, Evaluating::outlasted_by(std::move(held)));
      keeper_.collect(stream);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    }
  }

 private:
  void after_waiting(Stream stream) {
    keeper_.collect(stream);
    faults_.report(stream);
  }

  Context context_;
  Keeper keeper_{context_};
  Compiler compiler_ = compiler_for(context_);
  Target target_ = gpu_target(compiler_.identity(), context_.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
  Pool pool_{context_, keeper_};
  Faults faults_{context_, pool_};
  Loader loader_{context_, keeper_};
  std::mutex blas_mutex_;
  std::optional<Blas> blas_;
};

/// The machine's GPUs, each started at its first use. None is ever destroyed, since tensors may outlive `main`.
class Gpus {
 public:
  /// Throws if there is no usable driver.
  static Gpus& all() {
    driver();  // first, so that a forked child throws before it can wait for a thread that it does not have
    static Gpus& gpus = *new Gpus;
    return gpus;
  }
  static bool any_started() { return any_started_; }

  int count() const { return static_cast<int>(slots_.size()); }
  Gpu* if_started(int index) const { return slots_[index].load(std::memory_order_acquire); }

  Gpu& operator[](int index) {
    if (index < 0 || index >= count()) fail("cuda: there is no GPU {}, for this machine has {}", index, count());
    if (Gpu* gpu = if_started(index)) return *gpu;
    const std::scoped_lock lock(mutex_);
    if (if_started(index) == nullptr) slots_[index] = new Gpu(index);
    any_started_ = true;
    return *if_started(index);
  }

 private:
  Gpus() {
    int count = 0;
    check(driver().device_count(&count), "count the GPUs");
    slots_ = std::vector<std::atomic<Gpu*>>(count);
  }

  static inline std::atomic<bool> any_started_ = false;
  std::mutex mutex_;
  std::vector<std::atomic<Gpu*>> slots_;
};

void Gpu::copy(const Place& to, const Place& from, std::size_t bytes) {
  const auto on_gpu = [](const Place& place) {
    return DeviceMemory{Gpus::all()[place.device.index].context(), place.device.stream, place.address};
  };
  if (bytes == 0) return;
  if (from.device.kind == Device::Kind::cpu) {
    upload(on_gpu(to), from.address, bytes);
  } else if (to.device.kind == Device::Kind::cpu) {
    download(to.address, on_gpu(from), bytes);
    after_waiting(from.device.stream);
  } else {
    transfer(on_gpu(to), on_gpu(from), bytes);
  }
}

}  // namespace

int device_count() {
  try {
    return Gpus::all().count();
  } catch (const Error&) {
    return 0;
  }
}

Backend& backend(int index) { return Gpus::all()[index]; }

std::string describe(int index) { return Gpus::all()[index].context().describe(); }

std::shared_ptr<std::byte> allocate_unpooled(int index, std::size_t bytes, Device::Kind place) {
  return allocate_unpooled(Gpus::all()[index].context(), bytes, place);
}

std::shared_ptr<const void> make_current(int index) {
  return std::make_shared<Context::Scope>(Gpus::all()[index].context());
}

std::shared_ptr<const void> lend(const Device& home, const Device& borrower, std::shared_ptr<const void> owner) {
  Gpu& gpu = Gpus::all()[borrower.index];
  const Queue here{Gpus::all()[home.index].context(), home.stream};
  const Queue there{gpu.context(), borrower.stream};
  order_after(there, here);
  const void* address = owner.get();
  return {address, [&gpu, here, there, held = std::move(owner)](const void*) mutable {
            try {
              order_after(here, there);
              held.reset();
            } catch (const Error&) {
              gpu.drop_after_work_on(there.stream, std::move(held));  // one of them is being captured
            }
          }};
}

std::shared_ptr<const void> outlasting_work_on(const Device& device, std::shared_ptr<const void> owner) {
  const void* address = owner.get();
  return {address, [&gpu = Gpus::all()[device.index], stream = device.stream,
                    held = std::move(owner)](const void*) mutable { gpu.drop_after_work_on(stream, std::move(held)); }};
}

void synchronize_all() {
  if (!Gpus::any_started() || is_forked()) return;
  for (int index = 0; index < Gpus::all().count(); ++index) {
    if (Gpu* gpu = Gpus::all().if_started(index)) gpu->synchronize_all_streams();
  }
}

}  // namespace weft::backends::cuda
