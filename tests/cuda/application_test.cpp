// How weft behaves inside an application that uses CUDA itself: streams, contexts, memory, threads and processes.
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <optional>
#include <thread>
#include <vector>

#include <weft/weft.hpp>

#include "support.hpp"

using namespace test;
using weft::Device, weft::Tensor;
using Floats = std::vector<float>;

namespace {

Tensor one_two_three(const Device& device = weft::cuda()) { return weft::asarray<float>({1, 2, 3}, device); }

/// Compiles, allocates, launches, multiplies and copies.
float use_everything(const Device& device = weft::cuda()) {
  const Tensor x = pad(one_two_three(device).reshape({1, 3}), {{0, 20}});
  return Tensor(matmul(x, x.T()))(0, 0).item<float>() * 2;
}

/// Bytes of the pool that `tensor` came from.
std::size_t pool_bytes(const Tensor& tensor, CUmemPool_attribute which) {
  const CurrentContext context;
  CUmemoryPool pool = nullptr;
  cuuint64_t bytes = 0;
  const auto address = reinterpret_cast<CUdeviceptr>(tensor.data<float>());
  succeed(DRIVER(cuPointerGetAttribute)(static_cast<void*>(&pool), CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, address));
  succeed(DRIVER(cuMemPoolGetAttribute)(pool, which, &bytes));
  return bytes;
}

}  // namespace

TEST_CASE("work goes to the application's stream") {
  const OwnStream stream;
  const Device device = weft::cuda(0, stream.handle());
  CHECK(use_everything(device) == 28);

  const Tensor y = one_two_three(device) * 2;
  Floats seen(3);
  const CurrentContext context;
  succeed(DRIVER(cuMemcpyDtoHAsync)(seen.data(), reinterpret_cast<CUdeviceptr>(y.data<float>()), 12, stream.handle()));
  succeed(DRIVER(cuStreamSynchronize)(stream.handle()));
  CHECK(seen == Floats{2, 4, 6});
}

TEST_CASE("only synchronising and reading wait" * doctest::test_suite("shim")) {
  const OwnStream stream;
  const Device device = weft::cuda(0, stream.handle());
  const Tensor x = one_two_three(device).reshape({3, 1});
  x.assign(sum(matmul(x, x.T()), 1, weft::keepdims));
  CHECK_FALSE(stream.is_idle());
  weft::synchronize(weft::cuda());
  CHECK_FALSE(stream.is_idle());
  weft::synchronize(device);
  CHECK(stream.is_idle());
  x += 1;
  CHECK_FALSE(stream.is_idle());
  weft::synchronize();
  CHECK(stream.is_idle());
  CHECK(x.to_vector<float>() == Floats{7, 13, 19});
}

TEST_CASE("a copy between streams or GPUs is ordered on both") {
  const OwnStream first;
  const OwnStream second;
  const Device from = weft::cuda(0, first.handle());
  for (const Device& to : {weft::cuda(0, second.handle()), weft::cuda(), weft::cuda(weft::cuda_device_count() - 1)}) {
    const Tensor x = one_two_three(from) * 2;
    CHECK(x.to(to).to_vector<float>() == Floats{2, 4, 6});

    const Tensor before_overwrite = x.to(to);
    x.assign(0);
    const Tensor before_release = Tensor(x + 1).to(to);
    weft::synchronize(from);
    CHECK(before_overwrite.to_vector<float>() == Floats{2, 4, 6});
    CHECK(before_release.to_vector<float>() == Floats{1, 1, 1});
  }
}

TEST_CASE("every GPU computes, even one that is newer than NVRTC") {
  for (int index = 0; index < weft::cuda_device_count(); ++index) CHECK(use_everything(weft::cuda(index)) == 28);
  const int count = weft::cuda_device_count();
  CHECK(error_of([&] { weft::cuda(count); }) ==
        fmt::format("cuda: there is no GPU {0}, for this machine has {0}", count));
}

