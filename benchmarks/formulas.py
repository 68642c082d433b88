"""The workloads, written once for all the peers. formulas.hpp says the same to weft, and workloads.cpp has the shapes.

Each takes `xp`, the peer's vocabulary from peers.py, so a peer that has a fused routine for a step gets to use it.
"""

import math


def axpby(xp, x, y):
    return 1.5 * x + 0.5 * y


def tanh(xp, x):
    return xp.tanh(x)


def bias_gelu(xp, x, bias):
    return xp.gelu(x + bias)


def black_scholes(xp, a, b, c):
    def normal_cdf(x):
        return 0.5 + 0.5 * xp.erf(x * math.sqrt(0.5))

    rate, volatility = 0.02, 0.3
    spot, strike, years = xp.abs(a) + 1, xp.abs(b) + 1, xp.abs(c) + 0.25
    spread = volatility * xp.sqrt(years)
    d1 = (xp.log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
    discounted = strike * xp.exp(-rate * years)
    call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
    return call, call - spot + discounted


def adam(xp, weight, gradient, m, v):
    m_next = 0.9 * m + 0.1 * gradient
    v_next = 0.999 * xp.abs(v) + 0.001 * gradient * gradient
    return weight - 1e-3 * m_next / (xp.sqrt(v_next) + 1e-8), m_next, v_next


def add_transposed(xp, a, b):
    return a + b.T


def stencil(xp, u):
    return 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])


def l1_distance(xp, x, y):
    return xp.abs(x - y).sum()


def swish_grad_bias(xp, gradient, x, y):
    return (gradient * (y + xp.sigmoid(x) * (1 - y))).sum(0)


def column_var(xp, x):
    return xp.var(x, 0)


def row_argmax(xp, x):
    return x.argmax(1)


def row_logsumexp(xp, x):
    return xp.logsumexp(x, 1)


def softmax(xp, x):
    return xp.softmax(x, 1)


def layer_norm(xp, x, gain, bias):
    return xp.layer_norm(x, gain, bias)


def squared_distances(x, y):
    difference = x[:, None] - y
    return (difference * difference).sum(2)


def kmeans_assign(xp, x, centroids):
    return squared_distances(x, centroids).argmin(1)


def gauss_kernel_sum(xp, x, y, weights):
    return (xp.exp(-squared_distances(x, y)) * weights).sum(1)


def affine_relu(xp, x, w, bias):
    return xp.relu(xp.affine(x, w, bias))


tanh_f64 = tanh_c64 = tanh
softmax_short = softmax_long = softmax
