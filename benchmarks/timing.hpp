// Wall-clock timing for the benchmarks.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <vector>

#include <weft/weft.hpp>

namespace bench {

/// How long `action` takes, with all the work that it queues on `device`.
double seconds(const weft::Device& device, const auto& action) {
  weft::synchronize(device);
  const auto start = std::chrono::steady_clock::now();
  action();
  weft::synchronize(device);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

/// The median time of a warm call, over `rounds` batches of 10 ms or more. `repeat(n)` makes n calls.
double microseconds_per_call(const weft::Device& device, int rounds, const auto& repeat) {
  std::int64_t calls = 1;
  const auto batch = [&] { return seconds(device, [&] { repeat(calls); }); };
  batch();
  while (batch() < 0.01) calls *= 2;
  std::vector<double> samples(rounds);
  std::ranges::generate(samples, batch);
  return median(samples) / static_cast<double>(calls) * 1e6;
}

}  // namespace bench
