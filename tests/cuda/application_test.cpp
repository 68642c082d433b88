// How weft behaves inside an application that uses CUDA itself: streams, contexts, memory, threads and processes.
#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <optional>
#include <thread>
#include <vector>

#include "application.hpp"

using namespace test;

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

TEST_CASE("the thread's mode of capture is left as it was") {
  const CurrentContext context;
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
  succeed(DRIVER(cuThreadExchangeStreamCaptureMode)(&mode));
  CHECK(use_everything() == 28);
  succeed(DRIVER(cuThreadExchangeStreamCaptureMode)(&mode));
  CHECK(mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
}

TEST_CASE("a fresh thread may be the one that starts CUDA, and may end before its tensors") {
  CHECK(in_new_process([] {
          Tensor x;
          std::jthread([&] { x = one_two_three() * 2; }).join();
          std::jthread([&] { fmt::print("{} {} ", sum(x).item<float>(), current_context() == nullptr); }).join();
          std::jthread([&] { x = Tensor(); }).join();
        }) == "12 true exit 0");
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

TEST_CASE("a forked child is told so too if it was the application that started CUDA") {
  CHECK_HAS(in_new_process([] {
              succeed(DRIVER(cuInit)(0));
              if (fork() == 0) fmt::print("{}", error_of([] { weft::cuda(); }));
              wait(nullptr);
            }),
            "a process that was forked after CUDA started cannot use it");
}

TEST_CASE("a child that was forked before CUDA started may use it, and so may its parent") {
  CHECK(in_new_process([] {
          use_everything(weft::cpu());
          if (fork() != 0) wait(nullptr);
          fmt::print("{} ", use_everything());
        }) == "28 28 exit 0");
}

TEST_CASE("a child that is forked while another thread starts or uses CUDA never hangs") {
  CHECK(in_new_process([] {
          std::atomic<bool> is_done = false;
          const std::jthread user([&] {
            for (int turn = 0; turn < 20; ++turn) use_everything();
            is_done = true;
          });
          // A child that comes before the driver has started is free to start it, and is not what this is about.
          while (!is_done && dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) == nullptr) std::this_thread::yield();
          for (int child = 0; child < 20; ++child) {
            if (fork() == 0) {
              alarm(60);
              _exit(occurrences(error_of([] { weft::cuda(); }), "forked after CUDA started") == 1 ? 0 : 1);
            }
            int status = 0;
            wait(&status);
            if (status != 0) fmt::print("child {} ended with {} ", child, status);
          }
        }) == "exit 0");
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
