// Kernels are kept between runs. Run this twice: the second time it compiles nothing, even at another size.
//   warm_start [--device DEVICE] [CACHE_FOLDER [ROWS]]
#include <chrono>
#include <iostream>
#include <string>

#include <weft/weft.hpp>

#include "device_option.hpp"

using weft::Expr, weft::Tensor;

const auto entropy = weft::jit([](const Expr& scores) { return -sum(softmax(scores) * log_softmax(scores), 1); });

int main(int argc, char** argv) try {
  const weft::Device device = take_device_option(argc, argv);
  // An application may keep a folder of its own. By default it shares the user's.
  if (argc > 1) weft::set_cache_dir(argv[1]);
  const int rows = argc > 2 ? std::stoi(argv[2]) : 200;

  const auto start = std::chrono::steady_clock::now();
  const Tensor scores = weft::zeros({rows, 1000}, weft::f32, device);
  const auto first = entropy(scores)(0).item<float>();
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;

  const weft::Stats stats = weft::stats();
  std::cout << "entropy of 1000 equal scores: " << first << ", after " << elapsed.count() << " ms\n"
            << stats.compiled << " kernels compiled, and " << stats.disk_hits << " loaded from " << weft::cache_dir()
            << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
