// Complex tensors and numbers in the rest of the language: memory, promotion, views, jit, and fusion.
#include <array>
#include <complex>

#include "support.hpp"

namespace test {
namespace {

using namespace weft;
using namespace std::complex_literals;
using Single = std::complex<float>;
using Double = std::complex<double>;

constexpr Slice reversed = slice(none, none, -1);

Tensor singles(const std::vector<Double>& values) {
  return asarray(std::vector<Single>(values.begin(), values.end()), device());
}

/// Small integers, on which arithmetic is exact.
template <class Complex>
std::vector<Complex> lattice(int count) {
  std::vector<Complex> points;
  for (int i = 0; i < count; ++i) points.emplace_back(i % 101 - 50, i % 37 + 1);
  return points;
}

TEST_CASE("std::complex is borrowed in place" * doctest::skip(!on_cpu())) {
  std::array<Single, 4> data{{{1, 2}, {3, 4}, {5, 6}, {7, 8}}};
  const Tensor z = borrow(data.data(), {2, 2}, column_major);
  CHECK(show(z) == "f32 [[1, 5], [3, 7]] + i f32 [[2, 6], [4, 8]]");
  CHECK(z.data<Single>() == data.data());
  z(0) *= 1i;
  CHECK(data == std::array<Single, 4>{{{-2, 1}, {3, 4}, {-6, 5}, {7, 8}}});
  CHECK(ERROR_OF(imag(borrow(std::as_const(data).data(), {4})).assign(0)) == "assign: the destination is read-only");

  // A std::complex is aligned only as its parts are.
  alignas(16) std::array<double, 5> parts{0, 1, 2, 3, 4};
  CHECK(show(conj(borrow(parts.data() + 1, {2}, c128))) == "f64 [1, 3] + i f64 [-2, -4]");
}

TEST_CASE("complex numbers are weak, and promote as in NumPy") {
  const auto of = [](DType dtype) { return empty({1}, dtype, device()); };
  CHECK((of(f32) * 1i).dtype() == c64);
  CHECK((of(f16) * 1i).dtype() == c64);
  CHECK((of(f64) * 1if).dtype() == c128);
  CHECK((of(i8) * 1i).dtype() == c128);
  CHECK((of(c64) * 2.5 + 1i).dtype() == c64);
  CHECK((of(c64) + of(i16)).dtype() == c64);
  CHECK((of(c64) + of(i32)).dtype() == c128);
  CHECK((of(f64) / of(c64)).dtype() == c128);
  CHECK(abs(of(c64)).dtype() == f32);
  CHECK(angle(of(c128)).dtype() == f64);
  for (const Expr& weak : {exp(Expr(1i)), sign(Expr(1i)), 1 / Expr(1i), pow(Expr(1i), 0.3), abs(Expr(1i)) * 1i}) {
    CHECK((of(f32) * weak).dtype() == c64);
  }
  CHECK(show(tensor(f32, {1, 2}) * sqrt(Expr(-4.0 + 0i))) == "f32 [0, 0] + i f32 [2, 4]");
}

TEST_CASE("complex arithmetic is exact where it can be") {
  const Tensor z = singles({{1, 2}, {-3, 4}});
  const Tensor w = singles({{3, -1}, {0, 2}});
  const std::vector<Tensor> results = eval({z + w, 1 - z, z * w, z * w / w, 25 / z, pow(z, 3), round(z / 2), -conj(z)});
  CHECK(show(results[0]) == "f32 [4, -3] + i f32 [1, 6]");
  CHECK(show(results[1]) == "f32 [0, 4] + i f32 [-2, -4]");
  CHECK(show(results[2]) == "f32 [5, -8] + i f32 [5, -6]");
  CHECK(identical(results[3], z));
  CHECK(show(results[4]) == "f32 [5, -3] + i f32 [-10, -4]");
  CHECK(show(results[5]) == "f32 [-11, 117] + i f32 [-2, 44]");
  CHECK(show(results[6]) == "f32 [0, -2] + i f32 [1, 2]");
  CHECK(show(results[7]) == "f32 [-1, 3] + i f32 [2, 4]");
}

TEST_CASE("complex zeros and infinities in arithmetic") {
  const Tensor z = singles({{inf, 0}, {0, 0}, {-1, 2}, {0x1p127, 0x1p127}, {0x1p-149, 0x1p-149}});
  const auto [twice, same, by_zero, by_infinity] = eval(z * 2, z / z, z / 0i, z / Double(inf, -inf));
  CHECK(show(twice) == "f32 [inf, 0, -2, inf, 3e-45] + i f32 [0, 0, 4, inf, 3e-45]");
  CHECK(show(same) == "f32 [nan, nan, 1, 1, 1] + i f32 [nan, nan, 0, 0, 0]");
  CHECK(show(by_zero) == "f32 [inf, nan, -inf, inf, inf] + i f32 [nan, nan, inf, inf, inf]");
  CHECK(show(by_infinity) == "f32 [nan, 0, -0, 0, 0] + i f32 [nan, 0, 0, 0, 0]");
  CHECK(show(pow(singles({0, 0, 0, {nan, 1}}), singles({0, 2.5, {1, 1}, 0})) == singles({1, 0, 0, 1})) ==
        "bool [true, true, true, true]");
}

TEST_CASE("complex numbers are compared, tested and selected") {
  const Tensor z = singles({{1, 2}, {1, 0}, {inf, nan}, {0, -0.0}});
  const auto [equal, nans, infinite, finite, truth, chosen] =
      eval(z == 1, isnan(z), isinf(z), isfinite(z), astype(z, bool_), where(imag(z) > 0, z, 7));
  CHECK(show(equal) == "bool [false, true, false, false]");
  CHECK(show(nans) == "bool [false, false, true, false]");
  CHECK(identical(infinite, nans));
  CHECK(show(finite) == "bool [true, true, false, true]");
  CHECK(show(truth) == "bool [true, true, true, false]");
  CHECK(show(chosen) == "f32 [1, 7, 7, 7] + i f32 [2, 0, 0, 0]");
}

TEST_CASE("casts to and between complex dtypes") {
  CHECK(show(astype(tensor(i32, {1, -2}), c128)) == "f64 [1, -2] + i f64 [0, 0]");
  CHECK(show(astype(asarray<Double>({{0.1, 1e300}}, device()), c64)) == "f32 [0.1] + i f32 [inf]");
  CHECK(show(make_complex(matrix(f16, {{1}, {2}}), tensor(f16, {3, 4}))) ==
        "f32 [[1, 1], [2, 2]] + i f32 [[3, 4], [3, 4]]");
  CHECK(singles({{1, 2}}).item<Double>() == 1.0 + 2i);
  CHECK(show(ones({2}, c64, device())) == "f32 [1, 1] + i f32 [0, 0]");
  CHECK(show(full({2}, 1.0 - 2i, {}, device())) == "f64 [1, 1] + i f64 [-2, -2]");
}

TEST_CASE("what has no complex meaning is refused") {
  const Tensor z = singles({{1, 2}});
  CHECK(ERROR_OF(z < z) == "less: does not take complex numbers");
  CHECK(ERROR_OF(floor(z)) == "floor: does not take complex numbers");
  CHECK(ERROR_OF(erf(z)) == "erf: does not take complex numbers");
  CHECK(ERROR_OF(z % 2) == "remainder: does not take complex numbers");
  CHECK(ERROR_OF(astype(z, f32)) == "astype: c64 would lose its imaginary part as f32; take real() or abs() first");
  CHECK(ERROR_OF(real(z).assign(z)) == "assign: c64 would lose its imaginary part as f32; take real() or abs() first");
  CHECK(ERROR_OF(pow(singles({1, 2}), singles({1, 2, 3}))) == "pow: shapes (2,) and (3,) do not broadcast");
}

TEST_CASE("the parts of a complex tensor are views") {
  const Tensor z = singles({{1, 2}, {3, 4}, {5, 6}});
  imag(z)(slice(1, none)) *= -1;
  CHECK(show(z) == "f32 [1, 3, 5] + i f32 [2, -4, -6]");
  assign({{real(z), imag(z)}, {imag(z), real(z)(reversed)}});
  CHECK(show(z) == "f32 [2, -4, -6] + i f32 [5, 3, 1]");
  z.assign(imag(z));
  CHECK(show(z) == "f32 [5, 3, 1] + i f32 [0, 0, 0]");
}

TEST_CASE("a complex write reads both parts of all its inputs first") {
  const Tensor z = singles({{1, 2}, {3, 4}, {5, 6}});
  CHECK(COST_OF(z.assign(z * z)).launches == 1);
  CHECK(show(z) == "f32 [-3, -7, -11] + i f32 [4, 24, 60]");
  z.assign(z(reversed) * 1i);
  CHECK(show(z) == "f32 [-60, -24, -4] + i f32 [-11, -7, -3]");
  z(slice(1, none)) += z(slice(none, -1));
  CHECK(show(z) == "f32 [-60, -84, -28] + i f32 [-11, -18, -10]");
}

TEST_CASE("jit takes complex tensors and numbers") {
  const auto step = jit([](const Expr& z, const Expr& c) { return z * z + c; });
  const Tensor z = singles({{1, 2}, {0, 1}});
  CHECK(show(step(z, 1.0 + 2i)) == "f32 [-2, 0] + i f32 [6, 2]");
  CHECK(COST_OF(step(z, 3.0 - 1i)).compiled == 0);
  CHECK(show(step(z, 3.0 - 1i)) == "f32 [0, 2] + i f32 [3, -1]");
  CHECK(show(step(z, 3.0)) == "f32 [0, 2] + i f32 [4, 0]");
  CHECK(show(step(imag(z), z)) == "f32 [5, 1] + i f32 [2, 1]");
  step.into(z, z, z);
  CHECK(show(z) == "f32 [-2, -1] + i f32 [6, 1]");
  step.into(z, z(reversed), 0i);
  CHECK(show(z) == "f32 [0, -32] + i f32 [-2, -24]");
}

TEST_CASE_TEMPLATE("complex tensors of any length and stride", Complex, Single, Double) {
  for (const int count : emulated() ? std::vector{1031} : std::vector{0, 1, 7, 16, 33, 1031, 100'003}) {
    CAPTURE(count);
    const std::vector<Complex> points = lattice<Complex>(3 * count);
    const Tensor z = asarray(points, device());
    std::vector<Complex> products;
    std::vector<Complex> updated = points;
    for (int i = 0; i < count; ++i) {
      products.push_back(points[i] * points[3 * i] + points[3 * count - 1 - i]);
      updated[3 * i + 1] = products.back();
    }
    const Expr formula = z(slice(0, count)) * z(slice(none, none, 3)) + z(reversed)(slice(0, count));
    CHECK((formula.to_vector<Complex>() == products));
    z(slice(1, none, 3)).assign(formula);
    CHECK((z.to_vector<Complex>() == updated));
  }
}

TEST_CASE("complex formulas are transposed, reshaped and broadcast") {
  const Tensor z = singles({{1, 2}, {3, 4}, {5, 6}, {7, 8}}).reshape({2, 2});
  CHECK(show(conj(z).T() + z(1)) == "f32 [[6, 12], [8, 14]] + i f32 [[4, 2], [2, 0]]");
  CHECK(show((z * 2).T().reshape({-1})(slice(1, 3))) == "f32 [10, 6] + i f32 [12, 8]");
  CHECK(show(z.T().copy()) == "f32 [[1, 5], [3, 7]] + i f32 [[2, 6], [4, 8]]");
}

TEST_CASE("complex tensors are reduced, joined and gathered") {
  const Tensor z = singles({{1, 2}, {3, -1}, {2, 2}, {-2, 3}});
  const auto [total, product, average, variance, norm] = eval(sum(z), prod(z), mean(z), var(z), vector_norm(z));
  CHECK(show(total) == "f32 4 + i f32 6");
  CHECK(show(product) == "f32 -60 + i f32 -40");
  CHECK(show(average) == "f32 1 + i f32 1.5");
  CHECK(show(variance) == "f32 5.75");
  CHECK(show(norm) == "f32 6");
  CHECK(show(cumulative_sum(z)) == "f32 [1, 4, 6, 4] + i f32 [2, 1, 3, 6]");
  CHECK(show(take(concat({z, conj(z)}), tensor(i64, {1, -1}))) == "f32 [3, -2] + i f32 [-1, -3]");
}

TEST_CASE("matmul takes complex matrices on either side") {
  const Tensor a = singles({{1, 2}, {3, 4}, {0, -1}, {2, 0}}).reshape({2, 2});
  const Tensor b = singles({{1, 1}, {2, -1}}).reshape({2, 1});
  CHECK(show(matmul(a, b)) == "f32 [[9], [5]] + i f32 [[8], [-3]]");
  CHECK(show(matmul(a, matrix(f64, {{1}, {2}}))) == "f64 [[7], [4]] + i f64 [[10], [-1]]");
  CHECK(show(matmul(matrix(f32, {{1, 2}}), b)) == "f32 [[5]] + i f32 [[-1]]");
}

TEST_CASE("a complex formula is one kernel, with the bits of its steps") {
  const Tensor z = asarray(lattice<Single>(100), device());
  Tensor fused;
  CHECK(COST_OF(fused = sqrt(z) * exp(1i * z) / (z + 1)).launches == 1);
  CHECK(identical(fused, eval(eval(sqrt(z)) * eval(exp(1i * z))) / (z + 1)));
  if (emulated()) return;
  for (const auto function : {weft::log, weft::tan, weft::asin, weft::atanh, weft::expm1}) {
    CHECK(COST_OF(eval(z * function(z * z + 1))).launches == 1);
  }
  CHECK(COST_OF(eval(pow(z, z))).launches == 1);
}

}  // namespace
}  // namespace test
