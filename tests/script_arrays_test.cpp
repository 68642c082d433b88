// Arrays in the language: subscripts, and the table of functions. The expected output is that of NumPy 2 and SciPy.
#include "scripts.hpp"

using test::check_scripts;

namespace {

constexpr std::string_view arrays =
    "x = arange(24).reshape(2, 3, 4); m = arange(6.0).reshape(2, 3); v = array([3, -1.5, 2, 2]); i = array([2, 0, 1])";

}  // namespace

// The interpreter is the same on every device, and an emulated kernel is slow to build.
TEST_SUITE_BEGIN("NumPy" * doctest::skip(test::emulated()));

TEST_CASE("lists become arrays, and scalars are not arrays") {
  check_scripts(
      {
          {"array([1, 2.5]), array([True]), array([1j]), array([]), array(3), array([1.7], dtype=int), int8([1, 2])",
           "(array([1. , 2.5]), array([ True]), array([0.+1.j]), array([], dtype=float64), array(3), array([1]), "
           "array([1, 2], dtype=int8))"},
          {"array([v[0], 1]), array([i, i]).shape, array(range(3)), zeros(2, bool), full(2, 7), ones_like(i)",
           "(array([3., 1.]), (2, 3), array([0, 1, 2]), array([False, False]), array([7, 7]), array([1, 1, 1]))"},
          {"x[1, 2, 3], x[1, 2, 3, ...], sum(v), float32(1.5), v[0] > 0, x[0, 0, 1].item(), float(v[1]), list(i[:1])",
           "(np.int64(23), array(23), np.float64(5.5), np.float32(1.5), np.True_, 1, -1.5, [np.int64(2)])"},
          {"x.shape, x.ndim, x.size, x.dtype, x.dtype == int, x.mT.shape, x.T.shape, len(x), 2 in i",
           "((2, 3, 4), 3, 24, dtype('int64'), True, (2, 4, 3), (4, 3, 2), 2, True)"},
          {"(v.astype('float32') * 2.5).dtype, (i * [0.5]).dtype, finfo(float32).eps, iinfo(int8).min",
           "(dtype('float32'), dtype('float64'), np.float32(1.1920929e-07), -128)"},
          {"f'{v} {v.sum():.2f} {argmax(v):2d} {x.dtype}'", "'[ 3.  -1.5  2.   2. ] 5.50  0 int64'"},
      },
      arrays);
}

TEST_CASE("subscripts read as NumPy's do") {
  check_scripts(
      {
          {"[each.tolist() for each in (x[-1, ::-1, 1], x[..., 0], x[:, None, 0, 0], m[argmax(v)])]",
           "[[21, 17, 13], [[0, 4, 8], [12, 16, 20]], [[0], [12]], [0.0, 1.0, 2.0]]"},
          {"[each.tolist() for each in (x[0, i, i], x[[0, 1], :, [1, -1]], x[0, :, i], x[:, 0, i], m[[]])]",
           "[[10, 0, 5], [[1, 5, 9], [15, 19, 23]], [[2, 6, 10], [0, 4, 8], [1, 5, 9]], [[2, 0, 1], [14, 12, 13]], "
           "[]]"},
          {"[each.tolist() for each in (x[1, i[:2, None], i], x[x > 20], x[x[:, :, 0] > 16], m[:, m[0] > 0], m[[False, "
           "True], 1])]",
           "[[[22, 20, 21], [14, 12, 13]], [21, 22, 23], [[20, 21, 22, 23]], [[1.0, 2.0], [4.0, 5.0]], [4.0]]"},
          {"x[:, i].shape, x[None, [0], ..., [1]].shape, x[:, x[0] > 8].shape, x[:, :, [[0], [1]]].shape",
           "((2, 3, 4), (1, 1, 3), (2, 3), (2, 3, 2, 1))"},
      },
      arrays);
}

