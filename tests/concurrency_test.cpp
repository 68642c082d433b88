// Calls from many threads, from forked children, from OpenMP regions and after main.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <latch>

#include "support.hpp"

namespace test {
namespace {

using namespace weft;

// A sanitizer's own locks do not survive a fork among threads, and it knows nothing of OpenMP's.
const bool plain_cpu = on_cpu() && !sanitized;

/// What `body(0)` to `body(7)` give, when eight threads start them together.
template <class Body>
auto on_eight_threads(const Body& body) {
  using Result = decltype(body(0));
  std::latch start(8);
  std::vector<std::future<Result>> futures;
  for (int thread = 0; thread < 8; ++thread) {
    futures.push_back(std::async(std::launch::async, [&, thread] {
      start.arrive_and_wait();
      return body(thread);
    }));
  }
  std::vector<Result> results;
  for (std::future<Result>& future : futures) results.push_back(future.get());
  return results;
}

TEST_CASE("eight threads that compile and evaluate at once get the serial results") {
  const Threads pool(3);
  const std::int64_t n = emulated() ? 40 : 400;
  const Tensor x = noise(f32, {n, n}, 71);
  const Csr sparse(where(x > 0.9, x, 0));
  const auto scaled = jit([](const Expr& a, const Expr& b) { return a / b - cos(a); });
  const Formula typed = formula("sum(a * a - 3, axis=0)", {"a"});
  std::vector<std::function<Tensor()>> jobs{
      [&] { return softmax(x * x - x, 0); },
      [&] { return scaled(x, 3); },
      [&] { return typed(x); },
      [&] { return tanh(matmul(x, x.T()) - x); },
      [&] { return take(x, arange(n) * 7 % n, 1); },
      [&] { return cumulative_sum(x, 0); },
      [&] { return sort(x); },
      [&] { return matmul(sparse.T(), x(0)); },
  };
  if (emulated()) jobs.resize(4);

  // Pairs of threads start at one job, so some compile the same kernel at once and some different ones.
  const auto results = on_eight_threads([&](int thread) {
    std::vector<Tensor> made(jobs.size());
    for (std::size_t turn = 0; turn < 3 * jobs.size(); ++turn) {
      const std::size_t job = (turn + thread / 2 * 2) % jobs.size();
      made[job] = jobs[job]();
    }
    return made;
  });
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    INFO("job ", job);
    const std::vector<float> serial = jobs[job]().to_vector<float>();
    CHECK(std::ranges::all_of(results,
                              [&](const auto& made) { return made[job].template to_vector<float>() == serial; }));
  }
}

TEST_CASE("a kernel that eight threads want at once is compiled once") {
  const Tensor x = iota(i16, {200});
  // No other test has this formula. Each length has a plan of its own, and none is whole vectors on a GPU.
  const Stats cost = COST_OF(on_eight_threads([&](int thread) {
    const Tensor part = x(slice(0, 185 + 2 * thread));
    return eval(~(part ^ 5) * part | ~part);
  }));
  CHECK(cost.compiled == 1);
  CHECK(cost.disk_hits == 0);
  CHECK(cost.launches == 8);
}

TEST_CASE("when a trace throws, the threads that waited for it trace in turn") {
  static std::atomic<int> traces = 0;
  const auto fails_at_first = jit([](const Expr& x) {
    if (++traces == 1) throw Error("the first trace fails");
    return x + 1;
  });
  const Tensor x = tensor(f32, {1});
  const auto errors = on_eight_threads([&](int) { return ERROR_OF(fails_at_first(x)); });
  CHECK(std::ranges::count(errors, "no error") == 7);
  CHECK(traces == 2);
}

TEST_CASE("a kernel that is evicted while other threads run it stays loaded for them" * doctest::skip(emulated())) {
  const std::int64_t limit = kernel_limit();
  set_kernel_limit(1);
  const Tensor x = iota(i64, {700});
  const auto wrong = on_eight_threads([&](int thread) {
    int count = 0;
    for (std::int64_t n = 300 + thread; n < 700; n += thread == 0 ? 1 : 8) {
      const Tensor part = x(slice(0, n));
      count += sum(part).item<std::int64_t>() != n * (n - 1) / 2 || max(part).item<std::int64_t>() != n - 1;
    }
    return count;
  });
  set_kernel_limit(limit);
  CHECK(wrong == std::vector(8, 0));
}

TEST_CASE("a tuner's listener cannot disturb the evaluation that it reports on" * doctest::skip(!on_cpu())) {
  const Tensor x = iota(i32, {50});
  const auto doubled = jit([](const Expr& a) { return a * 2; });
  {
    const TuningScope tuning([&](const TuningProgress&) { eval(x + 1); });
    CHECK(ERROR_OF(eval(x * x)) == "eval: the listener of a TuningScope cannot evaluate anything");
  }
  {
    const TuningScope tuning([&](const TuningProgress&) { doubled(x); });
    CHECK(ERROR_OF(doubled(x)) == "jit: the listener of a TuningScope cannot evaluate anything");
  }
  CHECK(sum(doubled(x)).item<int>() == 50 * 49);
}

TEST_CASE("a thread that is stopped inside the compiler holds up no other" * doctest::skip(!plain_cpu)) {
  CHECK(run_probe("stalled-compilation", "WEFT_CACHE_DIR=off") == "true with 3 compiled, then true with 4");
}

TEST_CASE("a child finishes a trace that another thread had begun" * doctest::skip(!plain_cpu)) {
  static const pid_t parent = getpid();
  static std::latch begun(1), forked(1);
  const auto slow = jit([](const Expr& x) {
    if (getpid() == parent) {
      begun.count_down();
      forked.wait();
    }
    return x * 2;
  });
  const Tensor x = tensor(f64, {21});
  auto other = std::async(std::launch::async, [&] { return slow(x).item<int>(); });
  begun.wait();
  const pid_t child = fork();
  if (child == 0) {
    alarm(300);
    _exit(slow(x).item<int>());
  }
  forked.count_down();
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(WEXITSTATUS(status) == 42);
  CHECK(other.get() == 42);
}

TEST_CASE("children that are forked while threads use all of weft can use it" * doctest::skip(!plain_cpu)) {
  const TemporaryFolder cache;
  for (const std::string& folder : {std::string("off"), cache.path(), cache.path()}) {
    CHECK(run_probe("fork-storm", "WEFT_CACHE_DIR=" + folder) == "12 children finished, 0 failures");
  }
}

TEST_CASE("the host's OpenMP settings are kept, and change no result" * doctest::skip(!plain_cpu)) {
  const std::string serial = run_probe("inside-openmp", "PROBE_VARIANT=serial");
  CHECK(serial.starts_with("0 failures"));
  for (const char* settings : {"", "OMP_THREAD_LIMIT=1", "OMP_NUM_THREADS=3,2 OMP_MAX_ACTIVE_LEVELS=2 OMP_DYNAMIC=true",
                               "OMP_PROC_BIND=true OPENBLAS_NUM_THREADS=2"}) {
    CHECK(run_probe("inside-openmp", settings) == serial);
  }
}

TEST_CASE("tensors outlive main and their threads, and destructors can compile" * doctest::skip(!on_cpu())) {
  CHECK(run_probe("work-after-main", "WEFT_CACHE_DIR=off") == "8 true true; 131072 true true; ");
}

TEST_CASE("products work even after the BLAS has been finalised" * doctest::skip(!plain_cpu)) {
  CHECK(run_probe("multiply-after-finalisers", "WEFT_CACHE_DIR=off") == "true in 8 calls, true");
}

TEST_CASE("a process ends cleanly while other threads compile and multiply" * doctest::skip(!plain_cpu)) {
  CHECK(run_probe("work-after-main", "PROBE_VARIANT=unjoined WEFT_CACHE_DIR=off") == "8 true true; 131072 true true; ");
}

}  // namespace
}  // namespace test
