# Matrix products.
a = arange(6).reshape(2, 3)
b = arange(12.0).reshape(3, 4) / 2
v = array([1, -2, 3])
batch = arange(24, dtype=float32).reshape(2, 3, 4)
a @ b, a @ a.T, matmul(a, b), dot(a, b), a.dot(v), a @ v, v @ b, v @ v, dot(v, v), dot(2, v)
batch @ batch.mT, a.astype(float32) @ batch, batch @ ones(4, float32), (a > 0) @ (b > 3)
zeros((2, 0)) @ zeros((0, 2)), (a * 1j) @ (b + 1j), b[::-1, ::2].T @ b, 2 * a @ b + 1
outer(v, b[0]), vecdot(a, v), tensordot(batch, b, 2), tensordot(a, b, axes=(1, 0)), tensordot(a, b, axes=([1], [0]))
einsum("ij,jk->ik", a, b), einsum("ij->j", a), einsum("ii", b[:, :3]), einsum("bij,bkj", batch, batch)
einsum("...i,i->...", a, v), einsum("i,ij,j", v, b, b[0])
m = eye(3)
m @= b[:, :3]
m
wide = sin(arange(60000.0)).reshape(200, 300)
close((wide @ wide.T)[::37, ::41] / 100)
