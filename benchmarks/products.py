"""The set of products, which runs after formulas.py. products.cpp says the same in C++, and has the inputs.

A peer that has its own way for `attention` or `sparse` uses that instead.
"""


def batched(a, b):
    return a @ b


square = batched
transform = affine


def fused_matvec(a, b, v):
    return (tanh(a) * b) @ v


def fused_vecmat(a, b, v):
    return v @ (tanh(a) * b)


def dense_layer(x, w, bias):
    return tanh_gelu(affine(x, w, bias))


def attention(q, k, v):
    return softmax(q @ k.swapaxes(1, 2) * 0.125) @ v


def chain(a, b, v):
    """In the best order, which not every peer's einsum would find."""
    return a @ (b @ v)


def sparse(values, indices, offsets):
    """A square matrix and its transpose, which are made once, outside the timing."""
    from scipy.sparse import csr_array

    side = len(offsets) - 1
    matrix = csr_array((values, indices, offsets), shape=(side, side))
    return matrix, matrix.T


s_v = s_d = lambda s, st, d: s @ d
st_v = st_d = lambda s, st, d: st @ d
d_s = lambda s, st, d: d @ s
d_st = lambda s, st, d: d @ st
