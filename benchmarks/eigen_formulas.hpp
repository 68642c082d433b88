// The workloads as a user of Eigen would write them. formulas.hpp says the same to weft.
//
// Temporaries stay expressions unless they are costly and read twice. Reductions go a row at a time, since Eigen
// vectorises those, and the row is then still in the cache for the next step. Only the product uses more than one core.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <numbers>
#include <tuple>
#include <unsupported/Eigen/SpecialFunctions>

namespace bench::eigen {

using Eigen::Index;
template <class T>
using RowOf = Eigen::Array<T, 1, Eigen::Dynamic>;
using Row = RowOf<float>;
using Table = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// One value for each row of `x`.
template <class T>
RowOf<T> map_rows(const Table& x, const auto& function) {
  RowOf<T> result(x.rows());
  for (Index i = 0; i < x.rows(); ++i) result[i] = function(x.row(i));
  return result;
}

inline Row axpby(const Row& x, const Row& y) { return 1.5F * x + 0.5F * y; }

template <class T>
RowOf<T> tanh(const RowOf<T>& x) {
  return x.tanh();
}

inline Table bias_gelu(const Table& x, const Row& bias) {
  Table result(x.rows(), x.cols());
  for (Index i = 0; i < x.rows(); ++i) {
    const auto h = x.row(i) + bias;
    result.row(i) = 0.5F * h * (1 + (0.7978845608028654F * (h + 0.044715F * h.cube())).tanh());
  }
  return result;
}

inline std::tuple<Row, Row> black_scholes(const Row& a, const Row& b, const Row& c) {
  constexpr float rate = 0.02F;
  constexpr float volatility = 0.3F;
  const auto normal_cdf = [](const auto& x) { return 0.5F + 0.5F * (x * (std::numbers::sqrt2_v<float> / 2)).erf(); };
  const auto spot = a.abs() + 1;
  const auto strike = b.abs() + 1;
  const auto years = c.abs() + 0.25F;
  const auto spread = volatility * years.sqrt();
  // Each result first holds a value that is read twice: d1, and the discounted strike.
  Row call = ((spot / strike).log() + (rate + volatility * volatility / 2) * years) / spread;
  Row put = strike * (-rate * years).exp();
  call = spot * normal_cdf(call) - put * normal_cdf(call - spread);
  put += call - spot;
  return {std::move(call), std::move(put)};
}

inline std::tuple<Row, Row, Row> adam(const Row& weight, const Row& gradient, const Row& m, const Row& v) {
  Row m_next = 0.9F * m + 0.1F * gradient;
  Row v_next = 0.999F * v.abs() + 0.001F * gradient.square();
  Row weight_next = weight - 1e-3F * m_next / (v_next.sqrt() + 1e-8F);
  return {std::move(weight_next), std::move(m_next), std::move(v_next)};
}

inline Table add_transposed(const Table& a, const Table& b) { return a + b.transpose(); }

inline Table stencil(const Table& u) {
  const auto from = [&](Index row, Index column) { return u.block(row, column, u.rows() - 2, u.cols() - 2); };
  return 0.25F * (from(0, 1) + from(2, 1) + from(1, 0) + from(1, 2));
}

inline float l1_distance(const Row& x, const Row& y) { return (x - y).abs().sum(); }

inline Row swish_grad_bias(const Table& gradient, const Table& x, const Table& y) {
  Row total = Row::Zero(x.cols());
  for (Index i = 0; i < x.rows(); ++i) total += gradient.row(i) * (y.row(i) + x.row(i).logistic() * (1 - y.row(i)));
  return total;
}

inline Row column_var(const Table& x) {
  const auto count = static_cast<float>(x.rows());
  Row mean = Row::Zero(x.cols());
  Row spread = Row::Zero(x.cols());
  for (const auto& row : x.rowwise()) mean += row;
  mean /= count;
  for (const auto& row : x.rowwise()) spread += (row - mean).square();
  spread /= count;
  return spread;
}

inline RowOf<Index> row_argmax(const Table& x) {
  return map_rows<Index>(x, [](const auto& row) {
    Index position = 0;
    row.maxCoeff(&position);
    return position;
  });
}

inline Row row_logsumexp(const Table& x) {
  return map_rows<float>(x, [](const auto& row) {
    const float peak = row.maxCoeff();
    return peak + std::log((row - peak).exp().sum());
  });
}

inline Table softmax(const Table& x) {
  Table result(x.rows(), x.cols());
  for (Index i = 0; i < x.rows(); ++i) {
    result.row(i) = (x.row(i) - x.row(i).maxCoeff()).exp();
    result.row(i) *= 1 / result.row(i).sum();
  }
  return result;
}

/// Rows are shorter than a vector, so `exp` takes the whole table.
inline Table softmax_short(const Table& x) {
  Table result(x.rows(), x.cols());
  for (Index i = 0; i < x.rows(); ++i) result.row(i) = x.row(i) - x.row(i).maxCoeff();
  result = result.exp();
  for (auto row : result.rowwise()) row *= 1 / row.sum();
  return result;
}

inline Table layer_norm(const Table& x, const Row& gain, const Row& bias) {
  Table result(x.rows(), x.cols());
  for (Index i = 0; i < x.rows(); ++i) {
    const auto centred = x.row(i) - x.row(i).mean();
    result.row(i) = centred * (1 / std::sqrt(centred.square().mean() + 1e-5F)) * gain + bias;
  }
  return result;
}

/// `coordinates` has a column for each of the other points, so that vectors run across them.
inline void squared_distances(const auto& point, const Table& coordinates, Row& distances) {
  distances = (coordinates.row(0) - point[0]).square();
  for (Index k = 1; k < point.size(); ++k) distances += (coordinates.row(k) - point[k]).square();
}

inline RowOf<Index> kmeans_assign(const Table& x, const Table& centroids) {
  const Table coordinates = centroids.transpose();
  Row distances;
  return map_rows<Index>(x, [&](const auto& point) {
    squared_distances(point, coordinates, distances);
    Index position = 0;
    distances.minCoeff(&position);
    return position;
  });
}

inline Row gauss_kernel_sum(const Table& x, const Table& y, const Row& weights) {
  const Table coordinates = y.transpose();
  Row distances;
  return map_rows<float>(x, [&](const auto& point) {
    squared_distances(point, coordinates, distances);
    return ((-distances).exp() * weights).sum();
  });
}

inline Table affine_relu(const Table& x, const Table& w, const Row& bias) {
  Table result(x.rows(), w.cols());
  result.matrix().noalias() = x.matrix() * w.matrix();
  for (auto row : result.rowwise()) row = (row + bias).max(0.0F);
  return result;
}

}  // namespace bench::eigen