TEST_CASE("subscripts write as NumPy's do") {
  check_scripts(
      {
          {"v[1:] = v[:-1]; v[0] += 0.5; v[::2] *= 2; i[0] = 7.9; v, i",
           "(array([ 7.,  3., -3.,  2.]), array([7, 0, 1]))"},
          {"v[0], v[1] = v[1], v[0]; v[v > 2] = 0; v", "array([-1.5,  0. ,  2. ,  2. ])"},
          {"x[0, :, i] = arange(9).reshape(3, 3); x[[0, 1], :, [3, 0]] = [[-1], [-2]]; x.tolist()",
           "[[[3, 6, 0, -1], [4, 7, 1, -1], [5, 8, 2, -1]], [[-2, 13, 14, 15], [-2, 17, 18, 19], [-2, 21, 22, 23]]]"},
          {"m[m > 3] = [8, 9]; m[:, m[0] > 1] = -1; m[[0, 0], [0, 0]] += 1; m.tolist()",
           "[[1.0, 1.0, -1.0], [3.0, 8.0, -1.0]]"},
          {"add.at(v, [0, 0, 1], 1); w = negative(v, out=v); v.sort(); asarray(i).fill(4); array(i).fill(5); v, i",
           "(array([-5. , -2. , -2. ,  0.5]), array([4, 4, 4]))"},
      },
      arrays);
}

TEST_CASE("functions take NumPy's spellings and keywords") {
  check_scripts(
      {
          {"[each.tolist() for each in (sum(x, axis=(0, 2)), m.sum(1, keepdims=True), m.std(1, ddof=1), v.min(), "
           "cumsum(m), x.sum(dtype=int8))]",
           "[[60, 92, 124], [[3.0], [12.0]], [1.0, 1.0], -1.5, [0.0, 1.0, 3.0, 6.0, 10.0, 15.0], 20]"},
          {"[each.tolist() for each in (linalg.norm(m, 1), linalg.norm(m, inf), linalg.norm([[3, 4]], axis=1), "
           "average(m, 1, [1, 1, 2]), ptp(v))]",
           "[7.0, 12.0, [5.0], [1.25, 4.25], 4.5]"},
          {"allclose(v, v + 1e-10), allclose(v, v + 1e-3), array_equal(v, v), array_equal(v, i), trapezoid(v)",
           "(True, False, True, False, np.float64(3.0))"},
          {"[each.tolist() for each in (round(v / 7, 2), around(i * 17, -1), v.clip(min=0), power(v, 2), arctan2(0, "
           "v[:1]), fmax(v, nan))]",
           "[[0.43, -0.21, 0.29, 0.29], [30, 0, 20], [3.0, 0.0, 2.0, 2.0], [9.0, 2.25, 4.0, 4.0], [0.0], [3.0, -1.5, "
           "2.0, 2.0]]"},
          {"[each.tolist() for each in (concatenate([i, i]), hstack([1, i]), vstack([i, i]), column_stack([i, i]), "
           "append(m, 1), repeat(i, i))]",
           "[[2, 0, 1, 2, 0, 1], [1, 2, 0, 1], [[2, 0, 1], [2, 0, 1]], [[2, 2], [0, 0], [1, 1]], [0.0, 1.0, 2.0, 3.0, "
           "4.0, 5.0, 1.0], [2, 2, 1]]"},
          {"[each.tolist() for each in (swapaxes(m, 0, 1), diagonal(x, 1, 1, 0), trace(m), pad(i, (1, 0)), pad(i, 1, "
           "'edge'), *array_split(v, 3))]",
           "[[[0.0, 3.0], [1.0, 4.0], [2.0, 5.0]], [[12], [13], [14], [15]], 4.0, [0, 2, 0, 1], [2, 2, 0, 1, 1], [3.0, "
           "-1.5], [2.0], [2.0]]"},
          {"[each.tolist() for each in (*unique(v, True, True, True), bincount(i), *histogram(v, 3), *where(v > 2), "
           "argwhere(m > 4), isin(i, [1]))]",
           "[[-1.5, 2.0, 3.0], [1, 2, 0], [2, 0, 1, 1], [1, 2, 1], [1, 1, 1], [1, 0, 3], [-1.5, 0.0, 1.5, 3.0], [0], "
           "[[1, 2]], [False, False, True]]"},
          {"[each.tolist() for each in (percentile(v, 25), quantile(m, [0.25, 1], axis=1), interp(v, [0, 4], [1, 2]), "
           "*unravel_index(5, (2, 3)))]",
           "[1.125, [[0.5, 3.5], [2.0, 5.0]], [1.75, 1.0, 1.5, 1.5], 1, 2]"},
          {"[each.tolist() for each in (m @ m.T, dot(m, i), v @ v, inner(i, i), outer(i[:2], i), einsum('ij,ij->i', m, "
           "m), tensordot(m, m))]",
           "[[[5.0, 14.0], [14.0, 50.0]], [2.0, 11.0], 19.25, 5, [[4, 0, 2], [0, 0, 0]], [5.0, 50.0], 55.0]"},
          {"[each.tolist() for each in (kron(i, [1, 2]), cross(i, [0, 1, 0]), convolve(v, [1, 2], 'same'), cov(m), "
           "polyval([1, 2], i))]",
           "[[2, 4, 0, 0, 1, 2], [-1, 0, 2], [3.0, 4.5, -1.0, 6.0], [[1.0, 1.0], [1.0, 1.0]], [4, 2, 3]]"},
      },
      arrays);
}

