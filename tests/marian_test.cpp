// The 39 pairs of a map and a reducer that the Marian toolkit writes by hand, each as one expression and one launch.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "oracle/random.hpp"

namespace test {
namespace {

using namespace weft;
using std::abs, std::cos, std::exp, std::sin;

double sigmoid(double x) { return 1 / (1 + exp(-x)); }
double sign(double x) { return (x > 0) - (x < 0); }
double square(double x) { return x * x; }
double where(bool condition, double a, double b) { return condition ? a : b; }

enum class Reducer : std::uint8_t { sum, prod, min, max, logaddexp };

struct Pair {
  Pair(auto map, Reducer by = Reducer::sum) : formula(map), on_host(map), reducer(by) {}

  Expr (*formula)(const Expr&, const Expr&, const Expr&);
  double (*on_host)(const double&, const double&, const double&);
  Reducer reducer;
};

#define MAP(...) \
  []<class T>(const T& x1, [[maybe_unused]] const T& x2, [[maybe_unused]] const T& x3) -> T { return __VA_ARGS__; }

/// In Marian's order.
std::vector<Pair> pairs() {
  return {
      MAP(2 * x1 * x2),
      MAP(0.5 * (1 / x1) * x2),
      MAP(x1 * (1 - x2 * x2)),
      MAP(x1 * x2),
      MAP(1.5 * x1),
      MAP(x1 * 1 / x2),
      MAP(-x1 * x2 / (x3 * x3)),
      MAP(-x1),
      MAP(x1 * (x3 + sigmoid(x2) * (1 - x3))),
      MAP(x1 * exp(x2)),
      MAP(x1 * (1 / x2)),
      MAP(x1 * where(x2 > 0, 1, 0.25)),
      MAP(x1 * (x2 > 0)),
      MAP(x1 * x2 * (1 - x2)),
      MAP((abs(x1) < 1) * x2),
      MAP((x2 < x3) * x1),
      MAP((x2 >= x3) * x1),
      MAP(x1 * sigmoid(x3 - x2)),
      MAP((x2 > x3) * x1),
      MAP((x2 <= x3) * x1),
      MAP(x1 * sigmoid(x2 - x3)),
      MAP(x1 / x2),
      {MAP(x1), Reducer::min},
      {MAP(x1), Reducer::max},
      {MAP(x1), Reducer::prod},
      {MAP(x1), Reducer::logaddexp},
      MAP((x1 == x2) * x3),
      MAP(x1 * exp(x2 - x3)),
      MAP(x1 * x2 / x3),
      MAP(x1 * 2 * x2),
      MAP(x1 * (1.75 * x3 + sigmoid(1.75 * x2) * (1 - 1.75 * x3))),
      MAP(x1),
      MAP(x1 * x1),
      MAP(sign(x1) * x2),
      MAP(abs(x1 - x2)),
      MAP(x1 * cos(x2)),
      {MAP(abs(x1)), Reducer::max},
      MAP(x1 * -sin(x2)),
      MAP(x1 / square(cos(x2))),
  };
}

constexpr double scale = 0.75;
constexpr double initial = 0.5;

Expr accumulated(Reducer reducer, const Tensor& out, const Expr& mapped, const Axes& axes) {
  switch (reducer) {
    case Reducer::sum: return out + scale * sum_to(mapped, out.shape());
    case Reducer::prod: return out * (scale * prod(mapped, axes, keepdims));
    case Reducer::min: return minimum(out, scale * min(mapped, axes, keepdims));
    case Reducer::max: return maximum(out, scale * max(mapped, axes, keepdims));
    default: return logaddexp(out, scale * logsumexp(mapped, axes, keepdims));
  }
}

double combine(Reducer reducer, double a, double b) {
  switch (reducer) {
    case Reducer::sum: return a + b;
    case Reducer::prod: return a * b;
    case Reducer::min: return std::min(a, b);
    case Reducer::max: return std::max(a, b);
    default: return std::log(exp(a) + exp(b));
  }
}

/// Three inputs of 3 x 5 x 20, the last of them broadcast.
class Problem {
 public:
  Problem(DType dtype, const Dims& axes) : dtype_(dtype), axes_(axes) {
    // Sixteenths near 1 or -1, so that some tie and their product stays within f16.
    Random random(1);
    const auto draw = [&](std::int64_t) {
      const int direction = random.one_of({-1, 1});
      return direction * random.between(11, 22) / 16.0L;
    };
    for (const Shape& own : {shape_, shape_, Shape{5, 20}}) {
      inputs_.push_back(tabulate(dtype, own, draw));
      on_host_.push_back(inputs_.back().to_vector<double>());
    }
    for (const std::int64_t axis : axes) kept_[axis] = 1;
  }

