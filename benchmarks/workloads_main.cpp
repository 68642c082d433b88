// weft_workloads: times weft alone, for tuning and profiling.
#include <fmt/core.h>
#include <getopt.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "timing.hpp"
#include "worker.hpp"
#include "workloads.hpp"

namespace {

constexpr std::string_view usage = R"(usage: weft_workloads [OPTION...] [WORKLOAD...]
Prints the median microseconds of a warm call, through jit and as a plain expression. By default, for every workload.

  --set SET        fused (the default), half for 16-bit reals, products, training, or functions for single operations
  --size SIZE      tiny, cache or large (the default)
  --device DEVICE  cpu (the default), cuda or cuda:N
  --rounds N       timed batches for each figure (7); raise it under a profiler
  --tune           first tune each kernel, into the cache folder, and print what that gains
  --explain        also print the kernels of a call
  --source         also print their LLVM IR or CUDA C
  --list           print each workload's name and its count of arithmetic, and stop
  --save-inputs    write one workload's inputs as input0.npy, input1.npy, ..., and stop
  --serve MODE     take requests from compare.py; MODE is jit, plain, script or formula
)";

struct Options {
  std::string_view set = "fused";
  std::string_view size = "large";
  weft::Device device;
  int rounds = 7;
  bool tune = false;
  bool explain = false;
  bool source = false;
  bool list = false;
  bool save_inputs = false;
  std::string_view serve;
  std::vector<std::string_view> names;
};

Options parse_options(int argc, char** argv) {
  static constexpr std::array<option, 12> known{{{"set", required_argument, nullptr, 't'},
                                                 {"size", required_argument, nullptr, 's'},
                                                 {"device", required_argument, nullptr, 'd'},
                                                 {"rounds", required_argument, nullptr, 'r'},
                                                 {"tune", no_argument, nullptr, 'u'},
                                                 {"explain", no_argument, nullptr, 'e'},
                                                 {"source", no_argument, nullptr, 'c'},
                                                 {"list", no_argument, nullptr, 'l'},
                                                 {"save-inputs", no_argument, nullptr, 'i'},
                                                 {"serve", required_argument, nullptr, 'w'},
                                                 {"help", no_argument, nullptr, 'h'}}};
  Options options;
  for (int key = 0; (key = getopt_long(argc, argv, "h", known.data(), nullptr)) != -1;) {
    switch (key) {
      case 't': options.set = optarg; break;
      case 's': options.size = optarg; break;
      case 'd': options.device = weft::parse_device(optarg); break;
      case 'r': options.rounds = std::atoi(optarg); break;
      case 'u': options.tune = true; break;
      case 'e': options.explain = true; break;
      case 'c': options.source = true; break;
      case 'l': options.list = true; break;
      case 'i': options.save_inputs = true; break;
      case 'w': options.serve = optarg; break;
      case 'h': fmt::print("{}", usage); std::exit(0);
      default: throw std::invalid_argument("see --help");
    }
  }
  if (options.rounds < 1) throw std::invalid_argument("--rounds takes a positive number");
  options.names.assign(argv + optind, argv + argc);
  if (options.save_inputs && options.names.size() != 1) throw std::invalid_argument("--save-inputs takes one workload");
  return options;
}

std::vector<bench::Workload> chosen_workloads(const Options& options) {
  std::vector<bench::Workload> all = bench::workloads(options.set, options.size, options.device);
  if (options.names.empty()) return all;
  std::vector<bench::Workload> chosen;
  chosen.reserve(options.names.size());
  for (const auto name : options.names) chosen.push_back(bench::find_workload(name, all));
  return chosen;
}

void tune(const bench::Workload& workload, const bench::Tensors& inputs) {
  const weft::TuningScope scope([&](const weft::TuningProgress& progress) {
    if (progress.tried == progress.candidates && progress.speedup > 1)
      fmt::print("{:22} {:.2f}x with {} in {}\n", workload.name, progress.speedup, to_string(progress.best),
                 progress.kernel);
  });
  workload.jit(inputs, 1);
}

void report(const bench::Workload& workload, const Options& options) {
  const bench::Tensors inputs = workload.make_inputs();
  if (options.tune) tune(workload, inputs);
  const auto time = [&](const bench::Workload::Repeat& repeat) {
    return bench::microseconds_per_call(options.device, options.rounds, [&](auto calls) { repeat(inputs, calls); });
  };
  const double jit = time(workload.jit);
  fmt::print("{:22} jit {:10.2f} us   plain {:10.2f} us\n", workload.name, jit, time(workload.plain));
  if (options.explain) fmt::print("{}\n", explain(workload.formulas(inputs)));
  if (options.source) fmt::print("{}\n", source(workload.formulas(inputs)));
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) try {
  const Options options = parse_options(argc, argv);
  if (!options.serve.empty()) {
    bench::serve(fmt::format("weft {}", weft::version()), options.device,
                 bench::loader_for(options.serve, options.set, options.device));
    return 0;
  }
  for (const bench::Workload& workload : chosen_workloads(options)) {
    if (options.list) {
      fmt::print("{} {}\n", workload.name, workload.operations);
    } else if (options.save_inputs) {
      bench::save_arrays("input", workload.make_inputs());
    } else {
      report(workload, options);
    }
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "weft_workloads: {}\n", error.what());
  return dynamic_cast<const std::invalid_argument*>(&error) ? 2 : 1;
}
