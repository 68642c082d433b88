// Hosts that fork, stall, use OpenMP, or end with work still to do.
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <new>
#include <thread>

#include "hosts/scenarios.hpp"

namespace {

/// Counts this thread's allocations, and stops it at one of them until it is told to go on.
thread_local std::int64_t allocations = 0;
thread_local std::int64_t stall_at = -1;
std::atomic<bool> is_stalled = false;

}  // namespace

#ifndef WEFT_SANITIZED
void* operator new(std::size_t bytes) {
  if (allocations++ == stall_at) {
    is_stalled = true;
    is_stalled.notify_all();
    is_stalled.wait(true);
  }
  void* block = std::malloc(bytes);
  return block != nullptr ? block : throw std::bad_alloc();
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }
#endif

namespace hosts {

using namespace weft;

namespace {

/// Turns a hang into a failure.
void set_deadline() { alarm(300); }

}  // namespace

bool distinct_kernel_works(unsigned number) {
  Expr formula = asarray({7U, 7U, 7U});
  std::uint32_t expected = 7;
  for (unsigned bit = 0; bit < 16; ++bit) {
    const bool is_set = (number >> bit & 1U) != 0;
    formula = is_set ? formula * 3 : formula + 5;
    expected = is_set ? expected * 3 : expected + 5;
  }
  return eval(formula).to_vector<std::uint32_t>() == std::vector(3, expected);
}

bool libraries_work() {
  const Tensor x = ones({300, 300});
  return sum(matmul(x, x)).item<double>() == 300 * 300 * 300 &&
         sum(eval(arange(400'000))).item<double>() == 79'999.8e6 &&
         eval(sort(arange(50'000, 0, -1)))(9).item<int>() == 10;
}

// The forks start at once, so the early ones meet the first uses of everything.
void fork_storm() {
  set_deadline();
  set_threads(2);
  set_kernel_limit(4);
  const Tensor shared = asarray({1.0, 2.0});
  std::atomic<unsigned> newest = 0;
  const std::array<std::function<bool()>, 4> jobs{
      [&] { return distinct_kernel_works(++newest); },
      [&] { return distinct_kernel_works(newest); },
      libraries_work,
      [&] {
        for (int i = 0; i < 100; ++i) Expr(shared) + empty({1 << 16, 1}, f64);
        Interpreter({}).run("x = [1.5] * 3");
        return !cache_dir().empty();
      },
  };
  std::atomic<int> failures = 0;
  {
    std::vector<std::jthread> threads;
    for (const auto& job : jobs) {
      threads.emplace_back([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) failures += job() ? 0 : 1;
      });
    }
    for (int round = 0; round < 12; ++round) {
      std::this_thread::sleep_for(std::chrono::microseconds(500 * round));
      if (fork() != 0) continue;
      set_deadline();
      _exit(std::ranges::all_of(jobs, [](const auto& job) { return job(); }) ? 0 : 1);
    }
  }
  int finished = 0;
  for (int status = 0; wait(&status) > 0;) finished += status == 0 ? 1 : 0;
  fmt::print("{} children finished, {} failures", finished, failures.load());
}

// Most of a first call's allocations are the code generator's, so the middle one is deep inside LLVM.
void stalled_compilation() {
  set_deadline();
  auto stalled = std::async(std::launch::async, [] {
    distinct_kernel_works(1);
    const std::int64_t before = allocations;
    distinct_kernel_works(2);
    stall_at = allocations + (allocations - before) * 2 / 3;
    return distinct_kernel_works(4);
  });
  is_stalled.wait(false);
  const bool others_work = distinct_kernel_works(1) && distinct_kernel_works(8);
  const std::int64_t compiled_meanwhile = stats().compiled;
  is_stalled = false;
  is_stalled.notify_all();
  const bool resumed = stalled.get();
  fmt::print("{} with {} compiled, then {} with {}", others_work, compiled_meanwhile, resumed, stats().compiled);
}

void inside_openmp() {
  set_deadline();
  const auto settings = [] {
    return std::array{omp_get_max_threads(), omp_get_dynamic(), omp_get_max_active_levels(), omp_get_thread_limit()};
  };
  const auto works_and_keeps_settings = [&](int threads) {
    omp_set_num_threads(threads);
    const std::array before = settings();
    return libraries_work() && settings() == before;
  };
  set_threads(3);
  int failures = 0;
#pragma omp parallel num_threads(4) reduction(+ : failures)
  failures += works_and_keeps_settings(2 + omp_get_thread_num()) ? 0 : 1;
  failures += works_and_keeps_settings(5) ? 0 : 1;

  // At this size a threaded BLAS would give other bits.
  const Tensor x = random_normal({500, 500}, 1, f32);
  omp_set_num_threads(variant() == "serial" ? 1 : 4);
  const std::vector<float> product = eval(matmul(x, x.copy())).to_vector<float>();
  const std::string_view bytes(reinterpret_cast<const char*>(product.data()), product.size() * sizeof(float));
  fmt::print("{} failures, {:x}", failures, std::hash<std::string_view>()(bytes));
}

namespace {

/// Made before anything of weft's, and so destroyed after all of it.
struct LastToGo {
  ~LastToGo() {
    if (!tensor) return;
    fmt::print("{} {} {}; ", sum(*tensor * 2).item<double>(), distinct_kernel_works(3), libraries_work());
    std::fflush(stdout);
  }
  std::optional<Tensor> tensor;
} last_to_go;

}  // namespace

void work_after_main() {
  set_deadline();
  last_to_go.tensor = ones({1 << 16});
  libraries_work();
  std::thread([] {
    thread_local LastToGo of_thread;
    of_thread.tensor = ones({4});
  }).join();
  if (variant() != "unjoined") return;
  // Streams are flushed last of all, so this one lets the threads run on after every library has been finalised.
  const auto linger = [](void* /*cookie*/, const char* /*bytes*/, std::size_t count) -> ssize_t {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    return static_cast<ssize_t>(count);
  };
  std::fputc('.', fopencookie(nullptr, "w", {nullptr, linger, nullptr, nullptr}));
  std::thread([] {
    for (unsigned number = 0;; ++number) distinct_kernel_works(number);
  }).detach();
  std::thread([x = ones({900, 900})] {
    while (true) eval(matmul(x, x));
  }).detach();
}

}  // namespace hosts
