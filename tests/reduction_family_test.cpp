// Each family of reductions as a one-liner, for every dtype and subset of axes, with strided inputs and outputs.
#include <algorithm>
#include <cmath>

#include "oracle/random.hpp"

namespace test {
namespace {

using namespace weft;

/// The elements that one result is made from.
struct Row {
  std::vector<double> x;
  std::vector<double> y;

  double size() const { return static_cast<double>(x.size()); }
  /// `step` takes the total so far, an element of each input, and its position.
  double fold(double total, const std::function<double(double, double, double, double)>& step) const {
    for (std::size_t i = 0; i < x.size(); ++i) total = step(total, x[i], y[i], static_cast<double>(i));
    return total;
  }
};

struct Operands {
  Expr x;
  Expr y;
  /// The same as reals, since unsigned differences would wrap.
  Expr u;
  Expr v;
  /// Row-major positions within the reduced axes.
  Expr position;
  Axes axes;
};

struct Member {
  std::string text;
  Expr (*formula)(const Operands&);
  double (*on_host)(const Row&);
};

#define MEMBER(one_liner, expected)                            \
  Member {                                                     \
    #one_liner,                                                \
        [](const Operands& operands) {                         \
          const auto& [x, y, u, v, position, axes] = operands; \
          return one_liner;                                    \
        },                                                     \
        [](const Row& row) -> double { return expected; }      \
  }
#define FOLD(start, ...)                                                                                              \
  row.fold(start,                                                                                                     \
           [&](double t, [[maybe_unused]] double x, [[maybe_unused]] double y, [[maybe_unused]] double i) -> double { \
             return __VA_ARGS__;                                                                                      \
           })
#define SUM(...) FOLD(0, t + (__VA_ARGS__))

double first_largest(const Row& row, double (*key)(double)) {
  return static_cast<double>(std::ranges::max_element(row.x, {}, key) - row.x.begin());
}

double squared_deviations(const Row& row) {
  const double centre = SUM(x) / row.size();
  return SUM((x - centre) * (x - centre));
}

std::vector<Member> members() {
  return {
      // In the same type, or a wider one for integers.
      MEMBER(sum(x, axes), SUM(x)),
      MEMBER(prod(where(position < 9, x, true), axes), FOLD(1, i < 9 ? t * x : t)),
      MEMBER(max(x, axes), FOLD(-inf, std::max(t, x))),
      MEMBER(min(x, axes), FOLD(inf, std::min(t, x))),
      MEMBER(sum(abs(x), axes), SUM(std::abs(x))),
      MEMBER(max(abs(x), axes), FOLD(0, std::max(t, std::abs(x)))),
      MEMBER(min(abs(x), axes), FOLD(inf, std::min(t, std::abs(x)))),
      // Floating.
      MEMBER(mean(x, axes), SUM(x) / row.size()),
      MEMBER(mean(abs(x), axes), SUM(std::abs(x)) / row.size()),
      MEMBER(vector_norm(x, axes, {}, 1), SUM(std::abs(x))),
      MEMBER(vector_norm(x, axes), std::sqrt(SUM(x * x))),
      MEMBER(vector_norm(x, axes, {}, 2.5), std::pow(SUM(std::pow(std::abs(x), 2.5)), 0.4)),
      MEMBER(vector_norm(x, axes, {}, inf), FOLD(0, std::max(t, std::abs(x)))),
      MEMBER(vector_norm(x, axes, {}, -inf), FOLD(inf, std::min(t, std::abs(x)))),
      MEMBER(vector_norm(x, axes, {}, 0), SUM(x != 0)),
      MEMBER(sum(square(x), axes), SUM(x * x)),
      MEMBER(-sum(where(u > 0, u * log(u), 0), axes), -SUM(x > 0 ? x * std::log(x) : 0)),
      MEMBER(logsumexp(x, axes), std::log(SUM(std::exp(x)))),
      // Boolean, and counting.
      MEMBER(any(x, axes), SUM(x != 0) > 0),
      MEMBER(all(x, axes), SUM(x == 0) == 0),
      MEMBER(all(isfinite(u / v), axes), SUM(y == 0) == 0),
      MEMBER(any(isnan(u / v), axes), SUM(x == 0 && y == 0) > 0),
      MEMBER(any(isinf(u / v), axes), SUM(x != 0 && y == 0) > 0),
      MEMBER(all(x > 0, axes), SUM(x <= 0) == 0),
      MEMBER(count_nonzero(x, axes), SUM(x != 0)),
      MEMBER(count_nonzero(!x, axes), SUM(x == 0)),
      MEMBER(count_nonzero(x >= 1, axes), SUM(x >= 1)),
      // Positions.
      MEMBER(argmax(x, axes), first_largest(row, [](double x) { return x; })),
      MEMBER(argmin(x, axes), first_largest(row, [](double x) { return -x; })),
      MEMBER(argmax(abs(x), axes), first_largest(row, [](double x) { return std::abs(x); })),
      MEMBER(argmin(abs(x), axes), first_largest(row, [](double x) { return -std::abs(x); })),
      MEMBER(where(any(x == 1, axes), argmax(x == 1, axes), -1), FOLD(-1, t < 0 && x == 1 ? i : t)),
      MEMBER(max(where(x == 1, position, -1), axes), FOLD(-1, x == 1 ? i : t)),
      // Of two inputs.
      MEMBER(sum(x * y, axes), SUM(x * y)),
      MEMBER(vector_norm(u - v, axes, {}, 1), SUM(std::abs(x - y))),
      MEMBER(vector_norm(u - v, axes), std::sqrt(SUM((x - y) * (x - y)))),
      MEMBER(1 - sum(u * v, axes) / (vector_norm(u, axes) * vector_norm(v, axes)),
             1 - SUM(x * y) / std::sqrt(SUM(x * x) * SUM(y * y))),
      MEMBER(1 - sum(minimum(x, y), axes) / sum(maximum(x, y), axes), 1 - SUM(std::min(x, y)) / SUM(std::max(x, y))),
      MEMBER(count_nonzero(x != y, axes), SUM(x != y)),
      // Statistics.
      MEMBER(var(x, axes), squared_deviations(row) / row.size()),
      MEMBER(var(x, axes, Correction{1}), squared_deviations(row) / (row.size() - 1)),
      MEMBER(stddev(x, axes), std::sqrt(squared_deviations(row) / row.size())),
      MEMBER(stddev(x, axes, Correction{1}), std::sqrt(squared_deviations(row) / (row.size() - 1))),
  };
}

/// The inputs are transposed and reversed, and each output takes every other element of its storage.
void check_members(DType dtype, const Dims& axes) {
  Random random(7);
  const auto draw = [&](std::int64_t) {
    return random.between(reference::lowest(dtype) < 0 ? -2 : 0, dtype == bool_ ? 1 : 2);
  };
  const Shape shape{3, 4, 5};
  const Tensor x = tabulate(dtype, {5, 4, 3}, draw).T();
  const Tensor y = flip(tabulate(dtype, shape, draw), 1);

  Shape reduced = Shape::filled(shape.size(), 1);
  Shape kept = shape;
  for (const std::int64_t axis : axes) std::swap(reduced[axis], kept[axis]);
  const std::int64_t count = reference::count_of(kept);
  std::vector<Row> rows;
  const std::vector<double> xs = x.to_vector<double>();
  const std::vector<double> ys = y.to_vector<double>();
  const Strides strides = reference::row_major_strides(shape);
  for (const std::int64_t start : reference::positions(kept, strides, 0)) {
    Row& row = rows.emplace_back();
    for (const std::int64_t i : reference::positions(reduced, strides, start)) {
      row.x.push_back(xs[i]);
      row.y.push_back(ys[i]);
    }
  }

  const DType real = reference::is_real(dtype) ? dtype : f32;
  const Operands operands{x,   y, x.astype(real), y.astype(real), arange(reference::count_of(reduced)).reshape(reduced),
                          axes};
  const std::vector<Member> table = members();
  std::vector<Assignment> assignments;
  for (const Member& member : table) {
    const Expr value = member.formula(operands);
    const Tensor storage = empty({count, 2}, value.dtype(), device());
    assignments.push_back({storage(all, 1).reshape(value.shape()), value});
  }
  assign(assignments);

  for (std::size_t i = 0; i < table.size(); ++i) {
    const Tensor& result = assignments[i].destination;
    reference::Array expected{result.dtype(), result.shape(), {}};
    for (const Row& row : rows) {
      const Number value = table[i].on_host(row);
      const Number slack = 4 * reference::epsilon(result.dtype()) * (std::isfinite(value) ? std::abs(value) + 1 : 0);
      const bool is_real = reference::is_real(result.dtype());
      expected.elements.push_back(is_real ? reference::widen(result.dtype(), reference::exactly(value), slack)
                                          : reference::exactly(value + 0));
    }
    CHECK_MESSAGE(mismatch(result, expected) == "", table[i].text, " of ", to_string(dtype), " over ", to_string(axes));
  }
}

TEST_CASE("each family of reductions, for every dtype") {
  for (const DType dtype : reference::dtypes) {
    if (!emulated() || dtype == u8 || dtype == bf16) check_members(dtype, {0, 2});
  }
}

TEST_CASE("each family of reductions, over every subset of axes" * doctest::skip(emulated())) {
  for (const Dims& axes : std::vector<Dims>{{0}, {1}, {2}, {0, 1}, {1, 2}, {0, 1, 2}}) check_members(f32, axes);
}

TEST_CASE("distances are taken pair by pair, one against all, or for all pairs, and their sums share a launch") {
  const Tensor a = matrix(f32, {{3, 4}, {0, -2}});
  const Tensor b = matrix(f32, {{6, 8}, {1, 0}});
  const auto similarity = [](const Expr& p, const Expr& q) {
    return vecdot(p, q) / (vector_norm(p, -1) * vector_norm(q, -1));
  };
  CHECK(COST_OF(eval(similarity(a, b))).launches == 1);
  check_examples({
      {similarity(a, b), "f32 [1, 0]"},
      {similarity(a(0), b), "f32 [1, 0.6]"},
      {similarity(a(all, newaxis), b), "f32 [[1, 0.6], [-0.8, 0]]"},
  });
}

}  // namespace
}  // namespace test
