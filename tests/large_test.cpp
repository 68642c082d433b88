// Sizes past the limits of a GPU's grid and of 32-bit indices, and going on after a bad index.
#include "support.hpp"

namespace test {
namespace {

using namespace weft;

TEST_CASE("there may be more than 65,535 rows, or batches") {
  constexpr std::int64_t rows = 70'001;
  const Tensor x = tabulate(f32, {rows, 3}, [](std::int64_t i) { return i / 3 + i % 3; });
  const auto for_each_row = [](auto value) { return tabulate(f32, {rows}, value); };
  CHECK(identical(sum(x, 1), for_each_row([](std::int64_t row) { return 3 * row + 3; })));
  CHECK(identical(x.T().copy()(2), for_each_row([](std::int64_t row) { return row + 2; })));
  CHECK(identical(x - max(x, 1, keepdims), tabulate(f32, {rows, 3}, [](std::int64_t i) { return i % 3 - 2; })));
  const Tensor twos = tabulate(f32, {rows, 3, 1}, [](std::int64_t) { return 2; });
  CHECK(identical(matmul(x(all, newaxis), twos).reshape({rows}),
                  for_each_row([](std::int64_t row) { return 6 * row + 6; })));
}

TEST_CASE("more than 65,535 rows may each be long enough for a block" * doctest::skip(emulated())) {
  constexpr std::int64_t rows = 70'001;
  const Expr row = arange(rows, i32, device());
  const Tensor sums = sum(row(all, newaxis) + arange(4097, i32), 1);
  CHECK(identical(sums, tabulate(i64, {rows}, [](std::int64_t i) { return (i + 2048) * 4097; })));
}

// It takes 4 GiB, which a GPU can be expected to have free, and a machine that runs the other tests cannot.
TEST_CASE("a stored tensor may have more than 2^31 elements" *
          doctest::skip(emulated() || (on_cpu() && std::getenv("WEFT_TEST_LARGE") == nullptr))) {
  constexpr std::int64_t columns = 65'537;
  constexpr std::int64_t rows = 32'769;
  constexpr std::int64_t count = rows * columns;
  static_assert(count > std::int64_t{1} << 31);
  const Tensor x = astype(arange(count, {}, device()) % 7, u8);
  x += 1;
  CHECK(x(-1).item<int>() == (count - 1) % 7 + 1);
  CHECK(sum(x).item<std::int64_t>() == count / 7 * 28 + count % 7 * (count % 7 + 1) / 2);

  x(-2).assign(200);
  CHECK(argmax(x).item<std::int64_t>() == count - 2);
  CHECK(show(take(x, tensor(i64, {count - 2, 3}))) == "u8 [200, 4]");
  const Tensor matrix = x.reshape({rows, columns});
  CHECK(argmax(max(matrix, 1)).item<std::int64_t>() == rows - 1);
  CHECK(argmax(max(matrix, 0)).item<std::int64_t>() == columns - 2);
  CHECK(matrix.T().copy()(-2, -1).item<int>() == 200);
}

TEST_CASE("after a bad index the device works, reports it only once, and has written nowhere else") {
  const Tensor storage = iota(f32, {9});
  const Tensor x = storage(slice(3, 6));
  const auto error_in = [](const std::function<void()>& action) { return ERROR_OF(action(), synchronize(device())); };
  for (const std::int64_t bad : {std::int64_t{3}, std::int64_t{-4}, std::int64_t{1} << 40, INT64_MIN}) {
    const std::string expected = "index: " + std::to_string(bad) + " is out of range for an axis of extent 3";
    const Tensor at = tensor(i64, {static_cast<Number>(bad)});
    CHECK(error_in([&] { Tensor(take(x, at)); }) == expected);
    CHECK(error_in([] {}) == "no error");
    CHECK(error_in([&] { x.assign(scatter(x, at, 99)); }) == expected);
    CHECK(show(storage(slice(0, 3))) + show(storage(slice(6, 9))) == "f32 [0, 1, 2]f32 [6, 7, 8]");
    CHECK(show(take(storage, tensor(i64, {8}))) == "f32 [8]");
  }
}

}  // namespace
}  // namespace test
