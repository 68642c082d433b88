// Transposes, which a CPU's tiles do in blocks of vectors.
#include "oracle/products.hpp"

namespace test {
namespace {

using namespace weft;

TEST_CASE("a transposed operand is read in blocks" * doctest::skip(!on_cpu())) {
  const Tensor x = zeros({100, 100}, f32);
  CHECK(explain(x + x.T()).find("transposed in blocks") != std::string::npos);
  CHECK(explain(x + x).find("transposed in blocks") == std::string::npos);
}

TEST_CASE("random transposes, around the sizes of blocks and tiles" * doctest::skip(emulated())) {
  for_each_isa([] {
    for (std::uint64_t seed = 0; seed < 12; ++seed) {
      Random random(100 * static_cast<std::uint64_t>(isa()) + seed);
      const DType dtype = random.one_of({f32, f32, f64, f16, i8, i64});
      const auto extent = [&] { return random.one_of({16, 32, 64, 128, 512}) + random.between(-1, 17); };
      const Shape shape{random.between(1, 2), extent(), extent()};
      INFO(to_string(dtype), to_string(shape));
      const Tensor a = whole_numbers(dtype, shape);
      const Tensor b = whole_numbers(dtype, {shape[0], shape[2], shape[1]}, 1);
      const Known expected = contraction({known(a), known(b), known(b(0))}, {"bij", "bji", "ji"}, "bij");
      CHECK(difference(a * matrix_transpose(b) * b(0).T(), expected) == "");
    }
  });
}

TEST_CASE("lanes across short rows read each row's own elements" * doctest::skip(emulated())) {
  for_each_isa([] {
    std::vector<Expr> sums;
    std::vector<Known> expected;
    for (std::int64_t length = 2; length <= 9; ++length) {
      const Tensor x = whole_numbers(length % 3 == 0 ? f64 : f32, {64 + length, length});
      sums.push_back(sum(x * x(0), 1));
      expected.push_back(product(known(x), known(x(0))));
    }
    const ScheduleScope across({.axis = 0});
    for (std::size_t each = 0; each < sums.size(); ++each) CHECK(difference(sums[each], expected[each]) == "");
  });
}

/// Stored with its axes in a random order, and perhaps with gaps after its rows.
Tensor scrambled(Random& random, DType dtype, const Shape& shape, unsigned seed) {
  std::vector<int> order{0, 1, 2};
  if (random.between(0, 1) == 0) std::swap(order[random.between(0, 1)], order[2]);
  const std::int64_t gap = random.one_of({0, 0, 0, 3});
  const Tensor stored = whole_numbers(dtype, {shape[order[0]], shape[order[1]], shape[order[2]] + gap}, seed);
  return permute_dims(stored(all, all, slice(0, shape[order[2]])), {order[0], order[1], order[2]});
}

TEST_CASE("short rows pass through blocks unchanged, in and out" * doctest::skip(!on_cpu())) {
  int staged = 0;
  for_each_isa([&] {
    for (std::uint64_t seed = 0; seed < 16; ++seed) {
      Random random(1000 * static_cast<std::uint64_t>(isa()) + seed);
      const DType dtype = random.one_of({f32, f32, f32, f64, f16, i8, i64, bool_});
      const Shape shape{random.between(2, 3), random.between(16, 150),
                        random.one_of({2, 2, 2, 2, 24}) + random.between(0, 15)};
      const Tensor a = scrambled(random, dtype, shape, 0);
      const Tensor b = scrambled(random, dtype, shape, 1);
      const Tensor result = scrambled(random, dtype, shape, 2);
      // An operand that repeats along the middle axis keeps that a loop of its own.
      const Tensor first = a(all, slice(0, 1));
      const Expr formula = maximum(a * b, max(b, 2, keepdims)) * first;
      const Expr distances = sum(astype(a(0, all, newaxis), f64) * b(1), 2);
      INFO(to_string(dtype), to_string(shape), " seed ", seed);
      const auto [expected, expected_distances, expected_update] = [&] {
        const ScheduleScope plainly({.lanes = 1, .stage = false});
        return eval(formula, distances, maximum(formula, first));
      }();

      const ScheduleScope across({.axis = 1});
      staged += static_cast<int>(explain(formula).find("transposed in blocks") != std::string::npos);
      result.assign(formula);
      CHECK(identical(result, expected));
      CHECK(identical(distances, expected_distances));
      result.assign(maximum(result, first));
      CHECK(identical(result, expected_update));
    }
  });
  CHECK(staged > 4);
}

TEST_CASE("the channels of an 8-bit image pass through blocks too" * doctest::skip(!on_cpu())) {
  const Tensor image = tabulate(u8, {61, 67, 3}, [](std::int64_t i) { return i % 251; });
  const Tensor shift = tensor(u8, {0, 1, 2});
  for_each_isa([&] {
    CHECK(explain(image + shift).find("transposed in blocks") != std::string::npos);
    CHECK(identical(image + shift, tabulate(u8, {61, 67, 3}, [](std::int64_t i) { return i % 251 + i % 3; })));
  });
}

TEST_CASE("a large transpose, whose rows are not aligned" * doctest::skip(emulated())) {
  const std::int64_t rows = 2051;
  const std::int64_t columns = 2565;
  const Tensor x = arange(rows * columns, i32, device()).reshape({rows, columns});
  const Tensor y = x.T().copy();
  CHECK(all(y == arange(columns)(all, newaxis) + arange(rows) * columns).item<bool>());
}

}  // namespace
}  // namespace test
