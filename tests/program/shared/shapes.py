# Views, joins, and subscripts that are data.
x = arange(12).reshape(3, 4)
v = array([5, 6, 7])
x.reshape(2, -1), x.reshape((4, 3)), reshape(x, -1), x.T.reshape(2, 6), x.ravel(), x.T.flatten(), ravel(v)
x.T, transpose(x), x.transpose(1, 0), matrix_transpose(x), swapaxes(x, 0, 1), v.T
cube = arange(24).reshape(2, 3, 4)
permute_dims(cube, (2, 0, 1)), transpose(cube, (1, 0, 2)), moveaxis(cube, 0, -1), cube.mT
expand_dims(v, 1), expand_dims(v, axis=0), squeeze(x[None, :, :1]), x[:1].squeeze(0), v[:, newaxis]
broadcast_to(v, (2, 3)), flip(x), flip(x, axis=1), roll(x, 1), roll(x, -1, axis=0), roll(x, (1, 2), axis=(0, 1))
concatenate([v, v * 0.5]), concatenate((x, x), axis=1), concat([x, x[:1]]), concatenate([[1], v])
stack([v, v]), stack((v, -v), axis=-1), vstack([v, v]), hstack([v, v]), hstack([x, x]), column_stack([v, v])
list(unstack(x)), list(split(x, 2, axis=1))
tile(v, 2), tile(v, (2, 2)), repeat(v, 2), repeat(x, 2, axis=0), repeat(v, [1, 0, 2])
pad(v, 1), pad(v, (2, 0), constant_values=9), pad(x, ((1, 0), (0, 1)), mode="edge"), pad(v, 2, "reflect"), pad(v, 2, "wrap")
tril(x), triu(x, 1), triu(x, k=-1), diag(v), diag(x), diag(v, 1), diagonal(x, 1)
list(meshgrid(v, arange(2))), list(meshgrid(v, arange(2), indexing="ij"))
shape(x), ndim(v), size(x)

x[[2, 0]], x[:, [1, -1]], x[[0, 1], [2, 3]], x[array([[0], [2]]), array([1, 3])], v[x % 3], x[1, [0, 0]]
x[x > 6], x[v > 5], x[:, x[0] % 2 == 1], v[[True, False, True]], x[x > 99], cube[cube[:, :, 0] > 10]
x[arange(3), argmax(x % 5, axis=1)], v[argmin(v)], x[v[0] - 4], x[:v[0] - 3], cube[0, :, [1, 2]]
take(x, [1, 5]), take(x, [1, 2], axis=1), take_along_axis(x, argsort(-x, axis=1), axis=1)
