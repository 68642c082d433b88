// Scenarios that need a process of their own. Usage: weft_probe SCENARIO DEVICE
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string_view>
#include <vector>

#include "hosts/scenarios.hpp"

namespace {

using namespace weft;

/// Two kernels, whose results differ so that running one in place of the other shows.
void two_kernels(const Device& device) {
  const Tensor x = asarray({1.0F, 2.0F, 3.0F}, device);
  const auto total = sum(x * 2).item<float>();
  const auto largest = max(x + 2).item<float>();
  fmt::print("{} and {}, compiled {}, loaded {}", total, largest, stats().compiled, stats().disk_hits);
}

long peak_mebibytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024;
}

void nearest_centroid() {
  const auto nearest = jit([](const Expr& x, const Expr& c) { return argmin(sum(square(x(all, newaxis) - c), 2), 1); });
  const Tensor points = ones({32'768, 16}, f32);
  const Tensor centroids = ones({1024, 16}, f32);
  nearest.prepare(points, centroids);
  const long before = peak_mebibytes();
  nearest(points, centroids);
  fmt::print("{}", peak_mebibytes() - before);
}

void fork_after_parallel_work() {
  set_threads(2);
  const auto works = [] {
    const Tensor x = ones({600, 600});
    return sum(matmul(x, x + 1)).item<double>() == 2.0 * 600 * 600 * 600;
  };
  const bool parent_works = works();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // turns a hang into a failure
    _exit(works() && min(arange(1, 1'000'000)).item<int>() == 1 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  fmt::print("the child {}", parent_works && status == 0 ? "finished" : "failed");
}

/// One for each character of the variant.
void run_kernels() {
  std::string loaded;
  for (const char name : hosts::variant()) {
    const Stats before = stats();
    if (!hosts::distinct_kernel_works(name)) throw Error("a result is wrong");
    if ((stats() - before).disk_hits != 0) loaded += name;
  }
  fmt::print("loaded {}, {} on disk", loaded, cache_usage().kernels);
}

void print_cache_status() {
  const auto [mode, reason] = cache_status();
  fmt::print("{}: {}", std::array{"on", "read-only", "off"}[static_cast<std::size_t>(mode)], reason);
}

/// What a test's variant asks of the process itself.
void restrict_process() {
  constexpr uid_t nobody = 65534;
  if (hosts::variant() == "unprivileged" && geteuid() == 0 && (setgid(nobody) != 0 || setuid(nobody) != 0)) abort();
  if (const rlimit small{100, 100}; hosts::variant() == "small-files") setrlimit(RLIMIT_FSIZE, &small);
}

void print_settings() {
  fmt::print("{} threads, {}, {}", threads(), isa() == Isa::sse2 ? "sse2" : "not sse2", cache_dir());
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string_view> arguments(argv, argv + argc);
  const std::string_view scenario = arguments.at(1);
  restrict_process();
  if (scenario == "two-kernels") two_kernels(parse_device(arguments.at(2)));
  if (scenario == "nearest-centroid-mebibytes") nearest_centroid();
  if (scenario == "fork") fork_after_parallel_work();
  if (scenario == "fork-storm") hosts::fork_storm();
  if (scenario == "stalled-compilation") hosts::stalled_compilation();
  if (scenario == "inside-openmp") hosts::inside_openmp();
  if (scenario == "work-after-main") hosts::work_after_main();
  if (scenario == "multiply-after-finalisers") hosts::multiply_after_finalisers();
  if (scenario == "hostile-floats") hosts::hostile_floats();
  if (scenario == "out-of-memory") hosts::out_of_memory();
  if (scenario == "kernels") run_kernels();
  if (scenario == "cache-status") print_cache_status();
  if (scenario == "limits-after-setters") {
    set_cache_limit(1);
    set_kernel_limit(2);
    set_pool_limit(3);
  }
  if (scenario.starts_with("limits")) fmt::print("{} {} {}", cache_limit(), kernel_limit(), pool_limit());
  if (scenario == "settings-after-setters") {
    set_threads(5);
    set_isa(Isa::native);
    set_cache_dir("off");
  }
  if (scenario.starts_with("settings")) print_settings();
} catch (const weft::Error& error) {
  fmt::print("{}", error.what());
}