TEST_CASE("sparse matrices take SciPy's three forms") {
  check_scripts(
      {
          {"a = csr_array(m); a.shape, a.T.shape, a.nnz, a @ i, [1, 2] @ a, a.T @ [1, 2], a.sum(0)",
           "((2, 3), (3, 2), 5, array([ 2., 11.]), array([ 6.,  9., 12.]), array([ 6.,  9., 12.]), array([3., 5., "
           "7.]))"},
          {"a = csr_array(([1, 2, 3], ([1, 0, 0], [0, 2, 2]))); a.nnz, a.data, (2 * a).toarray().tolist()",
           "(2, array([5, 1]), [[0, 0, 10], [2, 0, 0]])"},
          {"a = csr_matrix(([1.0, 2], [2, 0], [0, 1, 2]), shape=(2, 3)); a.data[0] = 5; a * i, a.indptr.tolist()",
           "(array([5., 4.]), [0, 1, 2])"},
      },
      arrays);
}

TEST_CASE("maths on Python's numbers is weak, and weft's own functions are in scope") {
  check_scripts(
      {
          {"dtype('f4'), dtype('<i8'), dtype('u1')", "(dtype('float32'), dtype('int64'), dtype('uint8'))"},
          {"(ones(1, float32) / sqrt(4.0)).dtype, sqrt(4), ~isnan(1.0)", "(dtype('float32'), 2.0, np.True_)"},
          {"relu(v), softmax([1.0, 1]), sigmoid(0), top_k(v, 1)",
           "(array([3., 0., 2., 2.]), array([0.5, 0.5]), 0.5, (array([3.]), array([0])))"},
          {"reduce(i + 1, 1, lambda a, b: a * b), gemm(2, m, i, 1, [1, 1]), ones(1, bfloat16).itemsize",
           "(np.int64(6), array([ 5., 23.]), 2)"},
      },
      arrays);
}

TEST_CASE("a seed repeats a generator's draws, which differ from each other") {
  check_scripts({
      {"a, b = random.default_rng(1), random.default_rng(1); a.random() == b.random(), a.random() == a.random()",
       "(True, False)"},
      {"random.seed(2); z = random.normal(3, 2, 100000); round(z.mean(), 1), round(z.std(), 1)",
       "(np.float64(3.0), np.float64(2.0))"},
      {"random.seed(3); unique(random.randint(2, 5, 100)), sort(random.choice(4, 4, replace=False))",
       "(array([2, 3, 4]), array([0, 1, 2, 3]))"},
      {"random.seed(4); round(bincount(random.choice(3, 100000, p=[0.2, 0, 0.8])) / 1e5, 1)", "array([0.2, 0. , 0.8])"},
  });
}

TEST_SUITE_END();
