# Corners where an imitation of Python or NumPy is likely to slip.
print(round(2.5), round(3.5), round(-0.5), round(2.675, 2), round(7), round(1234.5, -2), abs(-3), abs(3 + 4j))
-7 // 2.0, -0.0 % 5, 5 % -0.5, 1e300 % 7, (-8) ** 2, 0**0, 0.0**0, 2**0.5, 2**62, -2**62 * 2, 9007199254740993 / 1
9007199254740993 == 9007199254740992.0, 9007199254740993 > 9007199254740992.0, nan == nan, nan != nan, [nan] == [0]
(-8) ** 0.5 != 0, 1j * 1j == -1, 1e22, 1e21 + 0j, complex(0, -0.0), 1.5e-7j, -(1 + 0j)
int(" 7 "), int("-3"), float(" 1_0.5"), float("-nan"), int(1e18), int(True), int("ff", 16), str(None), str(()), repr("a'b")
"é\n\\", "a\"b'c", "\x41\u00e9", r"a\n", """two
lines""", "größe"[2:4], "größe"[::-1], "" * 3, "ab" * -1
f"{1e16} {1e-5} {-0.0} {inf:5} {nan:.2f} {0.5:.0f} {1.5:.0f} {100:.2e} {12345.678:10.3g} {1e5:.3} {123.0:.3} {1.0:.3}"
f"{5:+} {5: } {-5:=6} {5:*^7} {255:#x} {255:08b} {255:o} {1000000:_} {1234.5:012,.1f} {'é':*<3} {'abc':.2} {True:d} {True:5}"
f"{1 + 2j:.1f} {3:%} {0.00001234:g} {1e100:.0f} {12:E} {float32(0.1)} {float32(0.1):.10f} {arange(2)} {int8(3):4}"
f"{'a' if 1 > 2 else 'b'} {1 != 2} {[1, 2][::-1]} {(lambda v: v)(3)} {f'{1:02}'}"
"%d %5.2f %s %r %% %03d %e" % (1, 2.5, "a", "b", 7, 1e3), "{} {:.1f} {name}".format(1, 2, name=3)
list(range(10)[2:7:2]), range(3), 4 in range(0, 9, 2), [1, 2, 3][5:], [1, 2, 3][::-2], (1, 2, 3)[-9:2]
sorted(["b", "a", "C"]), sorted([(2, "a"), (1, "z")], reverse=True), sorted([-3, 1, 2], key=lambda v: v * v)
{1: "a", 1.0: "b", (1, 2): None}, {k: k * k for k in range(3)}, {"a": 1}.get("b", 0), {} == {}
isinstance(1, int), isinstance(1.0, int), isinstance("a", str), isinstance(zeros(1), ndarray), isinstance((), (list, tuple))

items = [3, 1, 2]
alias = items
items += [4]
items[1:3] = [9]
del items[0]
items.pop(), items, alias, items + [0], items.index(9)
rows = [[0]] * 2
rows[0].append(1)
rows

def remembers(seen=[]):
    seen.append(len(seen))
    return len(seen)
remembers(), remembers(), remembers([])
late = [lambda: i for i in range(3)]
early = [lambda i=i: i for i in range(3)]
[f() for f in late], [f() for f in early]
i = "outer"
[i for i in range(2)], i

def noisy(v):
    print(v, end=" ")
    return v
noisy(1) < noisy(0) < noisy(5), noisy(0) and noisy(6), noisy(2) ** noisy(3), [noisy(7), noisy(8)][noisy(1)]
items[noisy(0)] = noisy(9)
items[noisy(0)] += noisy(1)
i, items[i] = 0, "set"
items

def count():
    global calls
    calls += 1
calls = 0
count(), count(), calls
for n in range(3):
    n = 10
else:
    print("no break", n)
while False:
    pass
else:
    print("else")
def first_even(values):
    for v in values:
        while True:
            break
        if v % 2 == 0: return v
first_even([1, 4, 6]), first_even([1])

