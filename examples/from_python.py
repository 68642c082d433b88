"""weft's formulas over the arrays of NumPy, PyTorch or any library with DLPack 1, through its C interface.

    WEFT_LIBRARY=build/libweft.so python examples/from_python.py
"""
import ctypes
import os
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_void_p, py_object


def declare(library, name, result, *parameters):
    function = library[name]
    function.restype, function.argtypes = result, parameters
    return function


weft = ctypes.CDLL(os.environ.get("WEFT_LIBRARY", "libweft.so"))
formula_new = declare(weft, "weft_formula_new", c_void_p, c_char_p, POINTER(c_char_p), c_size_t)
formula_free = declare(weft, "weft_formula_free", None, c_void_p)
formula_call = declare(weft, "weft_formula_call", c_void_p, c_void_p, POINTER(c_void_p), c_size_t, c_void_p, c_void_p)
error = declare(weft, "weft_error", c_char_p)

capsule_new = declare(ctypes.pythonapi, "PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)
capsule_pointer = declare(ctypes.pythonapi, "PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
capsule_rename = declare(ctypes.pythonapi, "PyCapsule_SetName", c_int, py_object, c_char_p)
# Whoever takes a capsule's tensor renames the capsule, and must then call the tensor's deleter.
FRESH, USED = b"dltensor_versioned", b"used_dltensor_versioned"


def checked(pointer):
    if pointer is None:
        raise ValueError(error().decode())
    return pointer


def take_over(capsule):
    pointer = capsule_pointer(capsule, FRESH)
    capsule_rename(capsule, USED)
    return pointer


class Result:
    """Goes straight to a library's from_dlpack."""

    def __init__(self, pointer):
        self.capsule = capsule_new(pointer, FRESH, None)

    def __dlpack_device__(self):
        return 1, 0

    def __dlpack__(self, **_):
        return self.capsule


class Formula:
    """For arrays on the CPU. `library` is the module, such as numpy or torch, whose arrays the calls give."""

    handle = None

    def __init__(self, library, text, *parameters):
        self.library = library
        names = (c_char_p * len(parameters))(*map(str.encode, parameters))
        self.handle = checked(formula_new(text.encode(), names, len(names)))

    def __del__(self, free=formula_free):
        free(self.handle)

    def __call__(self, *arrays, out=None):
        given = [*arrays] if out is None else [*arrays, out]
        if any(array.__dlpack_device__()[0] != 1 for array in given):
            raise ValueError("the arrays must be on the CPU")
        capsules = [array.__dlpack__(max_version=(1, 0)) for array in given]
        tensors = (c_void_p * (len(arrays) + 1))(*map(take_over, capsules))
        result = formula_call(self.handle, tensors, len(arrays), tensors[len(arrays)], None)
        return self.library.from_dlpack(Result(checked(result)))


if __name__ == "__main__":
    import numpy

    distances = Formula(numpy, "sqrt(sum((points - centre) ** 2, axis=1))", "points", "centre")
    print(distances(numpy.array([[4.0, 5.0], [1.0, 3.0]]), numpy.ones(2)))
