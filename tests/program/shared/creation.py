# Making arrays, and their attributes.
array([1, 2, 3])
array([[1, 2.5], [3, 4]])
array([True, False])
array([1, 2j])
array([True, 2])
array([])
array([[], []])
array((1, 2), dtype=float32)
array([1.7, -1.7], dtype=int32)
array([arange(2), arange(2) + 5])
array([float32(1), float32(2)])
asarray([255], dtype="uint8")
np.array([1, 0], np.bool)
zeros(3), zeros((2, 1), int8), zeros([1, 2], dtype=int), ones(2, dtype=bool), ones((0, 3)), ones(2, float)
full(2, 7), full((1, 2), 0.5), full(2, True), full(2, 3, dtype=float16), full((2, 2), [1, 2])
arange(4), arange(1, 10, 4), arange(5, 0, -2), arange(0), arange(3.0), arange(0, 1, 0.25), arange(3, dtype=uint8)
linspace(0, 1, 5), linspace(0, 1, 4, endpoint=False), linspace(2, 3, num=1), linspace(0, 1).shape
eye(2), eye(2, 3, k=1, dtype=int32), identity(2)
x = arange(24, dtype=float32).reshape(2, 3, 4)
zeros_like(x[0, 0]), ones_like(x[0, 0], dtype=int8), full_like(x[0, 0], 2), empty((2, 3)).shape, empty_like(x).shape
x.shape, x.ndim, x.size, len(x), x.T.shape, x.mT.shape, x.itemsize, x.nbytes
print(x.dtype, x.dtype == float32, x.dtype != float64, (x > 0).dtype)
x.dtype
x[0, 0].tolist(), x[0, 0, 1].item(), int(x[1, 1, 1]), float(x.sum()), x[0].tolist()
x[0, 1, 2], x.sum(), arange(3)[1], (x > 0)[0, 0, 0], array([1j])[0]
float32(0.1), int8(-3), float64(2), uint8(200), float16(1 / 3), complex64(1j)
print(float32(0.1), float32(1e7), x.mean(), [x.max()], f"{x.mean():.2f} {arange(3)[2]:03d} {x[0, 0]}")
[row.shape for row in x], [v for v in arange(2)]
a, b = array([[1, 2], [3, 4]])
a, b, 3 in b, 3 in a
x[0, 0].astype(int16), astype(x[0, 0], bool), x[0, 0].astype(complex64), array([300, -1]).astype(uint8)
"yes" if x[0, 0, 1] else "no", "yes" if zeros(1) else "no"
list(range(arange(4)[3])), [10, 20, 30][argmax(array([0, 5, 1]))]
print(result_type(int8, uint8), result_type(float32, int64))
finfo(float32).eps, finfo(float64).max, iinfo(int16).min
