"""The workloads. The Python peers and weft's interpreter all run this text, and formulas.hpp says the same in C++.

Its free names are each library's own functions, so `tanh`, `softmax` and `layer_norm` are workloads as they stand. A
peer that has a fused routine for `affine` or `tanh_gelu` uses that instead. workloads.cpp has the shapes.
"""

import math


def axpby(x, y):
    return 1.5 * x + 0.5 * y


def tanh_gelu(h):
    return 0.5 * h * (1 + tanh(0.7978845608028654 * (h + 0.044715 * h * h * h)))


def bias_gelu(x, bias):
    return tanh_gelu(x + bias)


def black_scholes(a, b, c):
    def normal_cdf(x):
        return 0.5 + 0.5 * erf(x * math.sqrt(0.5))

    rate, volatility = 0.02, 0.3
    spot, strike, years = abs(a) + 1, abs(b) + 1, abs(c) + 0.25
    spread = volatility * sqrt(years)
    d1 = (log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
    discounted = strike * exp(-rate * years)
    call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
    return call, call - spot + discounted


def adam(weight, gradient, m, v):
    m_next = 0.9 * m + 0.1 * gradient
    v_next = 0.999 * abs(v) + 0.001 * gradient * gradient
    return weight - 1e-3 * m_next / (sqrt(v_next) + 1e-8), m_next, v_next


def add_transposed(a, b):
    return a + b.T


def stencil(u):
    return 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])


def l1_distance(x, y):
    return abs(x - y).sum()


def swish_grad_bias(gradient, x, y):
    return (gradient * (y + sigmoid(x) * (1 - y))).sum(0)


def column_var(x):
    return var(x, 0)


def row_argmax(x):
    return x.argmax(1)


def row_logsumexp(x):
    return logsumexp(x, 1)


def squared_distances(x, y):
    difference = x[:, None] - y
    return (difference * difference).sum(2)


def kmeans_assign(x, centroids):
    return squared_distances(x, centroids).argmin(1)


def gauss_kernel_sum(x, y, weights):
    return (exp(-squared_distances(x, y)) * weights).sum(1)


def affine(x, w, bias):
    return x @ w + bias


def affine_relu(x, w, bias):
    return relu(affine(x, w, bias))


tanh_f64 = tanh_c64 = tanh
softmax_short = softmax_long = softmax
