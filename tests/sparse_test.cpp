// Sparse matrices: making them, and their four products.
#include <weft/sparse.hpp>

#include "oracle/products.hpp"

namespace test {
namespace {

using namespace weft;

/// [[0, 2, 0, 1], [0, 0, 0, 0], [3, 0, 4, 0]], with one row out of order.
Csr example(DType index = i32) {
  return {tensor(f32, {1, 2, 3, 4}), tensor(index, {3, 1, 0, 2}), tensor(index, {0, 2, 2, 4}), {3, 4}};
}

struct Sparse {
  Csr matrix;
  Known dense;
};

/// Places may repeat.
Sparse random_sparse(Random& random, DType dtype, const std::vector<std::int64_t>& lengths, std::int64_t columns) {
  std::vector<std::int64_t> offsets{0};
  for (const std::int64_t length : lengths) offsets.push_back(offsets.back() + length);
  const Shape count{offsets.back()};
  const Operand stored = random_operand(random, dtype, count, random_layout(random, count, false));
  std::vector<std::int32_t> indices;
  Known dense{{lengths.size(), columns}, Numbers(lengths.size() * columns)};
  for (std::size_t row = 0; row < lengths.size(); ++row) {
    for (std::int64_t at = offsets[row]; at < offsets[row + 1]; ++at)
      dense.numbers[row * columns + indices.emplace_back(random.below(columns))] += stored.numbers[at];
  }
  return {{stored.tensor, asarray(indices, device()), asarray(offsets, device()), dense.shape}, dense};
}

TEST_CASE("a sparse matrix shows its parts") {
  const Csr s = example(i64);
  CHECK(s.shape() == Shape{3, 4});
  CHECK(s.T().shape(0) == 4);
  CHECK(s.nnz() == 4);
  CHECK(s.dtype() == f32);
  CHECK(show(s.indices()) == "i32 [3, 1, 0, 2]");
  CHECK(show(s.T().indices()) == "i32 [2, 0, 2, 0]");
  CHECK(show(s.T().offsets()) == "i32 [0, 1, 2, 3, 4]");
  check_examples(
      {{s.to_dense(), "f32 [[0, 2, 0, 1], [0, 0, 0, 0], [3, 0, 4, 0]]"}, {s.T().values(), "f32 [3, 2, 4, 1]"}});
  CHECK(identical(s.T().copy().T().to(cpu()).to(device()).to_dense(), s.to_dense()));
  CHECK(ERROR_OF(s.indices().assign(9)) == "assign: the destination is read-only");
}

TEST_CASE("a sparse matrix comes from a dense one, or from coordinates") {
  const Csr s(matrix(f64, {{0, 2, -0.0}, {0, 0, 0}, {nan, 0, 4}}));
  CHECK(show(s.values()) == "f64 [2, nan, 4]");
  CHECK(show(s.indices()) == "i32 [1, 0, 2]");
  CHECK(show(s.offsets()) == "i32 [0, 1, 1, 3]");
  if (emulated()) return;
  const Csr t = Csr::from_coordinates(tensor(i32, {1, 2, 3}), tensor(u8, {2, 0, 2}), tensor(i64, {1, 0, 1}), {4, 2});
  CHECK(show(t.to_dense()) == "i32 [[2, 0], [0, 0], [0, 4], [0, 0]]");
  for (const Shape& shape : {Shape{0, 3}, Shape{3, 0}, Shape{2, 2}}) {
    const Tensor nothing = zeros(shape, f32, device());
    CHECK(identical(Csr(nothing).T().copy().to_dense(), nothing.T()));
    CHECK(identical(matmul(Csr(nothing), ones({shape[1]}, f32, device())), zeros({shape[0]}, f32, device())));
  }
}

TEST_CASE("a sparse product is one kernel with its neighbours") {
  const Csr s = example();
  const Tensor x = tensor(f32, {1, 10, 100, 1000});
  const Tensor c = tensor(f32, {1, 2, 3});
  Tensor y;
  CHECK(WORK_OF(y = relu(2 * matmul(s, x) - c)) == "1 kernel");
  CHECK(show(y) == "f32 [2039, 0, 803]");
  CHECK(WORK_OF(y = matmul(c, s)) == "1 kernel");
  CHECK(show(y) == "f32 [9, 2, 12, 1]");
  CHECK(WORK_OF(c.assign(gemm(1, s, x, 2, c))) == "1 kernel");
  CHECK(show(c) == "f32 [1022, 4, 409]");
  CHECK(show(gemm(2, x, s.T(), 0, tensor(f32, {nan, nan, nan}))) == "f32 [2040, 0, 806]");
  CHECK(show(matmul(s, tensor(f32, {inf, 1, 1, 1}))) == "f32 [3, 0, inf]");
  x(slice(0, 3)).assign(matmul(s, x));
  CHECK(show(x) == "f32 [1020, 0, 403, 1000]");
}

TEST_CASE("a product of booleans is true, and not a count") {
  const Tensor flags = matrix(bool_, {{1, 1}, {0, 0}});
  CHECK(show(gemm(2, Csr(flags), flags(0), 0, 0)) == "i64 [2, 0]");
}

TEST_CASE("a sparse matrix shares its values, and not its pattern") {
  const Tensor stored = tensor(f32, {1, 2});
  const Tensor indices = tensor(i32, {1, 0});
  const Csr s(borrow(stored.data<float>(), {2}, device()), indices, tensor(i32, {0, 1, 2}), {2, 2});
  const Tensor x = tensor(f32, {1, 10});
  CHECK(show(matmul(s.T(), x)) == "f32 [20, 1]");
  stored *= 3;
  indices.assign(1 << 30);
  check_examples({{matmul(s, x), "f32 [30, 6]"},
                  {matmul(s.T(), x), "f32 [60, 3]"},
                  {matmul(s.with_values(x), x), "f32 [10, 10]"}});
}

TEST_CASE("a sparse matrix is an argument of a jit function") {
  const auto round_trip = jit([](const Csr& s, const Expr& x) { return matmul(s.T(), matmul(s, x)); });
  const Tensor x = tensor(f32, {1, 1, 1, 1});
  CHECK(show(round_trip(example(), x)) == "f32 [21, 6, 28, 3]");
  // Only its pattern differs from the first.
  const Csr other(tensor(f32, {1, 2, 3, 4}), tensor(i32, {0, 1, 2, 3}), tensor(i32, {0, 2, 2, 4}), {3, 4});
  Tensor y;
  CHECK(COST_OF(y = round_trip(other, x)).compiled == 0);
  CHECK(show(y) == "f32 [3, 6, 21, 28]");
  CHECK(show(round_trip(other.with_values(x), x)) == "f32 [2, 2, 2, 2]");
  CHECK(show(round_trip(other.T(), x(slice(0, 3)))) == "f32 [5, 0, 25]");

  static const Csr outside = example();
  CHECK(ERROR_OF(jit([](const Expr& v) { return matmul(outside, v); })(x))
            .starts_with("jit: the function reads a tensor"));
}

TEST_CASE("a malformed sparse matrix is refused, by its row") {
  const auto error = [](const std::vector<Number>& indices, const std::vector<Number>& offsets) {
    return ERROR_OF(Csr(tensor(f32, {1, 2, 3}), tensor(i64, indices), tensor(i32, offsets), {3, 4}));
  };
  CHECK(error({0, 1, 2}, {1, 1, 2, 3}) == "Csr: row 0 starts at offset 1, not at 0");
  CHECK(error({0, 1, 2}, {0, 2, 1, 3}) == "Csr: row 1 ends at offset 1, before it starts at 2");
  CHECK(error({0, 1, 2}, {0, 1, 9, 3}) == "Csr: row 1 ends at offset 9, past the 3 values");
  CHECK(error({0, 1, 2}, {0, 1, 2, 2}) == "Csr: row 2, the last, ends at offset 2, short of the 3 values");
  CHECK(error({0, 4, 2}, {0, 1, 1, 3}) == "Csr: row 2 has a value in column 4, which shape (3, 4) lacks");
  CHECK(error({-1, 1, 2}, {0, 0, 1, 3}) == "Csr: row 1 has a value in column -1, which shape (3, 4) lacks");
  CHECK(error({0, 1, 0x1p32}, {0, 3, 3, 3}) == "Csr: row 0 has a value in column 4294967296, which shape (3, 4) lacks");
  CHECK(error({0, 1}, {0, 1, 2, 3}) == "Csr: there must be 3 indices, not shape (2,)");
  CHECK(error({0, 1, 2}, {0, 3}) == "Csr: there must be 4 offsets, not shape (2,)");
  const Tensor one = tensor(i64, {1});
  CHECK(ERROR_OF(Csr::from_coordinates(one, one, one, {1, 2})) == "Csr: value 0 is in row 1, which shape (1, 2) lacks");
  CHECK(ERROR_OF(Csr(one, tensor(f32, {0}), one, {0, 2})) == "Csr: the indices must be integers, not f32");
  CHECK(ERROR_OF(Csr(one)) == "Csr: a sparse matrix has two axes, not shape (1,)");
  CHECK(ERROR_OF(matmul(example(), one)) == "matmul: shapes (3, 4) and (1,) do not chain: 4 columns against 1 rows");
  CHECK(ERROR_OF(matmul(Csr(), one)).starts_with("Csr: this handle is empty"));
}

TEST_CASE("columns past 32 bits") {
  const std::int64_t columns = std::int64_t{1} << 33;
  const Csr s(tensor(f64, {1, 2}), tensor(i64, {5, columns - 1}), tensor(i32, {0, 1, 2}), {2, columns});
  CHECK(s.indices().dtype() == i64);
  CHECK(values(matmul(s, arange(columns))) == std::vector<Number>{5, 2 * (columns - 1)});
}

TEST_CASE("a long row is divided, and gives the same bits for any number of threads" * doctest::skip(emulated())) {
  Random random(1);
  std::vector<std::int64_t> lengths(3000, 2);
  lengths[7] = 200'000;
  const Csr s = random_sparse(random, f32, lengths, 100).matrix.with_values(noise(f32, {205'998}));
  const Tensor x = noise(f32, {100, 24});
  CHECK(explain(matmul(s, x)).find("for i0 < 737, tiles of") != std::string::npos);
  const Tensor expected = matmul(s, x);
  const Expr exact = matmul(s.with_values(s.values().astype(f64)).to_dense(), x);
  CHECK(max(abs(expected - exact)).item<double>() < 1e-3);
  CHECK(identical(matmul(s.T(), expected), matmul(s.T().copy(), expected)));
  for (const int count : {1, 2, 3}) {
    const Threads threads(count);
    CHECK(identical(matmul(s, x), expected));
  }
}

TEST_CASE("random sparse products, in all four forms") {
  for (std::uint64_t seed = 0; seed < (emulated() ? 8 : 120); ++seed) {
    INFO("seed ", seed);
    Random random(seed);
    const DType dtype = random.one_of({f32, f32, f64, f16, bf16, c64, i32});
    std::vector<std::int64_t> lengths(random_extent(random, 70));
    const std::int64_t usual = random.one_of({1, 5, 40});
    for (std::int64_t& length : lengths) length = random.below(random.percent(3) ? 1500 : usual + 1);
    auto [s, dense] = random_sparse(random, dtype, lengths, random.between(1, 70));
    if (seed % 2 == 1) std::tie(s, dense) = std::pair(s.T(), contraction({dense}, {"ij"}, "ji"));

    const bool on_left = seed % 4 < 2;
    const std::int64_t k = s.shape(on_left ? 1 : 0);
    const std::int64_t other = random_extent(random, 80);
    Shape shape = random.percent(25) ? Shape{2} : Shape();
    shape.push_back(on_left ? k : other);
    shape.push_back(on_left ? other : k);
    if (random.percent(30)) shape = {k};
    const Operand x = random_operand(random, dtype, shape, random_layout(random, shape, false));
    Known expected = on_left ? product(dense, x) : product(x, dense);
    const Operand c = random_operand(random, dtype, expected.shape, random_layout(random, expected.shape, true));
    for (std::size_t i = 0; i < c.numbers.size(); ++i) expected.numbers[i] += 2.0 * c.numbers[i];
    c.tensor.assign(on_left ? gemm(1, s, x.tensor, 2, c.tensor) : gemm(1, x.tensor, s, 2, c.tensor));
    CHECK(difference(c.tensor, expected) == "");
  }
}

TEST_CASE("a sparse product may be read in any way") {
  Random random(2);
  const auto [s, dense] = random_sparse(random, f32, {3, 0, 90, 1, 7, 2, 4, 0, 1, 5, 2, 2}, 12);
  const Tensor x = whole_numbers(f32, {12, 20});
  const Tensor stored = matmul(s, x);
  CHECK(difference(stored, product(dense, known(x))) == "");
  const auto uses = [&](const Expr& p) {
    return std::vector{sum(p, 0),   max(p), p - max(p, 1, keepdims), p.reshape({3, 80}), pad(p(slice(2, 9, 3)), {1}),
                       matmul(s, p)};
  };
  const std::vector<Tensor> expected = eval(uses(stored));
  for (std::size_t each = 0; const Expr& use : uses(matmul(s, x)))
    CHECK(difference(use, known(expected[each++])) == "");
}

}  // namespace
}  // namespace test
