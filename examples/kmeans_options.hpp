// The command line of kmeans.
#pragma once

#include <cstdint>
#include <string>

struct Options {
  std::string path;
  std::string device = "cpu";
  int clusters = 10;
  int starts = 10;
  int iterations = 300;
  std::uint64_t seed = 0;
  bool labelled = true;
};

/// Exits with 0 after `--help`, and with 2 after saying what is wrong with the command line.
Options parse_options(int argc, char** argv);
