// Writing in place, which behaves as if all inputs were read first.
#include "support.hpp"

namespace test {
namespace {

using namespace weft;

constexpr Slice reversed = slice(none, none, -1);

TEST_CASE("assign broadcasts and casts, and writes only its view") {
  const Tensor x = iota(i32, {2, 4});
  x(0, slice(1, -1)).assign(-1);
  CHECK(show(x) == "i32 [[0, -1, -1, 3], [4, 5, 6, 7]]");
  x(all, slice(none, none, -3)).assign(tensor(f64, {1.9, nan}));
  CHECK(show(x) == "i32 [[0, -1, -1, 1], [0, 5, 6, 1]]");
  x(slice(0, 0)).assign(9);
  x(1, 1).assign(sum(x));
  CHECK(show(x) == "i32 [[0, -1, -1, 1], [0, 11, 6, 1]]");
}

TEST_CASE("assign drops leading axes of one element") {
  const Tensor x = iota(i32, {2, 2});
  x(0).assign(sum(x, 0, keepdims));
  CHECK(show(x) == "i32 [[2, 4], [2, 3]]");
}

TEST_CASE("compound assignments keep the storage and the dtype") {
  const Tensor x = tensor(f32, {1, 2, 3});
  const float* storage = x.data<float>();
  x += 1;
  x *= tensor(f64, {2, 2, 2});
  x(slice(1, none)) -= 2;
  x /= 4;
  CHECK(show(x) == "f32 [1, 1, 1.5]");
  CHECK(x.data<float>() == storage);
}

TEST_CASE("updates that cannot disturb their inputs take one kernel and no scratch") {
  const Tensor x = iota(f32, {2, 3});
  CHECK(COST_OF(x.assign(x * x + 1)).launches == 1);
  CHECK(COST_OF(x(0).assign(x(1, reversed))).launches == 1);
  CHECK(show(x) == "f32 [[26, 17, 10], [10, 17, 26]]");
}

TEST_CASE("a write may depend on a reduction of what it overwrites") {
  const std::int64_t rows = emulated() ? 70 : 700;
  const Tensor x = iota(i64, {rows, 600});
  const auto expect = [&](const std::function<Number(std::int64_t)>& value) { return tabulate(i64, x.shape(), value); };
  x -= min(x, 0);
  CHECK(identical(x, expect([](std::int64_t i) { return i - i % 600; })));
  x += sum(x, 1, keepdims) + arange(600);
  CHECK(identical(x, expect([](std::int64_t i) { return (i - i % 600) * 601 + i % 600; })));
  x.assign(max(x) - x(-1));
  CHECK(identical(x, expect([](std::int64_t i) { return 599 - i % 600; })));
}

TEST_CASE("assignments in one call are simultaneous") {
  const Tensor a = tensor(f32, {1, 2});
  const Tensor b = tensor(f32, {3, 4});
  assign({{a, b}, {b, a}});
  CHECK(show(a) == "f32 [3, 4]");
  CHECK(show(b) == "f32 [1, 2]");

  // These have different shapes, and so are written by different kernels.
  const Tensor total = tensor(f32, {10}).reshape({});
  assign({{total, sum(a)}, {a, a + total}, {b, a(reversed)}});
  CHECK(show(total) == "f32 7");
  CHECK(show(a) == "f32 [13, 14]");
  CHECK(show(b) == "f32 [4, 3]");
}

TEST_CASE("of two destinations that overlap, the later wins") {
  const Tensor x = iota(i32, {5});
  const Tensor head = x(slice(0, 4));
  const Tensor tail = x(slice(1, 5));
  assign({{head, 1}, {tail, 2}});
  CHECK(show(x) == "i32 [1, 2, 2, 2, 2]");
  assign({{tail, 3}, {head, 4}});
  CHECK(show(x) == "i32 [4, 4, 4, 4, 3]");
  assign({{x, x + 1}, {x, x * 2}});
  CHECK(show(x) == "i32 [8, 8, 8, 8, 6]");
}

TEST_CASE("overlap is found between separate borrows of one buffer, whatever their dtypes") {
  const std::int64_t n = 1000;
  const Tensor storage = iota(i32, {n + 1});
  int* data = storage.data<int>();
  borrow(data + 1, {n}, device()).assign(borrow(data, {n}, device()));
  CHECK(identical(storage, tabulate(i32, {n + 1}, [](std::int64_t i) { return i == 0 ? 0 : i - 1; })));

  // Widening in place starts at the same address, but each write runs ahead of the reads.
  const Tensor wide = empty({n}, i64, device());
  const Tensor narrow = borrow(wide.data<std::int64_t>(), {n}, i32, row_major, device());
  narrow.assign(arange(n));
  wide.assign(narrow);
  CHECK(identical(wide, iota(i64, {n})));
}

TEST_CASE("overlap is checked at every call, not once for each formula") {
  const std::int64_t n = 1024;
  const auto flip_into = [](const Tensor& to, const Tensor& from) { to.assign(from(reversed)); };
  const Tensor a = iota(i32, {n});
  const Tensor b = empty({n}, i32, device());
  flip_into(b, a);
  flip_into(b, b);
  CHECK(identical(a, b));
}

TEST_CASE("interleaved views of one buffer do not disturb each other") {
  const Tensor x = iota(i32, {6});
  const Tensor even = x(slice(0, none, 2));
  const Tensor odd = x(slice(1, none, 2));
  assign({{even, odd}, {odd, even}});
  CHECK(show(x) == "i32 [1, 0, 3, 2, 5, 4]");
}

TEST_CASE("a write never strays past the end of a row, however wide the vectors are") {
  for (const DType dtype : {bool_, f32}) {
    for (const std::int64_t length : {1, 15, 67, 129}) {
      const Tensor x = tabulate(dtype, {3, 130}, [](std::int64_t) { return 0; });
      x(slice(0, 2), slice(0, length)).assign(true);
      CHECK(identical(x, tabulate(dtype, {3, 130}, [&](std::int64_t i) { return i < 260 && i % 130 < length; })));
    }
  }
}

TEST_CASE("a refused assignment writes nothing") {
  const Tensor a = tensor(f32, {1, 2});
  const Tensor b = tensor(f32, {1, 2, 3});
  CHECK(ERROR_OF(assign({{a, 0}, {b, a}})) != "no error");
  CHECK(show(a) == "f32 [1, 2]");
}

}  // namespace
}  // namespace test
