// Every cast and every exact function, at the edges of every dtype, against the oracle.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "oracle/reference.hpp"

namespace test {
namespace {

using namespace reference;
using weft::Expr, weft::Tensor;

/// Formulas that are evaluated together, each beside what the oracle expects.
class Batch {
 public:
  /// False, with nothing added, if the oracle has no answer.
  bool add(std::string name, const std::function<Expr()>& formula, const std::function<Array()>& expected) {
    try {
      expected_.push_back(expected());
    } catch (const Undecided&) {
      return false;
    }
    formulas_.push_back(formula());
    names_.push_back(std::move(name));
    return true;
  }

  void check() const {
    REQUIRE(!formulas_.empty());
    const std::vector<Tensor> results = eval(formulas_);
    for (std::size_t i = 0; i < results.size(); ++i) CHECK_MESSAGE(mismatch(results[i], expected_[i]) == "", names_[i]);
  }

 private:
  std::vector<std::string> names_;
  std::vector<Expr> formulas_;
  std::vector<Array> expected_;
};

struct Operand {
  Operand(DType dtype, const std::vector<Number>& values)
      : actual(tensor(dtype, values)), expected(from_values(dtype, actual.shape(), values)) {}

  /// For functions that read the sign of a NaN, which the oracle does not follow.
  Operand without_nan() const {
    std::vector<Number> numbers = values(actual);
    std::ranges::replace_if(numbers, [](Number x) { return std::isnan(x); }, 1);
    return {actual.dtype(), numbers};
  }

