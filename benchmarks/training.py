"""The set `training`: one whole step for a two-layer network. training.cpp says the same in C++, and has the inputs.

A peer that has its own way for `cross_entropy` or `affine` uses that instead.
"""


def affine(x, w, bias):
    return x @ w + bias


def cross_entropy(scores, labels):
    return -take_along_axis(log_softmax(scores), labels[:, None], axis=1).mean()


def loss_of(parameters, x, labels):
    w1, b1, w2, b2 = parameters
    return cross_entropy(affine(relu(affine(x, w1, b1)), w2, b2), labels)


def training_step(x, labels, step, *state):
    """The state is the four parameters and their two moments. Gives the loss and the next state."""
    loss, gradients = value_and_grad(loss_of)(state[:4], x, labels)
    rate, unbias = 1e-3 / (1 - 0.9**step), 1 / (1 - 0.999**step)
    ms = [0.9 * m + 0.1 * g for m, g in zip(state[4:8], gradients)]
    vs = [0.999 * v + 0.001 * square(g) for v, g in zip(state[8:], gradients)]
    ps = [p - rate * m / (sqrt(v * unbias) + 1e-8) for p, m, v in zip(state[:4], ms, vs)]
    return tuple([loss] + ps + ms + vs)
