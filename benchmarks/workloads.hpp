// The sets of workloads, at each size.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "workload.hpp"

namespace bench {

/// `set` is `fused`, `half`, `functions`, `products` or `training`, and `size` is `tiny`, `cache` or `large`.
std::vector<Workload> workloads(std::string_view set, std::string_view size, const weft::Device& device);
Workload find_workload(std::string_view name, const std::vector<Workload>& among);

/// The set `functions`, on about `n` elements.
std::vector<Workload> single_functions(std::int64_t n, Draw draw);
/// The set `products`, with `count` small matrices, or as many rows in a sparse one.
std::vector<Workload> products(std::int64_t count, Draw draw, const weft::Device& device);
/// The set `training`, on `batch` rows with `hidden` units.
std::vector<Workload> training(std::int64_t batch, std::int64_t hidden, Draw draw);

}  // namespace bench