  Tensor actual;
  Array expected;
};

/// Each of `left` against each of `right`. A function that the oracle refuses must be refused by weft too.
void add_binary(Batch& batch, std::span<const Binary> functions, const Operand& left, const Operand& right) {
  const Array column = reshape(left.expected, {left.actual.size(), 1});
  const Tensor a = left.actual(weft::all, weft::newaxis);
  const Operand numbers = right.without_nan();
  for (const Binary& function : functions) {
    const std::string name =
        fmt::format("{} of {} and {}", function.name, to_string(a.dtype()), to_string(right.actual.dtype()));
    const auto add = [&](const Operand& b) {
      return batch.add(
          name, [&] { return function.formula(a, b.actual); }, [&] { return function.expected(column, b.expected); });
    };
    if (!add(right) && !add(numbers)) CHECK_MESSAGE(ERROR_OF(function.formula(a, right.actual)) != "no error", name);
  }
}

void check_binary(const Operand& x) {
  Batch batch;
  for (const auto functions : {arithmetic_functions(), rarer_functions(), logical_functions()}) {
    add_binary(batch, functions, x, x);
  }
  batch.check();
}

void check_unary(const Operand& x) {
  Batch batch;
  const Operand numbers = x.without_nan();
  for (const Unary& function : exact_unary_functions()) {
    const std::string name = fmt::format("{} of {}", function.name, to_string(x.actual.dtype()));
    const auto add = [&](const Operand& a) {
      return batch.add(name, [&] { return function.formula(a.actual); }, [&] { return function.expected(a.expected); });
    };
    if (!add(x) && !add(numbers)) CHECK_MESSAGE(ERROR_OF(function.formula(x.actual)) != "no error", name);
  }
  batch.check();
}

void check_casts(const Operand& x, std::span<const DType> targets) {
  Batch batch;
  for (const DType to : targets) {
    batch.add(
        fmt::format("{} to {}", to_string(x.actual.dtype()), to_string(to)), [&] { return x.actual.astype(to); },
        [&] { return astype(x.expected, to); });
  }
  batch.check();
}

/// Adds the value of `dtype` nearest to `x`, and its two neighbours.
void add_near(std::vector<Number>& values, DType dtype, Number x) {
  const Number nearest = cast(x, weft::f64, dtype);
  values.push_back(nearest);
  for (const Number way : {-1, 1}) {
    values.push_back(is_real(dtype) ? next_after(dtype, nearest, way * inf) : cast(nearest + way, weft::f64, dtype));
  }
}

/// Values of `dtype` around the edges of all dtypes, and around ties between reals of each magnitude.
std::vector<Number> hard_to_cast(DType dtype) {
  std::vector<Number> values;
  for (const DType target : dtypes) {
    for (const Number edge : edges(target)) add_near(values, dtype, edge);
    if (!is_real(target)) continue;
    for (const Number base : {0.0L, smallest(target), 1.0L, 0x1p12L, 0x1p25L, 0x1p30L, 0x1p31L, 0x1p54L, 0x1p62L,
                              0x1p63L, largest(target)}) {
      for (const Number steps : {-0.25, 0.5, 1.5}) {
        for (const int sign : {-1, 1}) add_near(values, dtype, sign * (base + steps * spacing(target, base)));
      }
    }
  }
  return values;
}

/// Every finite value that is not negative, in order.
std::vector<Number> all_magnitudes(DType dtype) {
  std::vector<Number> values;
  for (Number x = 0; x <= largest(dtype); x += spacing(dtype, x)) values.push_back(x);
  return values;
}

TEST_CASE("every cast, at the edges of every dtype") {
  for (const DType from : dtypes) check_casts({from, hard_to_cast(from)}, dtypes);
}

TEST_CASE("functions of one operand, at the edges of every dtype") {
  for (const DType dtype : dtypes) check_unary({dtype, edges(dtype)});
}

TEST_CASE("functions of two operands, at every pair of edges") {
  for (const DType dtype : dtypes) {
    if (width(dtype) > 8 || dtype == weft::bool_) check_binary({dtype, edges(dtype)});
  }
}

TEST_CASE("functions of two operands, for every pair of 8-bit integers") {
  for (const DType dtype : {weft::i8, weft::u8}) {
    std::vector<Number> all(256);
    for (std::size_t bits = 0; bits < all.size(); ++bits) all[bits] = wrap(dtype, bits);
    check_binary({dtype, all});
  }
}

TEST_CASE("integers compare exactly across signedness") {
  using namespace weft;
  Batch batch;
  for (const auto& [a, b] : {std::pair(u64, i64), {i64, u64}, {i8, u64}, {u32, i32}, {i8, u8}}) {
    add_binary(batch, logical_functions().first(6), {a, edges(a)}, {b, edges(b)});
  }
  batch.check();
}

TEST_CASE("16-bit reals widen exactly and round once at every tie, with each instruction set") {
  for (const DType half : {weft::f16, weft::bf16}) {
    std::vector<Number> all = all_magnitudes(half);
    std::vector<Number> near_ties_f32;
    std::vector<Number> near_ties_f64;
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Number tie = (all[i] + spacing(half, all[i]) / 2) * (i % 3 == 0 ? -1 : 1);
      add_near(near_ties_f32, weft::f32, tie);
      add_near(near_ties_f64, weft::f64, tie);
    }
    for (std::size_t i = all.size(); i-- > 0;) all.push_back(-all[i]);
    all.insert(all.end(), {inf, -inf, nan});

    Batch batch;
    for (const Operand& x : {Operand(half, all),
                             {weft::f32, near_ties_f32},
                             {weft::f64, near_ties_f64},
                             {weft::i64, hard_to_cast(weft::i64)},
                             {weft::u64, hard_to_cast(weft::u64)}}) {
      const DType to = x.actual.dtype() == half ? weft::f32 : half;
      batch.add(
          fmt::format("{} to {}", to_string(x.actual.dtype()), to_string(to)), [&] { return x.actual.astype(to); },
          [&] { return astype(x.expected, to); });
    }
    for_each_isa([&] { batch.check(); });

    const auto on_host = [&](double x) -> Number {
      return half == weft::f16 ? float{weft::float16(x)} : weft::bfloat16(x);
    };
    CHECK(std::ranges::equal(near_ties_f64, near_ties_f64, {}, on_host, [&](Number x) { return round_to(half, x); }));
  }
}

TEST_CASE("each fused operation on 16-bit reals is rounded, with each instruction set") {
  Batch batch;
  for (const DType half : {weft::f16, weft::bf16}) {
    const Operand a(half, hard_to_cast(half));
    const Operand b(half, values(noise(half, a.actual.shape())));
    const Array tenth = from_scalar(0.1);
    batch.add(
        std::string(to_string(half)),
        [&] { return ((a.actual * b.actual + b.actual) / a.actual * 0.1).astype(weft::f32); },
        [&] {
          return astype(multiply(divide(add(multiply(a.expected, b.expected), b.expected), a.expected), tenth),
                        weft::f32);
        });
  }
  for_each_isa([&] { batch.check(); });
}

// Rounding adds to the low bits, and that would carry a NaN with all of them set round to zero.
TEST_CASE("a NaN of any bits, or one that maximum makes, survives rounding to bf16") {
  const Tensor nans = bitcast(tensor(weft::u16, {0x7f81, 0x7fff, 0xff81, 0xffff}), weft::bf16);
  const Tensor wide = bitcast(tensor(weft::u32, {0x7f800001, 0x7fffffff, 0xff800001, 0xffffffff}), weft::f32);
  const Tensor x = tensor(weft::bf16, {-0.0, 0, 1, inf});
  const std::string all_nan = "bf16 [nan, nan, nan, nan]";
  for_each_isa([&] {
    check_examples({{nans * x + 1, all_nan},
                    {maximum(nans, x) + 1, all_nan},
                    {minimum(x, nans * x) * x, all_nan},
                    {wide.astype(weft::bf16) + x, all_nan},
                    {maximum(x, -1) * 3 + x, "bf16 [-0, 0, 4, inf]"}});
  });
}

TEST_CASE("rounding functions and saturating casts agree between instruction sets") {
  for_each_isa([] {
    for (const DType dtype : {weft::f32, weft::f64}) {
      check_unary({dtype, edges(dtype)});
      check_casts({dtype, hard_to_cast(dtype)}, std::array{weft::i8, weft::u32, weft::i64, weft::u64});
    }
  });
}

}  // namespace
}  // namespace test
