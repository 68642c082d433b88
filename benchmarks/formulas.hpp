// The workloads as a user of weft would write them. formulas.py says the same to the peers.
#pragma once

#include <numbers>
#include <tuple>

#include <weft/weft.hpp>

namespace bench::formulas {

using weft::Expr, weft::all, weft::keepdims, weft::newaxis, weft::none, weft::slice;

inline Expr axpby(const Expr& x, const Expr& y) { return 1.5 * x + 0.5 * y; }

inline Expr bias_gelu(const Expr& x, const Expr& bias) {
  const Expr h = x + bias;
  return 0.5 * h * (1 + tanh(0.7978845608028654 * (h + 0.044715 * h * h * h)));
}

inline Expr normal_cdf(const Expr& x) { return 0.5 + 0.5 * erf(x * (std::numbers::sqrt2 / 2)); }

/// The prices of a call and a put. The inputs have either sign, so they are first made into positive quantities.
inline std::tuple<Expr, Expr> black_scholes(const Expr& a, const Expr& b, const Expr& c) {
  constexpr double rate = 0.02;
  constexpr double volatility = 0.3;
  const Expr spot = abs(a) + 1;
  const Expr strike = abs(b) + 1;
  const Expr years = abs(c) + 0.25;
  const Expr spread = volatility * sqrt(years);
  const Expr d1 = (log(spot / strike) + (rate + volatility * volatility / 2) * years) / spread;
  const Expr discounted = strike * exp(-rate * years);
  const Expr call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
  return {call, call - spot + discounted};
}

inline std::tuple<Expr, Expr, Expr> adam(const Expr& weight, const Expr& gradient, const Expr& m, const Expr& v) {
  const Expr m_next = 0.9 * m + 0.1 * gradient;
  const Expr v_next = 0.999 * abs(v) + 0.001 * gradient * gradient;
  return {weight - 1e-3 * m_next / (sqrt(v_next) + 1e-8), m_next, v_next};
}

inline Expr add_transposed(const Expr& a, const Expr& b) { return a + b.T(); }

inline Expr stencil(const Expr& u) {
  constexpr weft::Slice before = slice(none, -2), here = slice(1, -1), after = slice(2, none);
  return 0.25 * (u(before, here) + u(after, here) + u(here, before) + u(here, after));
}

inline Expr l1_distance(const Expr& x, const Expr& y) { return sum(abs(x - y)); }

inline Expr swish_grad_bias(const Expr& gradient, const Expr& x, const Expr& y) {
  return sum(gradient * (y + sigmoid(x) * (1 - y)), 0);
}

inline Expr column_var(const Expr& x) { return var(x, 0); }

inline Expr row_argmax(const Expr& x) { return argmax(x, 1); }

inline Expr row_logsumexp(const Expr& x) {
  const Expr peak = max(x, 1);
  return peak + log(sum(exp(x - peak(all, newaxis)), 1));
}

inline Expr softmax(const Expr& x) {
  const Expr e = exp(x - max(x, 1, keepdims));
  return e / sum(e, 1, keepdims);
}

inline Expr layer_norm(const Expr& x, const Expr& gain, const Expr& bias) {
  const Expr centred = x - mean(x, 1, keepdims);
  return centred / sqrt(mean(square(centred), 1, keepdims) + 1e-5) * gain + bias;
}

inline Expr squared_distances(const Expr& x, const Expr& y) { return sum(square(x(all, newaxis) - y), 2); }

inline Expr kmeans_assign(const Expr& x, const Expr& centroids) { return argmin(squared_distances(x, centroids), 1); }

inline Expr gauss_kernel_sum(const Expr& x, const Expr& y, const Expr& weights) {
  return sum(exp(-squared_distances(x, y)) * weights, 1);
}

inline Expr affine_relu(const Expr& x, const Expr& w, const Expr& bias) { return relu(matmul(x, w) + bias); }

}  // namespace bench::formulas
