// Parses the command line of kmeans.
#include "kmeans_options.hpp"

#include <fmt/core.h>
#include <getopt.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <string_view>

namespace {

constexpr std::string_view usage = R"(usage: kmeans [OPTION...] [FILE]
Clusters the rows of a CSV file: by default, 1,797 handwritten digits. The last column is a label, such as the digit.
It takes no part in clustering, and is only used to measure purity.

  --clusters K     how many clusters to find (10)
  --device DEVICE  cpu (the default), cuda or cuda:N
  --iterations N   stop a run after this many, if not converged by then (300)
  --no-labels      the file has no label column
  --seed N         for the choice of the first centroids (0)
  --starts N       run this many times, and keep the lowest inertia (10)
)";

[[noreturn]] void refuse(std::string_view cause = "") {
  if (!cause.empty()) fmt::print(stderr, "kmeans: {}\n", cause);
  fmt::print(stderr, "Try 'kmeans --help'.\n");
  std::exit(2);
}

int parse_integer(std::string_view name, std::string_view text, int least) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < least) {
    refuse(fmt::format("{} takes a whole number from {} to 2147483647, not '{}'", name, least, text));
  }
  return number;
}

/// Only the spelling is checked here: a GPU that is missing is no fault of the command line.
std::string parse_device_name(std::string_view text) {
  const bool numbered = text.starts_with("cuda:");
  if (numbered) parse_integer("--device cuda:N", text.substr(5), 0);
  if (!numbered && text != "cpu" && text != "cuda") {
    refuse(fmt::format("--device takes cpu, cuda or cuda:N, not '{}'", text));
  }
  return std::string(text);
}

}  // namespace

Options parse_options(int argc, char** argv) {
  static constexpr std::array<option, 8> known{{{"clusters", required_argument, nullptr, 'k'},
                                                {"device", required_argument, nullptr, 'd'},
                                                {"iterations", required_argument, nullptr, 'i'},
                                                {"no-labels", no_argument, nullptr, 'n'},
                                                {"seed", required_argument, nullptr, 's'},
                                                {"starts", required_argument, nullptr, 'r'},
                                                {"help", no_argument, nullptr, 'h'}}};
  Options options;
  for (int key = 0; (key = getopt_long(argc, argv, "hk:", known.data(), nullptr)) != -1;) {
    switch (key) {
      case 'k': options.clusters = parse_integer("--clusters", optarg, 1); break;
      case 'd': options.device = parse_device_name(optarg); break;
      case 'i': options.iterations = parse_integer("--iterations", optarg, 1); break;
      case 'n': options.labelled = false; break;
      case 's': options.seed = parse_integer("--seed", optarg, 0); break;
      case 'r': options.starts = parse_integer("--starts", optarg, 1); break;
      case 'h': fmt::print("{}", usage); std::exit(0);
      default: refuse();  // getopt has said why
    }
  }
  if (argc - optind > 1) refuse(fmt::format("expected one file, but got {}", argc - optind));
  options.path = optind < argc ? argv[optind] : WEFT_DIGITS_CSV;
  return options;
}
