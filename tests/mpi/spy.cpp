// Wraps MPI through its profiling interface, and the C library's allocator and affinity mask by interposing on them.
#include <dlfcn.h>
#include <sched.h>

#include <algorithm>
#include <new>
#include <utility>

#include <weft/exchange.hpp>

#include "ranks.hpp"

using namespace test;

thread_local Spy test::spy;

namespace {

template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  if (reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name))(arguments...) != 0) std::abort();
}

/// As a CUDA-aware MPI would, it reads and writes the shim's GPU on a stream that is not the tensor's.
class Buffer {
 public:
  Buffer(const void* address, std::int64_t bytes) : address_(const_cast<void*>(address)) {
    spy.most_bytes = std::max(spy.most_bytes, bytes);
    constexpr std::uintptr_t start_of_shim_memory = std::uintptr_t{1} << 54U;
    if (!pretends_cuda_aware() || reinterpret_cast<std::uintptr_t>(address) < start_of_shim_memory) return;
    ++spy.gpu_addresses;
    void* context = nullptr;
    call_driver("cuCtxGetCurrent", &context);
    CHECK(context != nullptr);
    on_gpu_ = weft::borrow(address_, {bytes}, weft::u8, {}, weft::cuda());
    on_host_ = on_gpu_->to(weft::cpu());
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    if (on_gpu_) weft::exchange::copy(*on_gpu_, on_host_);
  }

  void* address() const { return on_gpu_ ? on_host_.data<std::uint8_t>() : address_; }

  /// The shim knows this only of the start of a block.
  void check_is_unpooled() const {
    if (!on_gpu_) return;
    constexpr int pool_attribute = 17;
    void* pool = nullptr;
    call_driver("cuPointerGetAttribute", &pool, pool_attribute, address_);
    CHECK(pool == nullptr);
  }

 private:
  void* address_;
  std::optional<weft::Tensor> on_gpu_;
  weft::Tensor on_host_;
};

std::int64_t end_of(const int* counts, const int* offsets, MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return offsets[size - 1] + counts[size - 1];
}

}  // namespace

weft::Device test::own_device() {
  static const weft::Device own = [] {
    if (on_cpu()) return weft::cpu();
    const auto context = weft::exchange::make_current(device());
    constexpr unsigned non_blocking = 1;
    weft::Stream stream = nullptr;
    call_driver("cuStreamCreate", &stream, non_blocking);
    return weft::cuda(device().index, stream);
  }();
  return own;
}

extern "C" int MPIX_Query_cuda_support() {
  const auto real = reinterpret_cast<int (*)()>(dlsym(RTLD_NEXT, "MPIX_Query_cuda_support"));
  return pretends_cuda_aware() || (!emulated() && real != nullptr && real() == 1);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each library has its own names

int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  ++spy.transfers;
  const Buffer buffer(data, count);
  buffer.check_is_unpooled();
  return PMPI_Bcast(buffer.address(), count, type, root, comm);
}

int MPI_Allgatherv(const void* from, int count, MPI_Datatype from_type, void* to, const int* counts, const int* offsets,
                   MPI_Datatype type, MPI_Comm comm) {
  ++spy.transfers;
  const Buffer buffer(to, end_of(counts, offsets, comm));
  buffer.check_is_unpooled();
  return PMPI_Allgatherv(from, count, from_type, buffer.address(), counts, offsets, type, comm);
}

int MPI_Alltoallv(const void* from, const int* from_counts, const int* from_offsets, MPI_Datatype from_type, void* to,
                  const int* counts, const int* offsets, MPI_Datatype type, MPI_Comm comm) {
  ++spy.transfers;
  const Buffer outgoing(from, end_of(from_counts, from_offsets, comm));
  const Buffer incoming(to, end_of(counts, offsets, comm));
  outgoing.check_is_unpooled();
  const int code = PMPI_Alltoallv(outgoing.address(), from_counts, from_offsets, from_type, incoming.address(), counts,
                                  offsets, type, comm);
  return std::exchange(spy.fails_transfer, false) ? MPI_ERR_OTHER : code;
}

#ifndef WEFT_SANITIZED

int sched_getaffinity(pid_t process, std::size_t size, cpu_set_t* mask) noexcept {
  if (spy.cores.empty()) {
    return reinterpret_cast<decltype(&sched_getaffinity)>(dlsym(RTLD_NEXT, "sched_getaffinity"))(process, size, mask);
  }
  CPU_ZERO_S(size, mask);
  for (const int core : spy.cores) CPU_SET_S(core, size, mask);
  return 0;
}

void* operator new(std::size_t size) {
  void* block = spy.allocations_left >= 0 && spy.allocations_left-- == 0 ? nullptr : std::malloc(size);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }

#endif

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
