// Loads the CUDA driver, and words its errors.
#include "backends/cuda/driver.hpp"

#include <pthread.h>

#include <array>
#include <atomic>
#include <string>

#include "backends/cuda/library.hpp"

namespace weft::backends::cuda {
namespace {

/// Threads that are starting the driver, or have done so. A child must not wait for one of them.
std::atomic<int> starters = 0;
std::atomic<bool> forked = false;
[[maybe_unused]] const int watches_forks = pthread_atfork(nullptr, nullptr, [] { forked = starters > 0; });

constexpr std::string_view fork_rule =
    "a process that was forked after CUDA started cannot use it; fork earlier, or exec";

std::string describe(const Driver& api, CUresult result) {
  const char* name = nullptr;
  const char* text = nullptr;
  if (api.error_name(result, &name) != CUDA_SUCCESS || api.error_string(result, &text) != CUDA_SUCCESS) {
    return fmt::format("error {}", static_cast<int>(result));
  }
  return fmt::format("{} ({})", text, name);
}

Driver load_driver() {
  auto* const get_address = Library::driver().find<decltype(cuGetProcAddress_v2)>("cuGetProcAddress_v2");
  const auto fetch = [&](const char* name, int version) {
    void* address = nullptr;
    const CUresult result = get_address(name, &address, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
    if (result == CUDA_ERROR_STUB_LIBRARY) fail("cuda: libcuda.so.1 is the toolkit's stub, not the NVIDIA driver");
    if (result != CUDA_SUCCESS || address == nullptr) fail("cuda: the NVIDIA driver does not provide {}", name);
    return address;
  };

  Driver api;
#define WEFT_DRIVER_FETCH(member, name, version) \
  api.member = reinterpret_cast<decltype(api.member)>(fetch("cu" #name, version));
  WEFT_DRIVER_FUNCTIONS(WEFT_DRIVER_FETCH)
#undef WEFT_DRIVER_FETCH

  const CUresult result = api.init(0);
  // This is all that the driver says if it was the host that started it before the fork.
  if (result == CUDA_ERROR_NOT_INITIALIZED) {
    fail("cuda: the NVIDIA driver cannot start: {}; note that {}", describe(api, result), fork_rule);
  }
  if (result != CUDA_SUCCESS) fail("cuda: the NVIDIA driver cannot start: {}", describe(api, result));
  return api;
}

const Driver& start_driver() {
  ++starters;
  try {
    static const Driver api = load_driver();
    return api;
  } catch (...) {
    --starters;
    throw;
  }
}

}  // namespace

bool is_forked() { return forked.load(std::memory_order_relaxed); }

void refuse_if_forked() {
  if (is_forked()) fail("cuda: {}", fork_rule);
}

const Driver& driver() {
  refuse_if_forked();
  static constinit std::atomic<const Driver*> api = nullptr;
  if (api.load(std::memory_order_acquire) == nullptr) api = &start_driver();
  return *api.load(std::memory_order_acquire);
}

void fail_with(CUresult result, const char* action) {
  fail("cuda: could not {}: {}", action, describe(driver(), result));
}

Context::Scope::Scope(const Context& context) {
  CUcontext current = nullptr;
  check(driver_.current_context(&current), "read the current context");
  pushed_ = current != context.handle();
  if (pushed_) check(driver_.push_context(context.handle()), "make the primary context current");
  driver_.swap_capture_mode(&mode_);
}

Context::Scope::~Scope() {
  driver_.swap_capture_mode(&mode_);
  CUcontext popped = nullptr;
  if (pushed_) driver_.pop_context(&popped);
}

Context::Context(int index) : index_(index) {
  check(driver().device(&device_, index), "open the GPU");
  check(driver().retain_context(&handle_, device_), "retain the primary context");
}

int Context::attribute(CUdevice_attribute which) const {
  int value = 0;
  check(driver().device_attribute(&value, which, device_), "query the GPU");
  return value;
}

std::string Context::describe() const {
  const Scope scope(*this);
  std::array<char, 256> name{};
  check(driver().device_name(name.data(), name.size(), device_), "read the GPU's name");
  std::size_t free = 0;
  std::size_t total = 0;
  check(driver().memory_info(&free, &total), "read the size of the GPU's memory");
  return fmt::format("{}, sm_{}{}, {:.0f} GiB", name.data(), attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                     attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR), static_cast<double>(total) / (1 << 30));
}

void Context::synchronize() const {
  const Scope scope(*this);
  check(driver().synchronize_context(), "finish the GPU's work");
}

}  // namespace weft::backends::cuda
