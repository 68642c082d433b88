// Reading and writing at positions that are data, sorting and searching. Expected values are NumPy's.
#include <algorithm>

#include "oracle/reference.hpp"

namespace test {
namespace {

using namespace weft;

/// Whether `action` reports a bad index, by the time that the device has caught up.
bool reports_bad_index(const std::function<void()>& action) {
  const std::string error = ERROR_OF(action(), synchronize(device()));
  return error.find("out of range") != std::string::npos;
}

TEST_CASE("a scatter in place reads its values first, even from its own destination") {
  const Tensor x = iota(i64, {4});
  x.assign(scatter(x, tensor(i64, {1, 2, 3, 0}), x));
  CHECK(show(x) == "i64 [3, 0, 1, 2]");
}

TEST_CASE("a failed assignment leaves formulas over its destination valid" * doctest::skip(!on_cpu())) {
  const Tensor x = iota(i32, {2});
  const Expr before = x + 1;
  CHECK(ERROR_OF(x.assign(scatter(x, tensor(i32, {0, 2}), 9))) == "index: 2 is out of range for an axis of extent 2");
  CHECK(show(before) == "i32 [1, 2]");
}

TEST_CASE("lists of tensors, generators as counts, and indices of any shape" * doctest::skip(emulated())) {
  const Tensor x = matrix(i32, {{0, 5}, {7, 0}});
  CHECK(show(stack(nonzero(x), 1)) == "i64 [[0, 1], [1, 0]]");
  CHECK(show(repeat(x(0), arange(2) + 1)) == "i32 [0, 5, 5]");
  CHECK(show(pad(x(0), {{1}})) == "i32 [0, 0, 5, 0]");
  CHECK(show(scatter_add(full({3}, 0), x % 3, 1)) == "i64 [2, 1, 1]");
  CHECK(show(reduce(x > 0, 0, bitwise_xor, 1)) == "bool [true, true]");
  CHECK(show(unique_values(make_complex(tensor(f32, {1, 0, 1, 1}), tensor(f32, {3, 4, 2, 3})))) ==
        "f32 [0, 1, 1] + i f32 [4, 2, 3]");
  CHECK(ERROR_OF(rms_norm(x, 1e-6)) == "rms_norm: a gain or a bias is a tensor or none; epsilon comes after them");
}

TEST_CASE("take replaces an axis by the axes of its indices") {
  const Tensor x = iota(f32, {2, 3});
  const Tensor at = matrix(i8, {{2, -3}, {-1, 1}});
  check_examples({
      {take(x.T(), at), "f32 [[1, 4], [5, 3]]"},
      {take(x, at, 1), "f32 [[[2, 0], [2, 1]], [[5, 3], [5, 4]]]"},
      {take(x * 2, tensor(u64, {1, 1, 0}), 0), "f32 [[6, 8, 10], [6, 8, 10], [0, 2, 4]]"},
      {take(x, -1, -1), "f32 [2, 5]"},
      {take(x, at(0, slice(0, 0)), 0), "f32 (0, 3)"},
      {take_along_axis(x, at), "f32 [[2, 0], [5, 4]]"},
      {take_along_axis(x, at(slice(0, 1))), "f32 [[2, 0], [5, 3]]"},
      {take_along_axis(x(slice(0, 1)), at), "f32 [[2, 0], [2, 1]]"},
      {take_along_axis(x, argmax(x, 0, keepdims), 0), "f32 [[3, 4, 5]]"},
  });
}

TEST_CASE("a lookup fuses with the sum that reads it") {
  const Tensor table = iota(f32, {4, 2});
  Tensor y;
  CHECK(COST_OF(y = sum(take(table, matrix(i32, {{0, 3}, {2, 2}}), 0), 1)).launches == 1);
  CHECK(show(y) == "f32 [[6, 8], [8, 10]]");
}

TEST_CASE("a bad index is an error, after which the device still works") {
  const Tensor x = iota(i32, {100});
  for (const Number bad : {100.0L, -101.0L, 0x1p32L, -0x1p63L}) {
    for (const std::int64_t place : {0, 66}) {
      const Tensor at = tabulate(i64, {67}, [&](std::int64_t i) { return i == place ? bad : i; });
      CHECK(reports_bad_index([&] { eval(take(x, at)); }));
      CHECK(reports_bad_index([&] { eval(sum(take(x, at))); }));
    }
  }
  CHECK(reports_bad_index([&] { eval(take(x, tensor(u64, {UINT64_MAX}))); }));
  CHECK_REFUSED(take, x(slice(0, 0)), tensor(i64, {0}));
  CHECK(reports_bad_index([&] { eval(scatter(x, tensor(i64, {1, 100}), 0)); }));
  CHECK(show(take(x, tensor(i64, {99, -100}))) == "i32 [99, 0]");
}

TEST_CASE("on the CPU a bad index leaves every destination as it was" * doctest::skip(!on_cpu())) {
  constexpr std::int64_t n = 300'000;
  const Tensor x = iota(i32, {n});
  const Tensor at = tabulate(i64, {n}, [](std::int64_t i) { return i + 1; });
  const Tensor y = iota(i32, {n});
  const Tensor other = iota(i32, {2});
  CHECK(reports_bad_index([&] { assign({{other, other + 1}, {y, take(x, at)}}); }));
  CHECK(reports_bad_index([&] { y.assign(scatter_add(y, at, 1)); }));
  CHECK(reports_bad_index([&] { jit([](const Expr& a, const Expr& b) { return take(a, b); }).into(y, x, at); }));
  CHECK(identical(y, x));
  CHECK(show(other) == "i32 [0, 1]");
}

TEST_CASE("a tensor may be permuted onto itself") {
  const Tensor x = tensor(i64, {2, 0, 3, 1});
  x.assign(take(x, x));
  CHECK(show(x) == "i64 [3, 2, 1, 0]");
}

TEST_CASE("the last of a repeated index wins in scatter, and all count in scatter_add") {
  const Tensor x = iota(i32, {3, 2});
  CHECK(show(scatter(x, tensor(i64, {2, 0, -1}), matrix(f64, {{10.5}, {20}, {30}}))) ==
        "i32 [[20, 20], [2, 3], [30, 30]]");
  CHECK(show(scatter_add(x, matrix(u8, {{0, 0}, {1, 0}, {1, 1}}), 10, 1)) == "i32 [[20, 1], [12, 13], [4, 25]]");
  CHECK(show(x) == "i32 [[0, 1], [2, 3], [4, 5]]");
}

TEST_CASE("scatter_add gives the same bits for any number of threads" * doctest::skip(emulated())) {
  const Tensor terms = noise(f32, {400'000});
  const Tensor at = tabulate(i32, terms.shape(), [](std::int64_t i) { return i * i % 101; });
  const auto with_threads = [&](int count) {
    const Threads threads(count);
    return eval(scatter_add(full({101}, 0, f32), at, terms));
  };
  CHECK(identical(with_threads(1), with_threads(3)));
}

TEST_CASE("nonzero, masks and counts give results whose size depends on the data") {
  const Tensor x = matrix(f32, {{0, nan, -0.0}, {4, 0, 6}});
  const std::vector<Tensor> places = nonzero(x);
  CHECK(show(places.at(0)) == "i64 [0, 1, 1]");
  CHECK(show(places.at(1)) == "i64 [1, 0, 2]");
  CHECK(show(masked_select(x, tensor(bool_, {0, 1}))) == "f32 [[4, 0, 6]]");
  if (emulated()) return;
  CHECK(show(masked_select(x * 2, x > 1)) == "f32 [8, 12]");
  CHECK(show(masked_select(x, x > 9)) == "f32 (0,)");
  CHECK(show(repeat(x, tensor(i32, {0, 1, 2}), 1)) == "f32 [[nan, -0, -0], [0, 6, 6]]");
  CHECK(show(nonzero(x(slice(0, 0))).at(1)) == "i64 (0,)");
  CHECK_REFUSED(repeat, x, tensor(i32, {1, -1}), 0);
}

TEST_CASE("sorts are stable, with NaN last") {
  const Tensor x = tensor(f32, {nan, 0, 2, -0.0, -nan, -inf, 2});
  CHECK(show(sort(x)) == "f32 [-inf, -0, 0, 2, 2, nan, nan]");
  CHECK(show(argsort(x, 0, descending)) == "i64 [0, 4, 2, 6, 1, 3, 5]");
  if (emulated()) return;
  const auto [largest, places] = top_k(x, 3);
  check_examples({
      {sort(x, 0, descending), "f32 [nan, nan, 2, 2, 0, -0, -inf]"},
      {argsort(x), "i64 [5, 1, 3, 2, 6, 0, 4]"},
      {largest, "f32 [nan, nan, 2]"},
      {places, "i64 [0, 4, 2]"},
      {top_k(matrix(u8, {{9, 1}, {3, 1}}), 1, 0, Direction::ascending).second, "i64 [[1, 0]]"},
      {top_k(x, 0).first, "f32 (0,)"},
      {unique_values(x(slice(2, none))), "f32 [-inf, -0, 2, nan]"},
      {unique_values(abs(x)), "f32 [0, 2, inf, nan, nan]"},
      {unique_values(x(slice(0, 0))), "f32 (0,)"},
  });
}

TEST_CASE("every dtype sorts by value, at its edges and at length" * doctest::skip(emulated())) {
  for (const DType dtype : reference::dtypes) {
    const std::vector<Number> edges = reference::edges(dtype);
    for (const std::int64_t n : {40, 5'000}) {
      const Tensor x = tabulate(dtype, {n}, [&](std::int64_t i) { return edges[(i * 7 + i / 50) % edges.size()]; });
      const reference::Array data = reference::from_tensor(x);
      CHECK(mismatch(sort(x), reference::sort(data, 0, Direction::ascending)) == "");
      CHECK(mismatch(argsort(x, 0, descending), reference::argsort(data, 0, descending)) == "");
    }
  }
}

TEST_CASE("a median averages the middle two without overflow") {
  CHECK(show(median(matrix(f16, {{1, 9, 2, 4}, {1, 2, nan, 3}, {6e4, 6e4, 6e4, 0}}), 1)) == "f16 [3, nan, 60000]");
  if (emulated()) return;
  check_examples({
      {median(matrix(u8, {{255, 254}, {0, 255}}), {}, keepdims), "f64 [[254.5]]"},
      {median(tensor(f32, {inf, 1, inf})), "f32 inf"},
      {median(empty({0}, f32, device())), "f32 nan"},
  });
}

TEST_CASE("searchsorted goes before equals, or after them") {
  const Tensor sorted = tensor(f32, {-1, 0, 2, 2, nan});
  const Tensor x = matrix(f64, {{-inf, -0.0, 2}, {2 + 1e-9, inf, nan}});
  check_examples({
      {searchsorted(sorted, x), "i64 [[0, 1, 2], [4, 4, 4]]"},
      {searchsorted(sorted, x, Side::right), "i64 [[0, 2, 4], [4, 4, 5]]"},
      {searchsorted(sorted(slice(0, 0)), x), "i64 [[0, 0, 0], [0, 0, 0]]"},
  });
}

TEST_CASE("mistakes in indexing and sorting name the function") {
  const Tensor x = iota(f32, {2, 3});
  const Tensor at = tensor(i64, {0, 1});
  CHECK_REFUSED(take, x, x);
  CHECK_REFUSED(take, x, at > 0);
  CHECK_REFUSED(take, x, at, 2);
  CHECK_REFUSED(take_along_axis, x, at);
  CHECK_REFUSED(take_along_axis, x, iota(i64, {3, 3}));
  CHECK_REFUSED(scatter, x, at, x.T());
  CHECK_REFUSED(scatter_add, x, x, 1);
  CHECK_REFUSED(nonzero, x(0, 0));
  CHECK_REFUSED(masked_select, x, at);
  CHECK_REFUSED(masked_select, x, x(0) > 0);
  CHECK_REFUSED(sort, x, 2);
  CHECK_REFUSED(argsort, x.astype(c64));
  CHECK_REFUSED(top_k, x, 4);
  CHECK_REFUSED(searchsorted, x, 1);
  CHECK_REFUSED(cumulative_sum, x, -3);
  CHECK(ERROR_OF(jit([](const Expr& a) -> Expr { return nonzero(a)[0]; })(x)) != "no error");
}

}  // namespace
}  // namespace test
