"""The set of products, written once for all the peers. products.cpp says the same to weft, and has the inputs.

A name is `formula.variant`. A sparse one has the three arrays of a square matrix, and then the dense operand.
"""

import functools

DENSE = {
    "batched": lambda xp, a, b: a @ b,
    "square": lambda xp, a, b: a @ b,
    "fused_matvec": lambda xp, a, b, v: (xp.tanh(a) * b) @ v,
    "fused_vecmat": lambda xp, a, b, v: v @ (xp.tanh(a) * b),
    "transform": lambda xp, points, rotation, shift: xp.affine(points, rotation, shift),
    "dense_layer": lambda xp, x, w, bias: xp.gelu(xp.affine(x, w, bias)),
    "attention": lambda xp, q, k, v: xp.attention(q, k, v),
    # In the best order, which not every peer's einsum would find.
    "chain": lambda xp, a, b, v: a @ (b @ v),
}

# `st` is the peer's view of the transpose of `s`.
SPARSE = {
    "s_v": lambda s, st, v: s @ v,
    "st_v": lambda s, st, v: st @ v,
    "s_d": lambda s, st, d: s @ d,
    "st_d": lambda s, st, d: st @ d,
    "d_s": lambda s, st, d: d @ s,
    "d_st": lambda s, st, d: d @ st,
}


def find(name, xp, arrays):
    """The function to time, or None if the peer has no sparse matrices, and its arguments."""
    formula = name.partition(".")[0]
    if formula in DENSE:
        return functools.partial(DENSE[formula], xp), arrays
    if xp.sparse is None:
        return None, arrays
    return SPARSE[formula], [*xp.sparse(*arrays[:3]), arrays[3]]