x = array([[1, -2], [3, 4]])
x[0, 0] + 0.5, x[0, 0] / 2, x[1, 0] // 2.0, -x[0, 1] ** 2, x[0, 0] == 1, not x[0, 0], x[0, 0] and x[1, 1], x[1, 0] % 2
float32(1) / 0, int64(1) // 0, float16(70000), float64(-8) ** 0.5, sqrt(float32(2))
2**0.5 * ones(1, float32), pi * ones(1, float32)
# NumPy's functions of plain numbers give its own scalars, and weft's give plain numbers, so only the values compare.
print(sqrt(-1), log(0), exp(1000), sqrt(4), exp(0), nextafter(1.0, 2), maximum(1, 2), where(True, 1, 2.0), floor(2.5))
print(sign(-2), isnan(nan), square(3), sum(5), mean(2), clip(5, 0, 3), add(1, 2))
array(5), array(5).shape, array(2.5) + 1, array(5)[()], array(5)[...], array(5)[None], asarray(True), zeros(()), x[0, 0, ...]
x[()], x[[]], x[:, []], x[0][1], x[-1, ::-1], x[(0, 1)], x[[[0], [1]]], x[1:1], x[array(1)], x[int8(-1)]
x is None, x != [1, 4], (x > 0) & (x < 4), ~(x > 0), (x > 0).sum() / x.size
[1, 2] * x[1, 0], x[0] * [1, 2], x.shape + (1,), x.shape == (2, 2), x.shape[::-1], zeros(x.shape[0] * 2), zeros(x[1])
array([1, 2], uint8) - array([2, 1], int8), array([200], uint8) * 2, array([1], uint64) + array([1]), array([200], uint8) > -1
array([0.5, 1.5, 2.5, -0.5]).round(), round(array([15, 25]), -1), array([-1.5, 2.9]).astype(int), array([0.1]).astype(bool)
arange(1, 1.3, 0.1), arange(0.5, 3), arange(-2), arange(3, dtype=float32) / 3, arange(2, 5.0), arange(x[1, 1])
linspace(0, 1, 7), linspace(1, 0, 3, dtype=float32), linspace(0, 1, 0), linspace(0, 10, 4, dtype=int), linspace(0, 1j, 3)
mean(zeros(0)), sum(zeros((2, 0)), axis=1), max(zeros((0, 2)), axis=1), var(ones(1), ddof=1), argsort(zeros(0)), cumsum([])
sum(ones(300, int8)), sum(ones(3, bool)), mean(ones(3, float16)), prod(full(2, 100, int8)), cumsum(ones(2, uint8)), max(x > 0)
sum(x, 1), max(x, 1), min(x, -2), x.max(1), var(x, 0), any(x > 3, 0), argmax(x, 1), concatenate((x, x), 1), take(x, 1, 1)
sum([v * v for v in x]), max([x[0], x[1]], axis=0), array([x.sum(), 0.5])
array([1, 2.5])[0].dtype == float64, x.astype("f4").dtype == "float32", x.dtype == int, str(x.dtype), x.dtype.itemsize
print(x, x[0], [x[0], x[1]], (x[0, 0], 1.0), str(x[0]), repr(x[0]), sep="\n")
print(x[0, 0] / 3, float32(1) / 3, float16(1) / 3, x[0, 0] > 0, complex64(1) / 3, sqrt(1e40), 1e5 * float32(100))

def in_function(v):
    total = sum(v)
    if total > 0:
        v = v / total
    print(total, v[0], f"{max(v):.2f}", len(v), v.dtype)
    kept = v[v > 0]
    return kept, int(total), kept.size, [v[0, 0], 2], {"total": total}
in_function(x)

def accumulate(n):
    total = zeros(2)
    for i in range(n):
        total = total * 0.5 + i
    return total
accumulate(3000)

many = arange(-600, 600, 3)
isin([-601, -600, 0, 1, 597, 598], many)
isin([nan, -0.0, 0.0, 0.5, inf, 3], append(many, nan)), isin(0.0, append(-0.0, ones(300))), isin([True, False], ones(300, bool))
isin(array([[3, 200]], uint8), many), isin([3, 4], many + 0.5), isin([0.5, 3], many)
dot(array([200], uint8), 2), inner(2.0, ones(1, float32))
