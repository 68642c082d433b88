// weft_latency: what weft costs apart from its kernels: compiling one, loading one from disk, and calling one.
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "formulas.hpp"
#include "timing.hpp"

namespace {

using weft::Device, weft::Expr, weft::Tensor;

constexpr int rounds = 9;

/// Milliseconds from a formula to a kernel that is ready to run: tracing, planning, and compiling or loading.
double prepare_ms(std::string_view kernel, const Device& device) {
  const Tensor x = weft::empty({1024, 1024}, weft::f32, device);
  const Tensor bias = weft::empty({1024}, weft::f32, device);
  return 1e3 * bench::seconds(device, [&] {
           if (kernel == "softmax") weft::jit(bench::formulas::softmax).prepare(x);
           if (kernel == "gelu") weft::jit(bench::formulas::bias_gelu).prepare(x, bias);
         });
}

/// What a child process does. The counters let the parent check that it timed what it meant to.
void print_preparations(const Device& device, std::string_view first, std::string_view later) {
  const double first_ms = prepare_ms(first, device);
  const double later_ms = prepare_ms(later, device);
  fmt::print("{} {} {} {}\n", first_ms, later_ms, weft::stats().compiled, weft::stats().disk_hits);
}

/// An empty kernel cache, which child processes use for as long as it exists.
class ScratchCache {
 public:
  ScratchCache() {
    if (!mkdtemp(path_.data())) throw std::system_error(errno, std::generic_category(), path_);
    setenv("WEFT_CACHE_DIR", path_.c_str(), 1);
  }
  ScratchCache(const ScratchCache&) = delete;
  ScratchCache& operator=(const ScratchCache&) = delete;
  ~ScratchCache() {
    unsetenv("WEFT_CACHE_DIR");
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "weft-latency-XXXXXX";
};

/// Milliseconds for one kernel, as the first in its process and as a later one.
struct Samples {
  std::vector<double> first, later;
};
using Table = std::map<std::string_view, Samples>;

enum class Cache : bool { cold, warm };

void sample_in_new_process(const Device& device, std::string_view first, std::string_view later, Cache cache,
                           Table& table) {
  const auto command = fmt::format("/proc/{}/exe --device {} --child {} {}", getpid(), to_string(device), first, later);
  std::FILE* child = popen(command.c_str(), "r");
  if (!child) throw std::system_error(errno, std::generic_category(), command);
  double first_ms = 0, later_ms = 0;
  int compiled = 0, disk_hits = 0;
  const int fields = std::fscanf(child, "%lf %lf %d %d", &first_ms, &later_ms, &compiled, &disk_hits);
  if (pclose(child) != 0 || fields != 4) throw std::runtime_error("a child process failed");
  if ((cache == Cache::cold ? disk_hits : compiled) != 0 || compiled + disk_hits < 2) {
    throw std::runtime_error(fmt::format("with a {} cache, {} kernels were compiled and {} loaded",
                                         cache == Cache::cold ? "cold" : "warm", compiled, disk_hits));
  }
  table[first].first.push_back(first_ms);
  table[later].later.push_back(later_ms);
}

void report_preparation(const Device& device) {
  setenv("CUDA_CACHE_DISABLE", "1", 1);  // NVIDIA keeps a cache too
  Table compiling, loading;
  for (int round = 0; round < rounds; ++round) {
    for (const auto& [first, later] : {std::pair("softmax", "gelu"), std::pair("gelu", "softmax")}) {
      const ScratchCache cache;
      sample_in_new_process(device, first, later, Cache::cold, compiling);
      sample_in_new_process(device, first, later, Cache::warm, loading);
    }
  }
  fmt::print("| Median, ms | First kernel in a process | A later kernel |\n|---|--:|--:|\n");
  for (const auto& [action, table] : {std::pair("Compile", &compiling), std::pair("Load from disk", &loading)}) {
    for (const auto& [kernel, samples] : *table) {
      fmt::print("| {}: {} | {:.2f} | {:.2f} |\n", action, kernel, bench::median(samples.first),
                 bench::median(samples.later));
    }
  }
}

Expr ten_operations(const Expr& x, const Expr& y) { return (1.5 * x + 0.5 * y) * (x - y) / (abs(x * y) + 1) - x; }

void report_calls(const Device& device) {
  const Tensor x = weft::arange(16, weft::f32, device);
  const Tensor y = 0.25 * x;
  const Tensor out = weft::empty({16}, weft::f32, device);
  const auto function = weft::jit(ten_operations);
  const auto report = [&](std::string_view what, const auto& call) {
    fmt::print("| {} | {:.3f} |\n", what, bench::microseconds_per_call(device, rounds, [&](std::int64_t calls) {
                 while (calls-- > 0) call();
               }));
  };
  fmt::print("| A warm call: 10 operations on 16 elements | Median, µs |\n|---|--:|\n");
  report("`jit`", [&] { function(x, y); });
  report("`jit`, into an existing tensor", [&] { function.into(out, x, y); });
  report("Plain expression", [&] { weft::eval(ten_operations(x, y)); });
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string_view> words(argv + 1, argv + argc);
  Device device;
  if (words.size() >= 2 && words[0] == "--device") {
    device = weft::parse_device(words[1]);
    words.erase(words.begin(), words.begin() + 2);
  }
  if (words.size() == 3 && words[0] == "--child") {
    print_preparations(device, words[1], words[2]);
  } else if (words.empty()) {
    report_preparation(device);
    fmt::print("\n");
    report_calls(device);
  } else {
    fmt::print(stderr, "usage: weft_latency [--device cpu|cuda]\n");
    return 2;
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "weft_latency: {}\n", error.what());
  return 1;
}