TEST_CASE("the thread's current context is left as it was") {
  CHECK(use_everything() == 28);
  CHECK(current_context() == nullptr);
  for (int index = 0; index < weft::cuda_device_count(); ++index) {
    const CurrentContext context(index);
    CUcontext before = current_context();
    CHECK(use_everything() == 28);
    CHECK(error_of([] { weft::empty({std::int64_t{1} << 45}, weft::f32, weft::cuda()); }) != "no error");
    CHECK(current_context() == before);
  }
}

TEST_CASE("new threads compute, and release what another allocated") {
  Floats results(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (float& result : results) {
      threads.emplace_back([&result, x = one_two_three()] { result = use_everything() + sum(x).item<float>(); });
    }
  }
  CHECK(results == Floats(4, 34));
}

TEST_CASE("the pool keeps its memory, and leaks none") {
  const Tensor x = weft::ones({128, 128}, weft::f32, weft::cuda());
  const auto step = [&] {
    CHECK(sum(matmul(x + 1, x)).item<float>() == 2 * 128 * 128 * 128);
    weft::synchronize();
  };
  step();
  const std::size_t used = pool_bytes(x, CU_MEMPOOL_ATTR_USED_MEM_CURRENT);
  const std::size_t reserved = pool_bytes(x, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
  CHECK(reserved > used);
  for (int i = 0; i < 5; ++i) step();
  CHECK(pool_bytes(x, CU_MEMPOOL_ATTR_USED_MEM_CURRENT) == used);
  CHECK(pool_bytes(x, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT) == reserved);
}

TEST_CASE("a full GPU gets back what the pool holds, and stays usable") {
  const Device device = weft::cuda(weft::cuda_device_count() - 1);
  std::size_t free = 0;
  std::size_t total = 0;
  const CurrentContext context(device.index);
  succeed(DRIVER(cuMemGetInfo)(&free, &total));
  const auto take = [&](std::size_t percent) { return weft::empty({free / 100 * percent}, weft::bool_, device); };

  take(60);
  const Tensor held = take(70);
  CHECK_HAS(error_of([&] { take(70); }),
            fmt::format("cuda: out of memory on GPU {}: {} bytes", device.index, held.size()));
  CHECK(use_everything(device) == 28);
}

TEST_CASE("a forked child is told that it cannot use CUDA") {
  const std::string output = in_new_process([] {
    std::optional<Tensor> x = one_two_three();
    if (fork() == 0) {
      fmt::print("{}\n{}\n", error_of([] { weft::cuda(); }), error_of([&] { x->to_vector<float>(); }));
      x.reset();
      weft::synchronize();
      fmt::print("{} GPUs, {} on the CPU\n", weft::cuda_device_count(), use_everything(weft::cpu()));
      std::fflush(stdout);
      _exit(0);
    }
    wait(nullptr);
    fmt::print("{} in the parent\n", sum(*x).item<float>());
  });
  const std::string refusal =
      "cuda: a process that was forked after CUDA started cannot use it; fork earlier, or exec\n";
  CHECK(output == refusal + refusal + "0 GPUs, 28 on the CPU\n6 in the parent\nexit 0");
}

TEST_CASE("tensors and kernels may outlive the driver") {
  CHECK(in_new_process([] {
          static Tensor older_than_the_driver;
          static const auto square = weft::jit([](const weft::Expr& x) { return matmul(x + 1, x.T()); });
          older_than_the_driver = square(weft::ones({20, 20}, weft::f32, weft::cuda()));
        }) == "exit 0");
}

TEST_CASE("without a usable driver CUDA is an error, and the CPU works") {
  const auto report = [] {
    weft::synchronize();
    fmt::print("{} GPUs, {} on the CPU; {}", weft::cuda_device_count(), use_everything(weft::cpu()),
               error_of([] { weft::cuda(); }));
  };
  // This hides the shim, and a real driver's GPUs.
  const char* hidden =
      std::getenv("WEFT_TEST_EMULATED") ? "LD_LIBRARY_PATH= CUDA_VISIBLE_DEVICES=" : "CUDA_VISIBLE_DEVICES=";
  CHECK_HAS(in_new_process(report, hidden), "0 GPUs, 28 on the CPU; cuda: the NVIDIA driver cannot");
}
