# Operators, promotion, and functions of each element.
i = array([-7, -1, 0, 3, 8])
r = array([-2.5, -0.5, 0.0, 1.5, 4.0])
s = array([nan, inf, -inf, -0.0, 1.0])
m = array([True, False, True, False, False])
i + 1, 1 - i, i * r, i / 2, i // 2, i % 3, i % -3, i**2, 2 ** abs(i), -i, +i, ~i
r // 2, r % 2, r % -2, r**2, 1 / r, 3 // r, s * 0, s + s, s - s
i & 6, i | 1, i ^ i[::-1], i << 2, i >> 1, m & ~m, m | (i > 0), m ^ True, m + m, m * 2, m * 1.5
i < 0, i <= r, i == 3, r != 0, 0 > r, s == s, s >= 1
i[:, None] * r[:2]
i + [1, 2, 3, 4, 5], (1, 0, 0, 0, 1) * r
array([127], int8) + 1, array([0], uint8) - 1, array([2**62]) * 4, i // 0, i % 0

types = [bool, int8, uint8, int32, uint64, float16, float32, float64, complex64]
for a in types:
    print(*[(zeros(0, a) * zeros(0, b)).dtype for b in types])
    print(*[(zeros(0, a) * b).dtype for b in (True, 2, 2.0, 2j, float32(2), int64(2))])
    print((zeros(0, a) / zeros(0, a)).dtype, sqrt(zeros(0, a)).dtype, abs(zeros(0, a)).dtype, sum(zeros(0, a)).dtype)
float32(3) * 0.1, float32(3) * float64(0.1), int8(100) + int8(100), int64(7) / 2, uint8(3) * 2.5

abs(i), absolute(r), sign(r), sign(i), square(i), negative(r), reciprocal(r)
floor(r), ceil(r), trunc(r), round(r), rint(r), round(r / 3, 2), r.round(), floor(i)
maximum(i, 0), minimum(r, i), maximum(s, 0), clip(i, -1, 3), clip(r, 0, None), r.clip(-1, 1), clip(r, max=1)
isnan(s), isinf(s), isfinite(s), signbit(s[1:]), copysign(2, r), nextafter(r, 2) - r, nan_to_num(s)
where(m, i, r), where(i > 0, 1, -1), where(m, r.astype(float32), 0), where(i, 1.5, 0)
logical_and(i, m), logical_or(m, r), logical_not(i), logical_xor(m, i)
add(i, 1), subtract(i, r), multiply(i, i), divide(i, 4), floor_divide(i, 4), mod(i, 4), remainder(r, 2), fmod(i, 3)
power(i, 3), pow(r, 2), equal(i, 0), less(i, r), greater_equal(i, r), bitwise_and(i, 3), left_shift(i, 1), invert(i)
isclose(r, r + 1e-9), allclose(r, r + 1e-3), allclose(r, r + 1e-3, atol=0.01), array_equal(i, i), array_equal(i, i[1:])
sqrt(r), log(array([1.0, 0.0, -1.0]))

t = linspace(0.05, 0.95, 19)
close(stack([exp(t), exp2(t), expm1(t), log(t), log2(t), log10(t), log1p(t), cbrt(t), t**1.7, 3**t]))
close(stack([sin(9 * t), cos(9 * t), tan(t), arcsin(t), arccos(t), arctan(9 * t), arctan2(t - 0.5, t[::-1] - 0.3)]))
close(stack([sinh(t), cosh(t), tanh(t), arcsinh(t), arccosh(1 + t), arctanh(t), hypot(t, 2), logaddexp(t, -t)]))
close(stack([asin(t), acos(t), atan(t), atan2(t, 2), deg2rad(t), degrees(t)]))
close(exp(t.astype(float32)) * sin(t.astype(float32)))
close(tanh(t.astype(float16)))
close(exp(i))

z = array([1 + 2j, -3 + 0.5j, -1j])
z * z, z + 1, conj(z), z.conj(), z.real, z.imag, real(z), imag(z), z == -1j, 1j * r
close(stack([exp(z), log(z), sqrt(z), z**3, 1 / z, sin(z), tanh(z), z**0.5]))
close(stack([abs(z), angle(z)]))
