// Hosts that fork, stall, use OpenMP, or end with work still to do.
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <complex>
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

/// Streams are flushed last of all, so `action` runs after every library has been finalised.
void after_finalisers(std::function<void()> action) {
  const auto flush = [](void* cookie, const char* /*bytes*/, std::size_t count) -> ssize_t {
    (*static_cast<std::function<void()>*>(cookie))();
    return static_cast<ssize_t>(count);
  };
  std::fputc('.', fopencookie(new auto(std::move(action)), "w", {nullptr, flush, nullptr, nullptr}));
}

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
  after_finalisers([] { std::this_thread::sleep_for(std::chrono::milliseconds(100)); });
  std::thread([] {
    for (unsigned number = 0;; ++number) distinct_kernel_works(number);
  }).detach();
  std::thread([x = ones({900, 900})] {
    while (true) eval(matmul(x, x));
  }).detach();
}

// The elements are small whole numbers, so every way of summing gives the same bits.
void multiply_after_finalisers() {
  set_deadline();
  const auto products = [] {
    std::vector<std::vector<std::complex<double>>> results;
    for (const DType dtype : {f32, f64, c64, c128}) {
      const Expr counts = arange(130 * 150).reshape({130, 150});
      const Tensor x =
          astype(dtype == f32 || dtype == f64 ? counts % 7 : counts % 7 + counts % 5 * std::complex(0.0, 1.0), dtype);
      const Tensor y = x(slice(10, 130));
      for (const Expr& product : {matmul(x, y.T()), matmul(x.T(), x(all, slice(5, 150)))})
        results.push_back(eval(product).to_vector<std::complex<double>>());
    }
    return results;
  };
  after_finalisers([=, expected = products()] {
    const Stats before = stats();
    const bool are_same = products() == expected;
    const std::int64_t calls = (stats() - before).library_calls;
    dprintf(STDOUT_FILENO, "%s", fmt::format("{} in {} calls, {}", are_same, calls, libraries_work()).c_str());
  });
}

}  // namespace hosts
