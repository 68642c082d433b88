# Small whole programs.
def nearest(x, centres):
    d = x[:, None, :] - centres[None, :, :]
    return argmin(sum(d * d, axis=2), axis=1)
x = sin(arange(600.0) ** 2).reshape(200, 3)
centres = x[:4]
for step in range(10):
    member = astype(nearest(x, centres)[:, None] == arange(4), float64)
    centres = (member.T @ x) / maximum(sum(member, axis=0), 1)[:, None]
close(centres)

def life(board):
    neighbours = -board
    for dy in (-1, 0, 1):
        for dx in (-1, 0, 1):
            neighbours = neighbours + roll(board, (dy, dx), axis=(0, 1))
    return ((neighbours == 3) | (board == 1) & (neighbours == 2)).astype(int8)
board = zeros((6, 6), int8)
board[[0, 1, 2, 2, 2], [1, 2, 0, 1, 2]] = 1
for generation in range(9):
    board = life(board)
print(board)

def primes(n):
    sieve = ones(n, bool)
    sieve[:2] = False
    for i in range(2, int(n**0.5) + 1):
        if sieve[i]:
            sieve[i * i::i] = False
    return nonzero(sieve)[0]
primes(10000)

def solve(a, b, tolerance=1e-24):
    x, residual = zeros_like(b), b.copy()
    direction, size = residual.copy(), sum(b * b)
    while size > tolerance:
        image = sum(a * direction, axis=1)
        rate = size / sum(direction * image)
        x += rate * direction
        residual -= rate * image
        size, previous = sum(residual**2), size
        direction = residual + size / previous * direction
    return x
close(solve(2 * eye(8) - eye(8, k=1) - eye(8, k=-1), arange(8.0)))

def eliminate(a):
    a = a.copy()
    for k in range(len(a)):
        pivot = k + argmax(abs(a[k:, k]))
        a[[k, pivot]] = a[[pivot, k]]
        a[k + 1:] -= a[k + 1:, k:k + 1] / a[k, k] * a[k]
    return a
close(eliminate(x[:8].reshape(4, 6)))

def fft(x):
    n = len(x)
    if n == 1:
        return x
    even, odd = fft(x[::2]), exp(-2j * pi * arange(n // 2) / n) * fft(x[1::2])
    return concatenate([even + odd, even - odd])
close(fft(x[:8, 0]))

labels = x[:, 0] + 2 * x[:, 1] > 0.3
w, bias = zeros((3, 1)), 0.0
for epoch in range(50):
    error = 1 / (1 + exp(-(x @ w + bias))) - labels[:, None]
    w -= 0.5 * x.T @ error / len(x)
    bias -= 0.5 * error.mean()
close(w)
print(f"accuracy {mean(((x @ w)[:, 0] + bias > 0) == labels):.1%}")

def runge_kutta(f, y, h):
    a = f(y)
    b = f(y + h / 2 * a)
    c = f(y + h / 2 * b)
    return y + h / 6 * (a + 2 * b + 2 * c + f(y + h * c))
y = array([1.0, 0.0])
for step in range(100):
    y = runge_kutta(lambda y: array([y[1], -sin(y[0])]), y, 0.05)
close(y)

distance = where(eye(5, k=1) + eye(5, k=-3) > 0, arange(1.0, 6), inf)
for k in range(5):
    distance = minimum(distance, distance[:, k, None] + distance[k])
distance

save("x.npy", x.T[::2])
savez("both.npz", board=board, labels=labels[:5])
array_equal(load("x.npy"), x.T[::2]), load("both.npz")["labels"], load("both.npz").files
