# Writing in place: what views share, and what a function sees.
x = arange(12.0).reshape(3, 4)
row, same, own = x[0], x, x.copy()
x[0, 1] = -1
x[1] = 7
x[:, -1] = [1, 2, 3]
x[2, :2] *= 10
row += 100
x, same is x, own
x = x + 1
same
same.T[0] = 0
same.reshape(-1)[5] = 55
same

v = arange(6)
v[1:] = v[:-1]
v
v[::-1] = 2 * v
v
v += v[::-1]
v
v[0] = 2.9
v[1], v[2] = v[2], v[1]
v
element = v[0]
v[0] = 99
element
element += 1
element, v
v //= 2
v %= 7
v **= 2
v <<= 1
v ^= 3
v

a = arange(9).reshape(3, 3)
a[...] = a.T
a[a > 5] = 0
a[a == 1] += 20
a
a[[0, 2]] = a[[2, 0]]
a[[0, 1], [1, 2]] = [-1, -2]
a[:, [0]] = 8
a
a[a < 0] = array([70, 80])
a
counts = zeros(4, int32)
counts[[1, 1, 3]] += 1
counts
add.at(counts, [1, 1, 3], 1)
counts
small = ones(2, float32)
small += array([0.1, 0.2])
small
fresh = array(counts)
alias = asarray(counts)
counts.fill(3)
fresh, alias

def bump(y):
    before = y * 1
    y += 1
    y[0] = before[-1]
    return before, y * 2
v = arange(3)
bump(v), v

def local_writes(n):
    y = arange(n) * 2
    view = y[1:]
    old = y + 0
    view[0] = 50
    y[-1] += 1
    return y, view, old
local_writes(4)

def tail(y):
    return y[1:]
tail(v)[0] = -5
v

def twins():
    y = zeros(2)
    return y, y + 0, y
p, q, r = twins()
p[0] = 1
p, q, r

def reads_global():
    return v + 1
kept = reads_global()
v[:] = 0
kept, reads_global()

def swap_in_function(y):
    y[0], y[1] = y[1], y[0]
pair = array([1, 2])
swap_in_function(pair)
pair
rows = array([[1, 2], [3, 4]])
swap_in_function(rows)
rows
for each in rows:
    each *= 2
rows
history = []
for step in range(3):
    pair += 1
    history.append(pair * 1)
history

grid = arange(12.0).reshape(3, 4)
for flat in (grid[:, 0].ravel(), grid[0, ::-1].ravel(), grid[1].ravel(), ascontiguousarray(grid[2]), ascontiguousarray(grid.T)):
    flat[0] += 100
grid
def flatten_column(grid):
    grid = grid + 1
    column, row = grid[:, 1].ravel(), grid[1].ravel()
    column[0] = row[0] = -1
    return grid, column
flatten_column(grid)
