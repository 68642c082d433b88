"""The set of single operations, for NumPy and for PyTorch. functions.cpp says the same to weft, and has the inputs.

A name is `operation.variant`. An operation that is not in a library's table is its function of that name. A variant
names an axis, which becomes the last argument, or else the inputs' dtype.
"""

import numpy as np

AXES = {"rows": 1, "columns": 0, "flat": 0}


def find(name, library, table):
    """The function to time, or None if the library has none, and the arguments that follow the inputs."""
    operation, _, variant = name.partition(".")
    function = table[operation] if operation in table else getattr(library, operation)
    return function, [AXES[variant]] if variant in AXES else []


def for_numpy(xp):
    from scipy import special

    generator = np.random.default_rng(1)

    def scattered(write):
        def scatter(x, indices, values):
            result = x.copy()
            write(result, indices, values)
            return result

        return scatter

    def top_10(x):
        unordered = np.argpartition(x, -10, 1)[:, -10:]
        positions = np.take_along_axis(unordered, np.argsort(-np.take_along_axis(x, unordered, 1), 1), 1)
        return np.take_along_axis(x, positions, 1), positions

    return {
        "rsqrt": lambda x: 1 / np.sqrt(x),
        "erf": special.erf,
        "erfc": special.erfc,
        "lgamma": special.gammaln,
        "sigmoid": xp.sigmoid,
        "softplus": lambda x: np.log1p(np.exp(x)),
        "gelu": lambda x: x * special.ndtr(x),
        "to_f16": lambda x: x.astype(np.float16),
        "to_bf16": None,
        "to_i8": lambda x: x.astype(np.int8),
        "to_f32": lambda x: x.astype(np.float32),
        "vector_norm": lambda x, axis: np.linalg.vector_norm(x, axis=axis),
        "logsumexp": xp.logsumexp,
        "softmax": xp.softmax,
        "layer_norm": xp.layer_norm,
        "stddev": np.std,
        "concat_2": lambda x, y: np.concatenate((x, y)),
        "concat_100": lambda x: np.concatenate(list(x)),
        "stack": lambda x, y: np.stack((x, y), 1),
        "roll": lambda x: np.roll(x, 5, 1),
        "pad": lambda x: np.pad(x, 2),
        "tile": lambda x: np.tile(x, (2, 2)),
        "repeat": lambda x: x.repeat(4),
        "flip": lambda x: x[:, ::-1].copy(),
        "random_uniform": lambda x: generator.random(x.shape, np.float32),
        "random_normal": lambda x: generator.standard_normal(x.shape, np.float32),
        "random_integers": lambda x: generator.integers(0, 1000, x.shape),
        "take_rows": lambda x, indices: x.take(indices, 0),
        "take_along_axis": lambda x, indices: np.take_along_axis(x, indices, 1),
        "scatter": scattered(np.ndarray.__setitem__),
        "scatter_add": scattered(np.add.at),
        "cumulative_sum": np.ndarray.cumsum,
        "argsort": lambda x, axis: x.argsort(axis, "stable"),
        "top_10": top_10,
        "nonzero": np.ndarray.nonzero,
        "masked_select": np.ndarray.__getitem__,
        "unique_values": np.unique,
    }


def for_torch(xp):
    torch = xp.torch
    functional = torch.nn.functional
    return {
        "cbrt": None,
        "softplus": functional.softplus,
        "gelu": functional.gelu,
        "to_f16": torch.Tensor.half,
        "to_bf16": torch.Tensor.bfloat16,
        "to_i8": torch.Tensor.char,
        "to_f32": torch.Tensor.float,
        "nanmax": lambda x, axis: x.nan_to_num(-torch.inf).amax(axis),
        "vector_norm": lambda x, axis: torch.linalg.vector_norm(x, dim=axis),
        "layer_norm": xp.layer_norm,
        "stddev": lambda x, axis=None: x.std(axis, correction=0),
        "concat_2": lambda x, y: torch.cat((x, y)),
        "concat_100": lambda x: torch.cat(x.unbind()),
        "stack": lambda x, y: torch.stack((x, y), 1),
        "roll": lambda x: x.roll(5, 1),
        "pad": lambda x: functional.pad(x, (2, 2, 2, 2)),
        "tile": lambda x: x.tile(2, 2),
        "repeat": lambda x: x.repeat_interleave(4),
        "flip": lambda x: x.flip(1),
        "random_uniform": torch.rand_like,
        "random_normal": torch.randn_like,
        "random_integers": lambda x: torch.randint_like(x, 1000, dtype=torch.int64),
        "take_rows": lambda x, indices: x.index_select(0, indices),
        "take_along_axis": lambda x, indices: x.gather(1, indices),
        "scatter": lambda x, indices, values: x.scatter(0, indices, values),
        "scatter_add": lambda x, indices, values: x.scatter_add(0, indices, values),
        "cumulative_sum": torch.cumsum,
        "sort": lambda x, axis: x.sort(axis).values,
        "argsort": lambda x, axis: x.argsort(dim=axis, stable=True),
        "top_10": lambda x: x.topk(10),
        "median": lambda x, axis: x.median(axis).values,
        "nonzero": lambda x: x.nonzero(as_tuple=True),
        "unique_values": torch.unique,
    }