  /// Storage may be in f16, but arithmetic is in f32.
  Assignment assignment(const Pair& pair) const {
    const Tensor out = tabulate(dtype_, kept_, [](std::int64_t) { return initial; });
    const Expr mapped = pair.formula(inputs_[0].astype(f32), inputs_[1].astype(f32), inputs_[2].astype(f32));
    return {out, accumulated(pair.reducer, out, mapped, axes_)};
  }

  reference::Array expected(const Pair& pair) const {
    Strides strides = reference::row_major_strides(kept_);
    for (const std::int64_t axis : axes_) strides[axis] = 0;
    std::vector<std::vector<double>> terms(reference::count_of(kept_));
    for (std::size_t i = 0; const std::int64_t place : reference::positions(shape_, strides, 0)) {
      terms[place].push_back(pair.on_host(on_host_[0][i], on_host_[1][i], on_host_[2][i % on_host_[2].size()]));
      ++i;
    }
    reference::Array result{dtype_, kept_, {}};
    for (const std::vector<double>& row : terms) {
      const auto by = [&](double a, double b) { return combine(pair.reducer, a, b); };
      const double value = by(initial, scale * std::accumulate(row.begin() + 1, row.end(), row.front(), by));
      const double magnitude =
          std::accumulate(row.begin(), row.end(), 1.0, [](double a, double b) { return a + abs(b); });
      const Number slack = 8 * reference::epsilon(f32) * magnitude * (pair.reducer == Reducer::prod ? abs(value) : 1);
      result.elements.push_back(reference::widen(dtype_, reference::exactly(value), slack));
    }
    return result;
  }

 private:
  DType dtype_;
  Dims axes_;
  Shape shape_{3, 5, 20};
  Shape kept_ = shape_;
  std::vector<Tensor> inputs_;
  std::vector<std::vector<double>> on_host_;
};

TEST_CASE("each of Marian's pairs accumulates into its output in one launch") {
  const std::vector<Pair> all_pairs = pairs();
  REQUIRE(all_pairs.size() == 39);
  for (const DType dtype : {f32, f16}) {
    for (const Dims& axes : {Dims{0, 1, 2}, Dims{2}, Dims{0, 1}}) {
      INFO(to_string(dtype), " over ", to_string(axes));
      const Problem problem(dtype, axes);
      std::vector<Assignment> assignments;
      for (const Pair& pair : all_pairs) {
        const Assignment& each = assignments.emplace_back(problem.assignment(pair));
        INFO("pair ", assignments.size());
        // The shim is slow to compile, so there each pair is planned alone, and all are run together.
        if (emulated()) {
          CHECK(explain(each.value).find("2. kernel") == std::string::npos);
        } else {
          CHECK(COST_OF(assign({each})).launches == 1);
        }
      }
      if (emulated()) assign(assignments);
      for (std::size_t i = 0; i < all_pairs.size(); ++i) {
        CHECK_MESSAGE(mismatch(assignments[i].destination, problem.expected(all_pairs[i])) == "", "pair ", i + 1);
      }
    }
  }
}

}  // namespace
}  // namespace test
