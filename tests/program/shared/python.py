# Plain Python: numbers, strings, containers, control flow and functions.
7 // 2, -7 // 2, 7 % -3, -7.5 % 2, 7.5 // -2, 2**10, 2**-1, -2**2, 2**3**2, 10 / 4, ~5, 1 << 40, -9 >> 1
0.1 + 0.2, 1e16, 1e15, 1e-4, 1e-5, -0.0, 1e308 * 10, 5e-324, 1_000, 0x1F, 0b101, 0o17, .5, 5.
2j, (1 + 2j) * (3 - 1j), (1 + 2j) / 2, 1j**2, -1j, (3 + 4j).real, (3 + 4j).imag, complex(1, -2)
True + True, True & False, True * 2.5, not 0, None is None, 1 == 1.0, 1 < 2 < 3, 1 < 3 < 2, 2 != 2
0 or "a", 1 and [], None or 0, "" or (), 3 if [] else 4
int(2.9), int(-2.9), int("12"), float("1e3"), float(True), str(1.0), float("inf"), inf - inf, pi, e
"a" + "b" * 3, "abc"[1], "abcdef"[::-2], len("größe"), "b" in "abc", "a" < "b", 'it\'s', "tab\t", "x" 'y'
"a,b".split(","), "-".join(["x", "y"]), " a ".strip(), "abc".upper(), "abc".startswith("ab"), "aXa".replace("a", "b")
x = 3.14159
f"{x} {x:.2f} {x:8.3f} {x:<8.1f}| {x:e} {x:.3g} {x:+.0f} {x:.1%} {1e6:g} {1e-7:.2} {x:08.2f}"
f"{12:5d} {12:<5}| {12:^6}| {255:x} {5:b} {1234567:,} {-5:05} {1234.5:,.2f} {True} {None} {12:.1f}"
f"{'a':>3} {'a'!r} {{}} {x * 2 = } {x:{6}.{2}f} {(1, 2.0)} {[x]}"
(), (1,), (1, "a", None), [1, [2, (3,)]], [0] * 3, (1, 2) + (3,), [1, 2, 3][-1], [1, 2, 3, 4][1:3]
(1, 2) < (1, 3), [1, 2] == [1, 2], 2 in (1, 2), 5 not in [1], len([]), list("ab"), tuple([1])
list(range(3)), list(range(5, 0, -2)), len(range(1, 10, 4)), range(10)[-1], list(range(0))
list(enumerate("ab")), list(zip([1, 2, 3], "ab")), sorted([3, 1, 2]), list(reversed([1, 2]))
[i * j for i in range(3) for j in range(i) if j != 1]
print(1, "a", 2.0, None, (1, "b"), sep="|", end="!\n")
print()

a, (b, c) = 1, [2, 3]
a, b = b, a
p = q = [a, b, c]
p.append(4)
q[0] += 10
p, q is p
first, *rest = p
first, rest
table = {"a": 1, "b": 2}
table["c"] = table["a"] + 5
table, len(table), "b" in table, [key for key in table], list(table.items())

n = 5
n += 1
n *= 3
n //= 4
n **= 2
n %= 7
n <<= 3
n |= 1
n /= 2
n

for i in range(10):
    if i % 2:
        continue
    elif i > 6:
        break
    else:
        pass
    print(i)
i

steps, n = 0, 27
while n != 1:
    n = 3 * n + 1 if n % 2 else n // 2
    steps += 1
steps

def describe(a, b=2, c="c"):
    return a, b, c
describe(1), describe(1, c=5), describe(b=0, a=9), describe(*[7, 8])

def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
fibonacci(15)

def scaled(v):
    return v * factor
factor = 2
scaled(3)
factor = 10
scaled(3)

def adder(n):
    return lambda v, twice=False: v + n * (2 if twice else 1)
adder(1)(5), adder(2)(5, twice=True)

def shadow():
    factor = 0
    return factor
shadow(), factor

def nothing():
    pass
print(nothing())
assert factor == 10, "unused"
(1 +  # a comment inside brackets
 2)

settings = {"a": 1}
settings.update({"b": 2}, c=3)
spare = settings.copy()
settings.setdefault("d", []).append(4)
settings.setdefault("a", 9), settings, spare
