// weft_direct [DEVICE]: times square f32 products beside direct calls of the library that weft itself uses.
#include <cblas.h>
#include <fmt/core.h>

#include <functional>
#include <thread>

#include "timing.hpp"

#ifdef WEFT_HAVE_CUDA
#include "direct_cuda.hpp"
#endif

namespace {

using namespace weft;
using Action = std::function<void()>;

/// `c = a b`, with everything that can be prepared already done.
Action direct_product(const Tensor& a, const Tensor& b, const Tensor& c) {
#ifdef WEFT_HAVE_CUDA
  if (a.device() != cpu()) return [product = std::make_shared<bench::LtProduct>(a, b, c)] { product->run(); };
#endif
  return [=, n = static_cast<int>(a.shape(0))] {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data<float>(), n, b.data<float>(), n, 0,
                c.data<float>(), n);
  };
}

/// The median microseconds of each. They take turns, with a pause in which the threads of the last one stop spinning.
std::vector<double> in_turns(const Device& device, int rounds, const std::vector<Action>& actions) {
  std::vector<std::vector<double>> samples(actions.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t each = 0; each < actions.size(); ++each) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      samples[each].push_back(bench::microseconds_per_call(device, 1, [&](std::int64_t calls) {
        while (calls-- > 0) actions[each]();
      }));
    }
  }
  std::vector<double> medians(actions.size());
  std::ranges::transform(samples, medians.begin(), bench::median);
  return medians;
}

void compare(const Device& device) {
  const auto product = jit([](const Expr& a, const Expr& b) { return matmul(a, b); });
  fmt::print("| Side | Direct, µs | Direct / jit | Direct / plain |\n|--:|--:|--:|--:|\n");
  for (const std::int64_t side : {256, 333, 512, 777, 1024, 2048, 3001, 4096}) {
    const Tensor a = random_normal({side, side}, 1, f32, device);
    const Tensor b = random_normal({side, side}, 2, f32, device);
    const Tensor c = empty_like(a);
    const std::vector<double> times = in_turns(
        device, side > 2048 ? 5 : 15, {direct_product(a, b, c), [&] { product(a, b); }, [&] { eval(matmul(a, b)); }});
    if (!(max(abs(c - product(a, b))).item<double>() < 1e-2)) throw std::runtime_error("the products differ");
    fmt::print("| {} | {:.0f} | {:.2f} | {:.2f} |\n", side, times[0], times[0] / times[1], times[0] / times[2]);
  }

  const Tensor x = random_normal({256, 256}, 3, f32, device);
  const std::vector<double> times =
      in_turns(device, 15,
               {[&] { eval(matmul(x, x)); }, [&] { eval(tanh(x)); }, [&] { eval(tanh(eval(matmul(x, x)))); },
                [&] { eval(tanh(matmul(x, x))); }});
  const double apart = times[0] + times[1];
  fmt::print("\nA product of 256² and then tanh, over the two timed apart: {:.2f} as two formulas, {:.2f} as one.\n",
             times[2] / apart, times[3] / apart);
}

}  // namespace

int main(int argc, char** argv) try {
  compare(parse_device(argc > 1 ? argv[1] : "cpu"));
} catch (const std::exception& error) {
  fmt::print(stderr, "weft_direct: {}\n", error.what());
  return 1;
}
