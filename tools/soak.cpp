// Checks that memory stays flat. Usage: weft_soak shapes|formulas|calls [COUNT [DEVICE]]
//
// The first half of the run fills the caches. It fails if the second half adds more than a mebibyte.
#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <string>

#include <weft/weft.hpp>

namespace {

using namespace weft;

constexpr double most_growth_mebibytes = 1;
constexpr int reports = 10;

void expect(bool is_right) {
  if (!is_right) throw Error("a result is wrong");
}

constexpr int scrambled_bits = 20;

/// Differs for each of the first million steps, and has no trend, so that the later work is no larger.
std::int64_t scrambled(std::int64_t step) { return step * 648'055 % (1 << scrambled_bits); }

void new_shape(std::int64_t step, const Device& device) {
  static const auto doubled = jit([](const Expr& x) { return x + x; });
  static const Tensor one = ones({}, u8, device);
  Shape shape;
  for (int bit = 0; bit < scrambled_bits; bit += 4) shape.push_back(1 + (scrambled(step) >> bit) % 16);
  const Tensor x = broadcast_to(one, shape);
  const Tensor y = step % 2 == 0 ? doubled(x) : eval(x + x);
  expect(y.reshape({-1})(-1).item<std::uint8_t>() == 2);
}

void new_formula(std::int64_t step, const Device& device) {
  Expr formula = asarray({7U, 8U}, device);
  std::uint32_t expected = 8;
  for (int bit = 0; bit < scrambled_bits; ++bit) {
    const bool is_set = (scrambled(step) >> bit) % 2 != 0;
    formula = is_set ? formula * 3 : formula + 5;
    expected = is_set ? expected * 3 : expected + 5;
  }
  expect(eval(formula)(1).item<std::uint32_t>() == expected);
}

void warm_call(std::int64_t step, const Device& device) {
  static const auto shifted = jit([](const Expr& x, const Expr& by) { return x + by; });
  static const Tensor x = ones({16}, i64, device);
  const Tensor y = shifted(x, step);
  y += x;
  expect(sum(y).item<std::int64_t>() == 16 * (step + 2));
}

struct Workload {
  std::string_view name;
  std::int64_t count;
  void (*run)(std::int64_t step, const Device& device);
};

constexpr std::array workloads{Workload{"shapes", 100'000, new_shape}, Workload{"formulas", 20'000, new_formula},
                               Workload{"calls", 1'000'000, warm_call}};

/// Less the free memory in the pools, which have caps of their own, and in the heap, which comes and goes.
double resident_mebibytes() {
  release_memory();
  malloc_trim(0);
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

bool stays_flat(const Workload& workload, std::int64_t count, const Device& device) {
  std::array<double, reports> resident{};
  std::int64_t step = 0;
  for (int report = 0; report < reports; ++report) {
    for (; step < count * (report + 1) / reports; ++step) workload.run(step, device);
    resident[report] = resident_mebibytes();
    fmt::print("{:>9} {}: {:.1f} MiB resident, {} kernels compiled, {} on disk\n", step, workload.name,
               resident[report], stats().compiled, cache_usage().kernels);
    std::fflush(stdout);
  }
  const double growth = resident.back() - resident[reports / 2 - 1];
  fmt::print("The second half added {:.2f} MiB.\n", growth);
  return growth <= most_growth_mebibytes;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto* workload = std::ranges::find(workloads, argc > 1 ? argv[1] : "", &Workload::name);
  if (workload == workloads.end() || argc > 4) throw Error("usage: weft_soak shapes|formulas|calls [COUNT [DEVICE]]");
  const std::int64_t count = argc > 2 ? std::stoll(argv[2]) : workload->count;
  return stays_flat(*workload, count, argc > 3 ? parse_device(argv[3]) : cpu()) ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
