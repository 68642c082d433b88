// k-means clustering of a CSV file, on the CPU or a GPU. Run it twice: the second time, it compiles nothing.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <stdexcept>
#include <tuple>
#include <vector>

#include <weft/weft.hpp>

#include "csv.hpp"
#include "kmeans_options.hpp"

namespace {

using weft::Expr, weft::Tensor, weft::all, weft::keepdims, weft::newaxis;

/// (n, k), from (n, d) and (k, d). This is only a formula: neither it nor the (n, k, d) differences are ever stored.
Expr squared_distances(const Expr& points, const Expr& centroids) {
  return sum(square(points(all, newaxis) - centroids), 2);
}

/// (k, n): whether each point is in each group.
Expr membership(const Expr& group_of_point, std::int64_t groups) {
  return weft::arange(groups)(all, newaxis) == group_of_point;
}

/// One kernel: each point's cluster, and its squared distance from that centroid.
const auto nearest_centroid = weft::jit([](const Expr& points, const Expr& centroids) {
  const Expr distances = squared_distances(points, centroids);
  return std::tuple(argmin(distances, 1), min(distances, 1));
});

/// The mean of each cluster. One that has lost all its points keeps its centroid, and may win some back.
const auto move_centroids = weft::jit([](const Expr& points, const Expr& clusters, const Expr& centroids) {
  const Expr members = membership(clusters, centroids.shape(0)).astype(points.dtype());
  const Expr sizes = sum(members, 1, keepdims);
  return where(sizes > 0, matmul(members, points) / sizes, centroids);
});

/// k-means++: each centroid is a point, drawn with a chance in proportion to its squared distance from those before.
Tensor first_centroids(const Tensor& points, int count, std::mt19937_64& engine) {
  const Tensor centroids = weft::empty({count, points.shape(1)}, points.dtype(), points.device());
  Tensor weights = weft::ones({points.shape(0)}, points.dtype(), points.device());
  for (int i = 0; i < count; ++i) {
    // Drawn by hand, because the standard's distributions differ between libraries.
    std::vector<double> totals = weights.to_vector<double>();
    std::partial_sum(totals.begin(), totals.end(), totals.begin());
    if (totals.back() == 0) throw std::runtime_error(fmt::format("only {} of the points differ: lower --clusters", i));
    if (std::isinf(totals.back())) throw std::runtime_error("squared distances overflow f32: scale the data down");
    const double draw = totals.back() * std::ldexp(engine() >> 11, -53);
    centroids(i).assign(points(std::ranges::upper_bound(totals, draw) - totals.begin()));

    const Expr distances = sum(square(points - centroids(i)), 1);
    weights = i == 0 ? distances : minimum(weights, distances);
  }
  return centroids;
}

struct Clustering {
  Tensor clusters;
  double inertia = 0;
  int iterations = 0;
  bool converged = false;
};

/// Lloyd's algorithm, until no point changes cluster.
Clustering refine(const Tensor& points, Tensor centroids, int most_iterations) {
  auto [clusters, distances] = nearest_centroid(points, centroids);
  int iterations = 0;
  bool converged = false;
  for (; !converged && iterations < most_iterations; ++iterations) {
    const Tensor previous = clusters;
    centroids = move_centroids(points, clusters, centroids);
    std::tie(clusters, distances) = nearest_centroid(points, centroids);
    converged = !max(clusters != previous).item<bool>();
  }
  return {clusters, sum(distances.astype(weft::f64)).item<double>(), iterations, converged};
}

/// Each start finds only a local minimum, so this keeps the best of several.
Clustering kmeans(const Tensor& points, const Options& options) {
  std::mt19937_64 engine(options.seed);
  Clustering best;
  for (int start = 0; start < options.starts; ++start) {
    const Clustering found = refine(points, first_centroids(points, options.clusters, engine), options.iterations);
    if (start == 0 || found.inertia < best.inertia) best = found;
  }
  return best;
}

/// The share of points that have the commonest label of their cluster.
double purity(const Tensor& clusters, int cluster_count, const Table& table) {
  const Tensor labels = weft::asarray(table.labels, clusters.device());
  const Expr both = membership(clusters, cluster_count)(all, newaxis) & membership(labels, table.distinct_labels);
  return sum(max(sum(both, 2), 1)).item<double>() / static_cast<double>(table.rows);
}

double milliseconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) try {
  const Options options = parse_options(argc, argv);
  const weft::Device device = weft::parse_device(options.device);

  auto start = std::chrono::steady_clock::now();
  const Table table = read_csv(options.path, options.labelled);
  const double reading_ms = milliseconds_since(start);
  if (table.rows < static_cast<std::size_t>(options.clusters)) {
    throw std::runtime_error(fmt::format("{} has only {} rows: lower --clusters", options.path, table.rows));
  }

  start = std::chrono::steady_clock::now();
  const Tensor points = weft::borrow(table.values.data(), {table.rows, table.columns}).to(device);
  const Clustering result = kmeans(points, options);
  const double score = options.labelled ? purity(result.clusters, options.clusters, table) : 0;
  const double clustering_ms = milliseconds_since(start);

  const weft::Stats stats = weft::stats();
  fmt::print("data      {} points, {} features, on {}\n", table.rows, table.columns, to_string(device));
  fmt::print("clusters  {}, best of {} starts: {} after {} iterations\n", options.clusters, options.starts,
             result.converged ? "converged" : "not converged", result.iterations);
  fmt::print("inertia   {:.7g}\n", result.inertia);
  if (options.labelled) fmt::print("purity    {:.1f}% ({} labels)\n", 100 * score, table.distinct_labels);
  fmt::print("kernels   {} compiled, {} loaded from disk, {} launches\n", stats.compiled, stats.disk_hits,
             stats.launches);
  fmt::print("time      {:.1f} ms reading, {:.1f} ms compiling, {:.1f} ms clustering\n", reading_ms, stats.compile_ms,
             clustering_ms - stats.compile_ms);
} catch (const std::exception& error) {
  fmt::print(stderr, "kmeans: {}\n", error.what());
  return 1;
}
