// The caps on memory, running out of it, and sizes that cannot be held. tools/soak.cpp checks that it stays flat.
#include <unistd.h>

#include <fstream>
#include <thread>

#include "files.hpp"
#include "scripts.hpp"

namespace test {
namespace {

using namespace weft;

// A sanitizer holds on to freed memory, and cannot run in a small address space.
const bool measurable = on_cpu() && !sanitized;

constexpr std::int64_t mebibyte = 1 << 20;

std::int64_t resident_mebibytes() {
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE) / mebibyte;
}

/// The executable mappings that no file is behind.
int kernels_loaded() {
  std::ifstream maps("/proc/self/maps");
  int count = 0;
  for (std::string line; std::getline(maps, line);) count += line.find(" r-xp ") != line.npos && line.ends_with(" 0 ");
  return count;
}

TEST_CASE("evicted kernels are unloaded" * doctest::skip(!on_cpu())) {
  // On a thread of its own, since a thread keeps its latest plans until it ends.
  const auto compile = [](int first, int last) {
    std::jthread([=] {
      Expr formula = iota(u16, {3});
      for (int length = 0; length < last; ++length) {
        formula = ~formula * formula;
        if (length >= first) jit([](const Expr& x) { return -x; })(eval(formula));
      }
    });
  };
  const std::int64_t limit = kernel_limit();
  set_kernel_limit(2);
  compile(0, 3);
  const int before = kernels_loaded();
  compile(3, 23);
  CHECK(kernels_loaded() <= before + 2);
  set_kernel_limit(limit);
  compile(23, 43);
  CHECK(kernels_loaded() >= before + 10);
}

TEST_CASE("freed memory is kept only up to the pool's limit" * doctest::skip(!measurable)) {
  const auto fill_and_free = [] {
    std::vector<Tensor> held(12);
    for (Tensor& each : held) each = ones({8 * mebibyte}, u8);
  };
  const std::int64_t limit = pool_limit();
  fill_and_free();
  release_memory();
  const std::int64_t before = resident_mebibytes();
  const auto holds_about = [&](std::int64_t wanted) { return std::abs(resident_mebibytes() - before - wanted) < 6; };

  set_pool_limit(64 * mebibyte);
  fill_and_free();
  CHECK(holds_about(64));
  set_pool_limit(20 * mebibyte);
  CHECK(holds_about(16));
  release_memory();
  CHECK(holds_about(0));
  set_pool_limit(limit);
}

TEST_CASE("when memory runs out weft empties its pools, then throws, and stays usable" * doctest::skip(!measurable)) {
  CHECK(run_probe("out-of-memory", "WEFT_CACHE_DIR=off") ==
        "64 MiB: works\n"
        "80 MiB, while the pool holds 64: works\n"
        "a compilation, while it holds 80: works\n"
        "200 MiB: allocate: the host has no memory\n"
        "the first product: matmul: the host has no memory\n"
        "small blocks without end: allocate: the host has no memory left\n"
        "a formula without end: allocate: the host has no memory left\n"
        "a long text, while the pool holds the rest: works\n"
        "a compilation without room: compile: the host has no memory\n"
        "a warm call without room: works\n"
        "a product with room for one caller: works\n"
        "everything, with room again: works\n");
}

TEST_CASE("sizes that overflow are refused") {
  constexpr std::int64_t huge = std::int64_t{1} << 58;
  constexpr std::int64_t half = std::int64_t{1} << 32;
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  const Tensor one = tensor(f64, {1});
  const Tensor all_there_is = broadcast_to(one, {huge});
  const Tensor row = broadcast_to(one, {1, half});
  const Tensor four = tensor(f64, {1, 2, 3, 4});

  CHECK_REFUSED(empty, {half, half});
  CHECK_REFUSED(empty, {half, 0, half});
  CHECK_REFUSED(zeros, {std::size_t{1} << 63});
  CHECK_REFUSED(full, {most, most}, 1);
  CHECK_REFUSED(eye, half);
  CHECK_REFUSED(arange, -most, most);
  CHECK_REFUSED(linspace, 0, 1, most);
  CHECK_REFUSED(random_uniform, {half, half}, 0);
  CHECK_REFUSED(borrow, one.data<double>(), {3}, {most});
  CHECK_REFUSED(broadcast_to, one, {half, half});
  CHECK_REFUSED(concat, std::vector<Expr>(64, all_there_is));
  CHECK_ERROR_HAS("2^58", stack(std::vector<Expr>(64, all_there_is)));
  CHECK_REFUSED(tile, four, {std::int64_t{1} << 62});
  CHECK_REFUSED(repeat, four, std::int64_t{1} << 62);
  CHECK_REFUSED(repeat, four, tensor(i64, {most, most, 2, 1}));
  CHECK_REFUSED(pad, four, {{most, most}});
  CHECK_REFUSED(diag, four, most);
  CHECK_REFUSED(diag, row(0));
  CHECK_REFUSED(sliding_window_view, all_there_is, {half});
  CHECK_REFUSED(matmul, row.T(), row);
  CHECK_ERROR_HAS("2^58", take(row.T(), full({half}, 0), 1));
  CHECK_ERROR_HAS("2^58", row + row.T());
  CHECK_ERROR_HAS("2^58", outer(row, row));
  CHECK_ERROR_HAS("2^58", einsum("i,j", {row(0), row(0)}));
  CHECK_ERROR_HAS("2^58", meshgrid({row(0), row(0)}));
  CHECK_ERROR_HAS("reshape", four.reshape({4, half + 1, half - 1, half + 1, half - 1}));
  CHECK_ERROR_HAS("reshape", four.reshape({half, half, -1}));
}

TEST_CASE("a size that fits in 64 bits but in no machine is refused" * doctest::skip(!measurable)) {
  const Tensor vast = broadcast_to(tensor(f64, {1}), {std::int64_t{1} << 58});
  CHECK_ERROR_HAS("no memory", empty(vast.shape(), c128));
  CHECK_ERROR_HAS("no memory", eval(vast + 1));
  CHECK_ERROR_HAS("no memory", eval(argsort(vast)(0)));
}

TEST_CASE("a script's values that hold one another are freed" * doctest::skip(!on_cpu())) {
  const auto memory = std::make_shared<double>();
  const auto lend = [&](Session& session) {
    session.interpreter.set("x", borrow(memory.get(), {1}, row_major, cpu(), memory));
  };
  for (const std::string cycle : {"a = [x]; a.append(a)", "a = {'x': x}; a['a'] = (a, 1)", "a = [x]; a.append(a.pop)",
                                  "a = [x]; a.append(grad(lambda y, z=a: y))", "a = lambda n: a(n - 1) if n else x"}) {
    CAPTURE(cycle);
    Session session;
    lend(session);
    REQUIRE(session.run("def make(x):\n  " + cycle + "\n  return a\ndef churn():\n  for i in range(200): make(0)") ==
            "");
    CHECK(session.run("kept = make(x); del x; churn()") == "");
    CHECK(memory.use_count() == 2);
    CHECK(session.run("del kept; churn()") == "");
    CHECK(memory.use_count() == 1);
  }
  {
    Session session;
    lend(session);
    CHECK(session.run("a = [x]; a.append(zip(a, a))") == "");
  }
  CHECK(memory.use_count() == 1);
}

TEST_CASE("limits come from setters, else from the environment") {
  const std::string environment = "WEFT_CACHE_LIMIT=2G WEFT_KERNEL_LIMIT=100 WEFT_POOL_LIMIT=64K";
  CHECK(run_probe("limits", environment) == "2147483648 100 65536");
  CHECK(run_probe("limits-after-setters", environment) == "1 2 3");
  CHECK(run_probe("limits", "WEFT_CACHE_LIMIT= WEFT_KERNEL_LIMIT=").starts_with("268435456 4096 "));
  for (const std::string bad : {"-1", "1.5G", "M", "1KB", "8388608T", "99999999999999999999"}) {
    CHECK(run_probe("limits", "WEFT_POOL_LIMIT=" + bad) ==
          "WEFT_POOL_LIMIT: \"" + bad + "\" is not a whole number below 2^63, such as 4096, 64K, 256M or 2G");
  }
  CHECK(ERROR_OF(set_cache_limit(-1)) == "set_cache_limit: -1 is negative");
}

}  // namespace
}  // namespace test
