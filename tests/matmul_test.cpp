// The matrix product: what goes to a library, in which layouts, and what is generated instead.
#include "oracle/reference.hpp"

namespace test {
namespace {

using namespace weft;

/// Small whole numbers, whose products sum exactly in any order.
Tensor whole_numbers(DType dtype, const Shape& shape) {
  return tabulate(dtype, shape, [](std::int64_t i) { return i * i % 11 - 5; });
}

std::string mismatch_of_product(const Tensor& product, const Tensor& a, const Tensor& b) {
  return mismatch(product, reference::matmul(reference::from_tensor(a), reference::from_tensor(b)));
}

std::string mismatch_of_product(const Tensor& a, const Tensor& b) { return mismatch_of_product(matmul(a, b), a, b); }

TEST_CASE("a product of reals is one library call") {
  for (const DType dtype : {f32, f64}) {
    const Tensor a = matrix(dtype, {{1, 2, 3}, {4, 5, 6}});
    const Tensor b = matrix(dtype, {{1, 0}, {0, 1}, {2, -1}});
    Tensor c;
    const Stats cost = COST_OF(c = matmul(a, b));
    CHECK(cost.library_calls == 1);
    CHECK(cost.launches == 0);
    CHECK(c.dtype() == dtype);
    CHECK(values(c) == std::vector<Number>{7, -1, 16, -1});
  }
}

TEST_CASE("products of odd sizes, single rows and single columns") {
  for (const std::int64_t m : {1, 3, 33}) {
    for (const std::int64_t n : {1, 5, 17}) {
      for (const std::int64_t k : {1, 2, 67}) {
        INFO(m, " x ", k, " by ", k, " x ", n);
        CHECK(mismatch_of_product(whole_numbers(f32, {m, k}), whole_numbers(f32, {k, n})) == "");
      }
    }
  }
}

TEST_CASE("transposed operands and blocks of larger matrices are not copied") {
  const Tensor x = whole_numbers(f32, {20, 23});
  const Tensor block = x(slice(1, 8), slice(3, 10));
  const Tensor alternate_rows = x(slice(0, 14, 2), slice(0, 7));
  for (const Tensor& a : {block, block.T(), alternate_rows}) {
    for (const Tensor& b : {block, alternate_rows.T()}) {
      Tensor c;
      const Stats cost = COST_OF(c = matmul(a, b));
      CHECK(cost.library_calls == 1);
      CHECK(cost.launches == 0);
      CHECK(mismatch_of_product(c, a, b) == "");
    }
  }
}

TEST_CASE("operands may have layouts that no library takes") {
  const Tensor x = whole_numbers(f64, {12, 12});
  const Tensor dense = whole_numbers(f64, {6, 6});
  const Slice every_other = slice(none, none, 2);
  const Tensor sliding_window = borrow(x.data<double>(), {6, 6}, {1, 1}, device());
  for (const Tensor& odd : {x(every_other, every_other), dense(slice(none, none, -1)), sliding_window,
                            broadcast_to(dense(1), {6, 6}), broadcast_to(dense(0, 0), {6, 6})}) {
    INFO("strides ", to_string(odd.strides()));
    CHECK(mismatch_of_product(odd, dense) == "");
    CHECK(mismatch_of_product(dense, odd) == "");
  }
}

TEST_CASE("operands may be formulas, and are promoted") {
  const Tensor a = matrix(f32, {{1, 2}, {3, 4}});
  Tensor c;
  const Stats cost = COST_OF(c = relu(matmul(matmul(a - 2, a), matrix(i32, {{1, 0}, {0, -1}})) + 3));
  CHECK(cost.library_calls == 2);
  CHECK(show(c) == "f64 [[2, 5], [10, 0]]");
}

TEST_CASE("a product that is used twice is computed once") {
  const Tensor a = matrix(f32, {{1, 2}, {3, 4}});
  Tensor c;
  CHECK(COST_OF(c = matmul(a, a) - matmul(a, a).T()).library_calls == 1);
  CHECK(show(c) == "f32 [[0, -5], [5, 0]]");
}

TEST_CASE("integers and booleans are multiplied by a generated kernel, in their own dtype") {
  const Tensor a = matrix(i32, {{INT32_MAX, 1}, {2, 3}});
  Tensor c;
  const Stats cost = COST_OF(c = matmul(a, a));
  CHECK(cost.library_calls == 0);
  CHECK(cost.launches == 1);
  CHECK(show(c) == "i32 [[3, -2147483646], [4, 11]]");
  CHECK(mismatch_of_product(whole_numbers(i64, {19, 37}), whole_numbers(i64, {21, 37}).T()) == "");
  CHECK(show(matmul(matrix(bool_, {{1, 1}, {0, 1}}), matrix(bool_, {{1, 1}, {0, 1}}))) ==
        "bool [[true, true], [false, true]]");
}

TEST_CASE("empty products reach no library") {
  const auto of_shape = [](const Shape& shape) { return whole_numbers(f32, shape); };
  const Stats cost = cost_of([&] {
    CHECK(show(matmul(of_shape({2, 0}), of_shape({0, 2}))) == "f32 [[0, 0], [0, 0]]");
    CHECK(show(matmul(of_shape({0, 2}), of_shape({2, 3}))) == "f32 (0, 3)");
    CHECK(show(matmul(of_shape({3, 2}), of_shape({2, 0}))) == "f32 (3, 0)");
  });
  CHECK(cost.library_calls == 0);
}

TEST_CASE("f32 products use the whole mantissa") {
  // TF32 would round these to 1.
  const Tensor x = tabulate(f32, {64, 64}, [](std::int64_t i) { return 1 + i % 7 * 0x1p-23L; });
  const Tensor identity = tabulate(f32, {64, 64}, [](std::int64_t i) { return i % 65 == 0; });
  CHECK(identical(matmul(x, identity), x));
}

TEST_CASE("a product may be written over its operands, or into any view") {
  const Tensor a = matrix(f32, {{1, 2}, {3, 4}});
  a.assign(matmul(a, a));
  CHECK(show(a) == "f32 [[7, 10], [15, 22]]");

  const Tensor b = matrix(f32, {{1, 2}, {3, 4}});
  a -= matmul(b, b.T());
  CHECK(show(a) == "f32 [[2, -1], [4, -3]]");

  const Tensor c = matrix(f32, {{nan, nan, 9}, {nan, nan, 9}});
  c(all, slice(0, 2)).assign(matmul(b, b));
  CHECK(show(c) == "f32 [[7, 10, 9], [15, 22, 9]]");
  c(all, slice(1, 3)).T().assign(matmul(b, b));
  CHECK(show(c) == "f32 [[7, 7, 15], [15, 10, 22]]");
  c(all, slice(none, none, -2)).assign(matmul(b, b));
  CHECK(show(c) == "f32 [[10, 7, 7], [22, 10, 15]]");
}

TEST_CASE("a large product is right, with the same bits for any number of threads" * doctest::skip(emulated())) {
  const Tensor a = noise(f32, {500, 500}, 1);
  const Tensor b = noise(f32, {500, 500}, 2);
  const Tensor expected = matmul(a, b);
  const Slice sample = slice(none, none, -71);
  CHECK(mismatch_of_product(expected(sample), a(sample), b) == "");
  for (const int count : {1, 2, 3}) {
    const Threads threads(count);
    CHECK(identical(matmul(a, b), expected));
  }
}

}  // namespace
}  // namespace test
