"""Writes the files in this folder with NumPy, so that the tests read what it really produces."""

import pickle
import zipfile

import numpy as np

x = np.arange(6).reshape(2, 3) - 2
np.save("plain.npy", x.astype("<f4"))
np.save("fortran_big_endian.npy", np.asfortranarray(x * (1 + 2j)).astype(">c8"))
for major in 2, 3:
    with open(f"version{major}.npy", "wb") as file:
        np.lib.format.write_array(file, x.astype("<i2"), version=(major, 0))
np.save("objects.npy", np.array([{}], dtype=object))
with open("pickle.npy", "wb") as file:
    pickle.dump([1.0], file)

arrays = {"x": x, "größe": np.float16(0.5), "empty": np.zeros((0, 3), bool), "words": np.array(["a"])}
np.savez("stored.npz", **arrays)
np.savez_compressed("deflated.npz", **arrays)
zipfile.ZIP64_LIMIT = 1  # so that small members get the records that those past 4 GiB need
np.savez_compressed("zip64.npz", **arrays)
