# What NumPy refuses, weft refuses, and changes nothing.
x = arange(6).reshape(2, 3)
x + arange(2)
x.reshape(4, -1)
x.reshape(-1, -1)
x[2]
x[0, 0, 0]
x[[0, 2]]
x[0.5]
x[::0]
x[..., ...]
x[array([True, False, True])]
x[0] = [1, 2]
x[[0, 5]] = 1
x += 0.5
x /= 2
x[0] += x
x
sum(x, axis=2)
sum(x, axis=(0, 0))
sum(x, axes=0)
max(zeros(0))
x @ x
x ** -1
x & 1.5
-(x > 0)
(x > 0) - (x > 1)
array([1], uint8) + 300
array([[1], [2, 3]])
concatenate([x, x.T])
stack([])
zeros(-1)
zeros(2, 3)
zeros(2.5)
arange(0, 1, 0)
"yes" if x > 0 else "no"
x > 0 and x < 3
int(x)
len(x.sum())
x.colour
x()
1 / 0
1 // 0
1.5 % 0
1 << -1
int("1.5")
int(nan)
range(1.5)
"a" + 1
[1][1]
(1, 2)[0] = 3
a, b = 1, 2, 3
None + 1
f"{1.5:d}"
undefined
assert x.size == 0
def f(a, b=1):
    a += later
    later = 1
f()
f(1, 2, 3)
f(1, a=2)
f(1, c=2)
f(1)
load("absent.npy")
arange(3)[0] = nan
arange(3)[arange(3) > 0] = -inf
