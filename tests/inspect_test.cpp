// explain, source and timeit, and what weft says of the system and its cache.
#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

#include "support.hpp"

namespace test {
namespace {

using namespace weft;
using doctest::Contains;

doctest::String text(const std::string& given) { return given.c_str(); }

TEST_CASE("explain counts kernels and bytes, and names what is fused") {
  const Tensor x = empty({4000, 500}, f32, device());
  const Tensor w = empty({500}, f32, device());
  const std::string plan = explain(sum(exp(x) * w, 1) * 0.5);
  CHECK(plan.starts_with(on_cpu() ? "1 kernel on the CPU: 8.02 MB moved, no temporaries\n"
                                  : "1 kernel on the GPU: 8.02"));
  CHECK(text(plan) == Contains("reads 8 MB of f32(4000, 500), f32(500,); writes 16 kB\n"));
  CHECK(text(plan) == Contains("exp, multiply x 2, sum\n"));
  CHECK(text(plan) == Contains("for i1 < 500"));
}

TEST_CASE("explain counts each element once, and only those that are read") {
  const Tensor x = empty({1000}, f64, device());
  const Expr e = x;
  CHECK(text(explain(e(slice(1, none)) - e(slice(none, -1)))) == Contains("reads 8 kB"));
  CHECK(text(explain(e(slice(0, 100)) + 1)) == Contains("reads 800 B"));
  CHECK(text(explain(broadcast_to(x, {50, 1000}) + 1)) == Contains("reads 8 kB of f64(50, 1000); writes 400 kB"));
  CHECK(text(explain(arange(0, 10, 1, i32, device()))) == Contains("reads nothing; writes 40 B"));
}

TEST_CASE("explain follows a temporary from its cut to its reader") {
  const Tensor x = empty({500, 500}, f32, device());
  const doctest::String plan = text(explain(matmul(exp(x), x.T())));
  CHECK(plan == Contains("1 kernel and 1 library call"));
  CHECK(plan == Contains("5 MB moved, 1 MB of temporaries"));
  CHECK(plan == Contains("exp f32(500, 500), stored because a library call needs it in memory"));
  CHECK(plan == Contains("reads 2 MB of f32(500, 500), step 1; writes 1 MB"));
}

TEST_CASE("several formulas, and jit functions, are explained as they would run") {
  const Tensor x = noise(f32, {40, 30});
  const auto extremes = jit([](const Expr& a, int axis) { return std::tuple(min(a, axis), max(a, axis)); });
  const Stats cost = cost_of([&] {
    CHECK(extremes.explain(x, 1) == explain({min(x, 1), max(x, 1)}));
    CHECK(extremes.source(Language::ir, x, 0) == source({min(x, 0), max(x, 0)}, Language::ir));
  });
  CHECK(cost.compiled + cost.launches == 0);
  CHECK(extremes.explain(x, 1).starts_with("1 kernel on"));
  CHECK(text(explain({x + 1, x.astype(c64) * 2})) == Contains("result 1, imaginary part"));
}

TEST_CASE("source gives every language, wherever the tensors are") {
  const Expr formula = sqrt(noise(f32, {1000}));
  CHECK(source(formula, parse_language("ir")).starts_with("kernel"));
  CHECK(text(source(formula, parse_language("llvm"))) == Contains("@llvm.sqrt"));
  CHECK(text(source(formula, parse_language("asm"))) == Contains("sqrtps"));
  CHECK(text(source(formula, parse_language("cuda"))) == Contains("__global__"));
  CHECK(source(formula) == source(formula, on_cpu() ? Language::llvm : Language::cuda));
  CHECK(ERROR_OF(parse_language("ptx")) == "source: the target \"ptx\" is not ir, llvm, asm, cuda or native");

  const Tensor x = empty({500, 500}, f32, device());
  const std::string steps = source(matmul(exp(x), x), Language::cuda);
  CHECK(steps.starts_with("// 1. kernel\n"));
  CHECK(text(steps) == Contains("\n// 2. library call: matmul"));
}

TEST_CASE("timeit gives the median of warm calls") {
  int calls = 0;
  const auto nap = [&](int milliseconds) {
    std::this_thread::sleep_for(std::chrono::milliseconds(++calls <= 2 ? 20 * milliseconds : milliseconds));
  };
  const double seconds = timeit(nap, 5);
  CHECK(seconds >= 0.005);
  CHECK(seconds < 0.1);

  const Tensor x = noise(f32, {8});
  CHECK(COST_OF(timeit([](const Tensor& a) { return a + 1; }, x)).launches > 3);
}

TEST_CASE("clearing the cache removes only weft's own entries") {
  namespace fs = std::filesystem;
  const TemporaryFolder folder;
  run_probe("two-kernels", "WEFT_CACHE_DIR='" + folder.path() + "'");
  const std::string entry = folder.path() + '/' + std::string(32, 'a') + ".kernel";
  const std::vector<std::string> foreign{folder.path() + "/notes.txt", folder.path() + "/my.kernel", entry + ".bak",
                                         entry + ".backup"};
  for (const std::string& name : foreign) std::ofstream(name) << "mine";
  fs::create_directory(entry);
  std::ofstream(entry + ".ab12cd") << "never finished";

  const std::string previous = cache_dir();
  set_cache_dir(folder.path());
  const CacheUsage before = cache_usage();
  CHECK(before.kernels == 2);
  CHECK(clear_cache().bytes == before.bytes);
  CHECK(cache_usage().bytes == 0);
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == std::ssize(foreign) + 1);
  set_cache_dir(folder.path() + "/missing");
  CHECK(clear_cache().kernels == 0);
  set_cache_dir(foreign[0]);
  CHECK(ERROR_OF(cache_usage()).ends_with("notes.txt: Not a directory"));
  set_cache_dir(previous);
}

TEST_CASE("the system's description has each GPU, or why there are none") {
  const SystemInfo info = system_info();
  CHECK(std::ssize(info.gpus) == cuda_device_count());
  CHECK(info.why_no_gpus.empty() != info.gpus.empty());
  if (!on_cpu()) CHECK(text(info.gpus[0]) == Contains(", sm_"));
}

}  // namespace
}  // namespace test
