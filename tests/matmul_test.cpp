// The matrix product: its shapes and dtypes, what goes to a library and in which layouts, and what is generated
// instead.
#include "oracle/products.hpp"

namespace test {
namespace {

using namespace weft;

std::string fault_in_product(const Tensor& a, const Tensor& b) {
  return difference(matmul(a, b), product(known(a), known(b)));
}

/// Checks the product, and gives what it took.
std::string checked_work(const Tensor& a, const Tensor& b) {
  Tensor c;
  const std::string work = WORK_OF(c = matmul(a, b));
  CHECK(c.dtype() == result_type(a.dtype(), b.dtype()));
  CHECK(difference(c, product(known(a), known(b))) == "");
  return work;
}

TEST_CASE("a product is one library call") {
  for (const DType dtype : {f32, f64, c64, c128}) {
    INFO(to_string(dtype));
    CHECK(checked_work(whole_numbers(dtype, {33, 37}), whole_numbers(dtype, {37, 19})) == "1 call");
    CHECK(checked_work(whole_numbers(dtype, {32, 32}).T(), whole_numbers(dtype, {32, 32}, 1)) == "1 call");
  }
}

TEST_CASE("a vector is a row on the left and a column on the right") {
  const Tensor a = matrix(f32, {{1, 2, 3}, {4, 5, 6}});
  const Tensor v = tensor(f32, {1, 0, -1});
  check_examples({{matmul(a, v), "f32 [-2, -2]"},
                  {matmul(v, a.T()), "f32 [-2, -2]"},
                  {matmul(v, v), "f32 2"},
                  {matmul(a.reshape({2, 1, 3}), v), "f32 [[-2], [-2]]"},
                  {matmul(v, a.reshape({2, 3, 1})), "f32 [[-2], [-2]]"},
                  {matmul(a, a.T()), "f32 [[14, 32], [32, 77]]"}});
}

TEST_CASE("batches broadcast on both sides, with no copy") {
  const std::vector<std::pair<Shape, Shape>> cases{{{3, 21, 23}, {3, 23, 19}},   {{2, 1, 21, 23}, {1, 3, 23, 19}},
                                                   {{2, 3, 21, 23}, {23, 19}},   {{21, 23}, {3, 23, 19}},
                                                   {{21, 1, 23}, {23, 19}},      {{21, 23}, {19, 23, 1}},
                                                   {{1, 21, 23}, {1, 1, 23, 19}}};
  for (const auto& [left, right] : cases) {
    INFO(to_string(left), " by ", to_string(right));
    CHECK(checked_work(whole_numbers(f32, left), whole_numbers(f32, right, 1)) == "1 call");
  }
  // Heads that are split from the columns.
  const Tensor heads = permute_dims(whole_numbers(f64, {2, 19, 3, 21}), {0, 2, 1, 3});
  CHECK(checked_work(heads, matrix_transpose(heads)) == "1 call");
}

TEST_CASE("a batch times one matrix is one tall product") {
  const std::string plan = explain(matmul(whole_numbers(f32, {2, 3, 21, 23}), whole_numbers(f32, {23, 19})));
  CHECK(plan.find("A B, 126 x 23 by 23 x 19") != std::string::npos);
  const Tensor columns = whole_numbers(f32, {23, 40}).T()(ellipsis, newaxis);
  const Tensor w = whole_numbers(f32, {19, 23}, 1);
  CHECK(explain(matmul(w, columns)).find("A.T B.T, 40 x 23 by 23 x 19") != std::string::npos);
  CHECK(checked_work(w, columns) == "1 call");
  CHECK(checked_work(whole_numbers(f32, {2, 21, 1, 23}), whole_numbers(f32, {2, 1, 23, 19})) == "1 call");
  // Only the one matrix is converted.
  const Expr repeated = broadcast_to(w.T(), {40, 23, 19});
  CHECK(explain(matmul(whole_numbers(f64, {40, 21, 23}), repeated)).find("840 x 23 by 23 x 19") != std::string::npos);
}

TEST_CASE("transposed operands and blocks of larger matrices are not copied") {
  for (const DType dtype : {f32, c128}) {
    const Tensor x = whole_numbers(dtype, {50, 53});
    const Tensor block = x(slice(1, 22), slice(3, 24));
    const Tensor alternate_rows = x(slice(0, 42, 2), slice(0, 21));
    CHECK(checked_work(block, alternate_rows.T()) == "1 call");
    CHECK(checked_work(block.T(), alternate_rows) == "1 call");

    static const auto gram = jit([](const Expr& y) {
      const Expr part = y(slice(1, 43), slice(2, 23)).reshape({2, 21, 21});
      return matmul(matrix_transpose(part), part(0));
    });
    Tensor c;
    CHECK(WORK_OF(c = gram(x)) == "1 call");
    const Tensor part = x(slice(1, 43), slice(2, 23)).reshape({2, 21, 21});
    CHECK(difference(c, product(known(matrix_transpose(part)), known(part(0)))) == "");
  }
}

TEST_CASE("an operand in a layout that no library takes is copied") {
  const Tensor x = whole_numbers(f64, {42, 42});
  const Tensor dense = whole_numbers(f64, {21, 21});
  const Slice every_other = slice(none, none, 2);
  const Tensor sliding_window = borrow(x.data<double>(), {21, 21}, {1, 1}, device());
  for (const Tensor& odd : {x(every_other, every_other), dense(slice(none, none, -1)), sliding_window,
                            broadcast_to(dense(1), {21, 21}), broadcast_to(dense(0, 0), {21, 21})}) {
    INFO("strides ", to_string(odd.strides()));
    CHECK(checked_work(odd, dense) == "1 call, 1 kernel");
    CHECK(checked_work(dense, odd) == "1 call, 1 kernel");
  }
}

TEST_CASE("operands may be formulas, and are promoted") {
  const Tensor a = whole_numbers(f32, {21, 21});
  const Tensor b = whole_numbers(i32, {21, 21}, 1);
  const Tensor z = whole_numbers(c64, {21, 21}, 2);
  Tensor c;
  CHECK(COST_OF(c = matmul(matmul(a - 2, a), b)).library_calls == 2);
  CHECK(c.dtype() == f64);
  CHECK(difference(c, product(product(known(a - 2), known(a)), known(b))) == "");
  CHECK(fault_in_product(z, a) == "");
  CHECK(difference(matmul(conj(z).T(), z), product(known(conj(z).T()), known(z))) == "");
  CHECK(WORK_OF(c = matmul(matmul(z, z).T(), z)) == "2 calls");
  CHECK(difference(c, product(product(known(z.T()), known(z.T())), known(z))) == "");
}

TEST_CASE("two real arguments that happen to be the parts of one array are not taken for it") {
  const auto square = jit([](const Expr& x, const Expr& y) { return matmul(make_complex(x, y), make_complex(x, y)); });
  const Tensor parts = whole_numbers(f32, {2, 21, 21, 2});
  for (const int other : {0, 1}) {
    const Tensor x = parts(0, ellipsis, 0);
    const Tensor y = parts(other, ellipsis, 1);
    const Known z = known(make_complex(x, y));
    CHECK(difference(square(x, y), product(z, z)) == "");
  }
}

TEST_CASE("a product that is used twice is computed once") {
  const Tensor a = whole_numbers(f32, {21, 21});
  CHECK(WORK_OF(eval(matmul(a, a) - matmul(a, a).T())) == "1 call, 1 kernel");
}

TEST_CASE("small and skinny products fuse with their neighbours") {
  const Tensor x = noise(f32, {67, 45});
  const Tensor v = noise(f32, {45});
  const Tensor batch = noise(f32, {101, 4, 4});
  CHECK(WORK_OF(eval(tanh(matmul(exp(x), v) + 1))) == "1 kernel");
  CHECK(WORK_OF(eval(matmul(v, x.T() * 2) * 3)) == "1 kernel");
  CHECK(WORK_OF(eval(matmul(batch + 1, batch) - batch)) == "1 kernel");
  CHECK(WORK_OF(eval(abs(matmul(x(all, slice(0, 3)), x(slice(0, 3)))))) == "1 kernel");
}

TEST_CASE("a block of a GPU takes many small matrices" * doctest::skip(on_cpu())) {
  for (const std::int64_t side : {3, 4}) {
    const Tensor batch = whole_numbers(f32, {301, side, side});
    CHECK(explain(matmul(batch, batch)).find("for i0 < 301, tiles of 1\n") == std::string::npos);
    CHECK(checked_work(batch, batch) == "1 kernel");
  }
}

TEST_CASE("integers and booleans are multiplied by a generated kernel, in their own dtype") {
  const Tensor a = matrix(i32, {{INT32_MAX, 1}, {2, 3}});
  const Tensor flags = matrix(bool_, {{1, 1}, {0, 1}});
  check_examples({{matmul(a, a), "i32 [[3, -2147483646], [4, 11]]"},
                  {matmul(flags, flags), "bool [[true, true], [false, true]]"}});
  CHECK(checked_work(whole_numbers(i64, {2, 19, 37}), whole_numbers(i64, {21, 37}).T()) == "1 kernel");
}

TEST_CASE("empty products reach no library") {
  const auto of_shape = [](const Shape& shape) { return whole_numbers(f32, shape); };
  const Stats cost = cost_of([&] {
    check_examples({{matmul(of_shape({2, 0}), of_shape({0, 2})), "f32 [[0, 0], [0, 0]]"},
                    {matmul(of_shape({0}), of_shape({0})), "f32 0"},
                    {matmul(of_shape({0, 30}), of_shape({30, 30})), "f32 (0, 30)"},
                    {matmul(of_shape({30, 30}), of_shape({0, 30, 30})), "f32 (0, 30, 30)"}});
  });
  CHECK(cost.library_calls == 0);
}

TEST_CASE("f32 products use the whole mantissa unless they are told otherwise") {
  const Tensor x = tabulate(f32, {64, 64}, [](std::int64_t i) { return 1 + i % 7 * 0x1p-23L; });
  const Tensor identity = tabulate(f32, {64, 64}, [](std::int64_t i) { return i % 65 == 0; });
  CHECK(identical(matmul(x, identity), x));
  CHECK(identical(matmul(x, identity, Compute::f32), x));
  for (const Compute compute : {Compute::tf32, Compute::f16}) {
    const Tensor rough = matmul(x, identity, compute);
    CHECK(max(abs(rough - x)).item<double>() < 0x1p-10);
    if (on_cpu() || emulated()) CHECK(identical(rough, x) == on_cpu());
  }
}

TEST_CASE("16-bit products are summed in f32, and rounded once") {
  for (const DType dtype : {f16, bf16}) {
    // A 16-bit sum of ones would stop at 2048, or at 256.
    const Tensor x = tabulate(dtype, {17, 3072}, [](std::int64_t) { return 1; });
    Tensor c;
    CHECK(WORK_OF(c = matmul(x, x.T())) == (on_cpu() ? "1 call, 2 kernels" : "1 call"));
    CHECK(c.dtype() == dtype);
    CHECK(values(c) == std::vector<Number>(c.size(), 3072));
    CHECK(matmul(x(0), x(1)).item<double>() == 3072);
    // The product alone is past the range of f16.
    CHECK(values(gemm(0x1p-12, eval(x * 64), x.T(), 1, c)) == std::vector<Number>(c.size(), 3120));
    if (dtype == f16 && emulated()) CHECK(values(matmul(x, x.T(), Compute::f16)).front() == 2048);
  }
}

TEST_CASE("a product may be written over its operands, or into any view") {
  for (const DType dtype : {f32, c64}) {
    const Tensor a = whole_numbers(dtype, {21, 21});
    const Known square = product(known(a), known(a));
    const Tensor c = whole_numbers(dtype, {44, 44}, 1);
    const Known last_row = known(c(-1));
    for (const Tensor& block : {c(slice(0, 21), slice(2, 23)), c(slice(0, 42, 2), slice(0, 21)).T()}) {
      CHECK(WORK_OF(block.assign(matmul(a, a))) == "1 call");
      CHECK(difference(block, square) == "");
    }
    const Tensor backwards = c(slice(0, 21), slice(41, none, -2));
    backwards.assign(matmul(a, a));
    CHECK(difference(backwards, square) == "");
    CHECK(difference(c(-1), last_row) == "");
    a.assign(matmul(a, a));
    CHECK(difference(a, square) == "");
  }
}

TEST_CASE("a large product is right, with the same bits for any number of threads" * doctest::skip(emulated())) {
  const Tensor a = noise(f32, {701, 500}, 1);
  const Tensor b = noise(f32, {500, 1103}, 2);
  const Tensor expected = matmul(a, b);
  const Slice sample = slice(none, none, -71);
  CHECK(mismatch(expected(sample), reference::matmul(reference::from_tensor(a(sample)), reference::from_tensor(b))) ==
        "");
  for (const int count : {1, 2, 3}) {
    const Threads threads(count);
    CHECK(identical(matmul(a, b), expected));
  }
}

TEST_CASE("mistakes in a product are named") {
  const Tensor x = whole_numbers(f32, {2, 3, 3});
  CHECK(ERROR_OF(matmul(x, whole_numbers(f32, {3, 3, 3}))) ==
        "matmul: the batches of shapes (2, 3, 3) and (3, 3, 3) do not broadcast");
  CHECK(ERROR_OF(matmul(x, whole_numbers(f32, {2}))) ==
        "matmul: shapes (2, 3, 3) and (2,) do not chain: 3 columns against 2 rows");
  CHECK(ERROR_OF(matmul(x, x.astype(f64), Compute::tf32)) ==
        "matmul: a compute type is for f16, bf16, f32 and c64, not f64");
  CHECK(ERROR_OF(gemm(1, x(0), x(0), 1, x)) == "gemm: shape (2, 3, 3) does not broadcast to the product's (3, 3)");
  CHECK_REFUSED(gemm, x, x, x, 1, x);
}

TEST_CASE("random products, in random layouts") {
  for (std::uint64_t seed = 0; seed < (emulated() ? 12 : 150); ++seed) {
    INFO("seed ", seed);
    Random random(seed);
    const DType dtype = random.one_of({f32, f32, f64, f16, bf16, c64, c128, i8, i64, bool_});
    const auto extent = [&] { return random.percent(25) ? random.between(0, 5) : random.between(16, 35); };
    const auto [m, n, k] = std::array{extent(), extent(), extent()};
    const std::array batch{random.between(1, 3), random.between(1, 3)};
    const auto operand = [&](std::int64_t rows, std::int64_t columns) {
      Shape shape;
      for (const std::int64_t each : std::span(batch).last(random.below(3)))
        shape.push_back(random.percent(30) ? 1 : each);
      shape.push_back(rows);
      shape.push_back(columns);
      if (random.percent(10)) shape = {k};
      return random_operand(random, dtype, shape, random_layout(random, shape, false));
    };
    const Operand a = operand(m, k);
    const Operand b = operand(k, n);
    const Known expected = product(a, b);
    const Tensor c = random_operand(random, dtype, expected.shape, random_layout(random, expected.shape, true)).tensor;
    c.assign(matmul(a.tensor, b.tensor));
    CHECK(difference(c, expected) == "");
  }
}

}  // namespace
}  // namespace test
