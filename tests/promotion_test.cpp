// The dtype of each result. The rows are NumPy 2's, with bf16 going as f16 does, unless a comment says otherwise.
#include <complex>

#include "oracle/numbers.hpp"

namespace test {
namespace {

using namespace weft;

Tensor like(DType dtype) { return empty({1}, dtype, device()); }

/// The dtype of `function(x)` for `x` of each dtype in turn, with "-" where it is refused.
std::string dtypes_of(const std::function<Expr(const Expr&)>& function) {
  std::string text;
  for (const DType dtype : {bool_, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128}) {
    if (!text.empty()) text += ' ';
    if (ERROR_OF(text += to_string(function(like(dtype)).dtype())) != "no error") text += '-';
  }
  return text;
}

#define DTYPES_OF(...) dtypes_of([&](const Expr& x) { return __VA_ARGS__; })

constexpr std::string_view unchanged = "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 c64 c128";
constexpr std::string_view with_an_integer = "i64 i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 c64 c128";
constexpr std::string_view with_a_real = "f64 f64 f64 f64 f64 f64 f64 f64 f64 f16 bf16 f32 f64 c64 c128";
constexpr std::string_view not_boolean = "- i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 c64 c128";
constexpr std::string_view not_complex = "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 - -";
constexpr std::string_view divided = "i8 i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 - -";
constexpr std::string_view narrowest_real = "f16 f16 f32 f64 f64 f16 f32 f64 f64 f16 bf16 f32 f64 - -";
constexpr std::string_view summed = "i64 i64 i64 i64 i64 u64 u64 u64 u64 f16 bf16 f32 f64 c64 c128";

TEST_CASE("every pair of dtypes promotes as in NumPy 2") {
  constexpr auto table = std::to_array<std::string_view>({
      "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 c64 c128",
      "i8 i8 i16 i32 i64 i16 i32 i64 f64 f16 bf16 f32 f64 c64 c128",
      "i16 i16 i16 i32 i64 i16 i32 i64 f64 f32 f32 f32 f64 c64 c128",
      "i32 i32 i32 i32 i64 i32 i32 i64 f64 f64 f64 f64 f64 c128 c128",
      "i64 i64 i64 i64 i64 i64 i64 i64 f64 f64 f64 f64 f64 c128 c128",
      "u8 i16 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 c64 c128",
      "u16 i32 i32 i32 i64 u16 u16 u32 u64 f32 f32 f32 f64 c64 c128",
      "u32 i64 i64 i64 i64 u32 u32 u32 u64 f64 f64 f64 f64 c128 c128",
      "u64 f64 f64 f64 f64 u64 u64 u64 u64 f64 f64 f64 f64 c128 c128",
      "f16 f16 f32 f64 f64 f16 f32 f64 f64 f16 f32 f32 f64 c64 c128",
      "bf16 bf16 f32 f64 f64 bf16 f32 f64 f64 f32 bf16 f32 f64 c64 c128",
      "f32 f32 f32 f64 f64 f32 f32 f64 f64 f32 f32 f32 f64 c64 c128",
      "f64 f64 f64 f64 f64 f64 f64 f64 f64 f64 f64 f64 f64 c128 c128",
      "c64 c64 c64 c128 c128 c64 c64 c128 c128 c64 c64 c64 c128 c64 c128",
      "c128 c128 c128 c128 c128 c128 c128 c128 c128 c128 c128 c128 c128 c128 c128",
  });
  for (std::size_t row = 0; row < table.size(); ++row) {
    const auto dtype = static_cast<DType>(row);
    CHECK(DTYPES_OF(like(result_type(dtype, x.dtype()))) == table[row]);
    CHECK(DTYPES_OF(like(dtype) + x) == table[row]);
    CHECK(DTYPES_OF(where(like(f64), x, like(dtype).reshape({}))) == table[row]);
  }
  for (const DType a : reference::dtypes) {
    for (const DType b : reference::dtypes) CHECK(reference::promote(a, b) == result_type(a, b));
  }
}

TEST_CASE("host scalars are weak, and so is maths on them alone") {
  CHECK(DTYPES_OF(x + true) == unchanged);
  CHECK(DTYPES_OF(x + std::int64_t{1}) == with_an_integer);
  CHECK(DTYPES_OF(x * std::uint8_t{1}) == with_an_integer);
  CHECK(DTYPES_OF(x * (Expr(2) + 3)) == with_an_integer);
  CHECK(DTYPES_OF(where(like(bool_), x, 0)) == with_an_integer);
  CHECK(DTYPES_OF(1.0 + x) == with_a_real);
  CHECK(DTYPES_OF(1.0F + x) == with_a_real);
  CHECK(DTYPES_OF(float16(1) + x) == with_a_real);
  CHECK(DTYPES_OF(x * weft::sqrt(2.0)) == with_a_real);
  CHECK(DTYPES_OF(x * weft::sqrt(2)) == with_a_real);
  CHECK(DTYPES_OF(x * weft::pow(0.9, 3)) == with_a_real);
  CHECK(DTYPES_OF(x * powi(0.9, 3)) == with_a_real);
  CHECK(DTYPES_OF(x * weft::floor(weft::copysign(2.5, -1))) == with_a_real);
  CHECK(DTYPES_OF(x * weft::clip(2.5, 0, 1)) == with_a_real);
  CHECK(DTYPES_OF(x * floor_divide(7, 2)) == with_an_integer);
  CHECK(DTYPES_OF(x + std::complex(0.0, 1.0)) ==
        "c128 c128 c128 c128 c128 c128 c128 c128 c128 c64 c64 c64 c128 c64 c128");
  CHECK(where(like(bool_), 1, 0.5).dtype() == f64);
  CHECK((like(f32) + astype(1, f64)).dtype() == f64);
  CHECK((like(i8) + full({}, 1)).dtype() == i64);
}

TEST_CASE("each element-wise function has its rule for dtypes") {
  CHECK(DTYPES_OF(x * x) == unchanged);
  CHECK(DTYPES_OF(subtract(x, x)) == not_boolean);
  CHECK(DTYPES_OF(-x) == not_boolean);
  CHECK(DTYPES_OF(divide(x, x)) == with_a_real);
  CHECK(DTYPES_OF(x / 2) == with_a_real);
  CHECK(DTYPES_OF(floor_divide(x, x)) == divided);
  CHECK(DTYPES_OF(remainder(x, x)) == divided);
  CHECK(DTYPES_OF(fmod(x, x)) == divided);
  CHECK(DTYPES_OF(pow(x, x)) == "i8 i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 c64 c128");
  CHECK(DTYPES_OF(pow(x, 0.5)) == with_a_real);
  CHECK(DTYPES_OF(abs(x)) == "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 f32 f64");
  CHECK(DTYPES_OF(floor(x)) == not_complex);
  CHECK(DTYPES_OF(sqrt(x)) == "f16 f16 f32 f64 f64 f16 f32 f64 f64 f16 bf16 f32 f64 c64 c128");
  CHECK(DTYPES_OF(sigmoid(x)) == narrowest_real);
  CHECK(DTYPES_OF(atan2(x, x)) == narrowest_real);
  CHECK(DTYPES_OF(copysign(x, x)) == narrowest_real);
  CHECK(DTYPES_OF(nextafter(x, x)) == narrowest_real);
  CHECK(DTYPES_OF(hypot(x, 1.5)) == "f64 f64 f64 f64 f64 f64 f64 f64 f64 f16 bf16 f32 f64 - -");
  CHECK(DTYPES_OF(signbit(x)) == "bool bool bool bool bool bool bool bool bool bool bool bool bool - -");
  CHECK(DTYPES_OF(!x) == "bool bool bool bool bool bool bool bool bool bool bool bool bool bool bool");
  CHECK(DTYPES_OF(x << x) == "i8 i8 i16 i32 i64 u8 u16 u32 u64 - - - - - -");
  CHECK(DTYPES_OF(x & 1) == "i64 i8 i16 i32 i64 u8 u16 u32 u64 - - - - - -");
  CHECK(DTYPES_OF(~x) == "bool i8 i16 i32 i64 u8 u16 u32 u64 - - - - - -");
}

TEST_CASE("where NumPy and the standard differ on a dtype, the standard wins") {
  CHECK(DTYPES_OF(round(x)) == unchanged);
  CHECK(DTYPES_OF(reciprocal(x)) == with_a_real);
  CHECK(DTYPES_OF(maximum(x, x)) == not_complex);
  CHECK(clip(like(f32), like(f64), like(f64)).dtype() == f32);
  CHECK(clip(like(i8), like(i64)).dtype() == i8);
}

TEST_CASE("each reduction has its rule for dtypes") {
  CHECK(DTYPES_OF(sum(x)) == summed);
  CHECK(DTYPES_OF(prod(x)) == summed);
  CHECK(DTYPES_OF(mean(x)) == with_a_real);
  CHECK(DTYPES_OF(var(x)) == "f64 f64 f64 f64 f64 f64 f64 f64 f64 f16 bf16 f32 f64 f32 f64");
  CHECK(DTYPES_OF(max(x)) == not_complex);
  CHECK(DTYPES_OF(argmin(x)) == "i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 - -");
}

TEST_CASE("a weak integer must fit, up to the very ends of the range") {
  CHECK(ERROR_OF(like(i8) + 128) == "add: 128 does not fit in i8");
  CHECK(ERROR_OF(like(u8) * -1) == "multiply: -1 does not fit in u8");
  CHECK(ERROR_OF(like(u16) % 65536) == "remainder: 65536 does not fit in u16");
  CHECK(ERROR_OF(like(u64) >> -1) == "bitwise_right_shift: -1 does not fit in u64");
  CHECK(ERROR_OF(maximum(like(i64), UINT64_MAX)) == "maximum: 18446744073709551615 does not fit in i64");
  const Tensor bytes = tensor(u8, {0, 255});
  const Tensor words = tensor(u64, {0, UINT64_MAX});
  check_examples({
      {bytes + 255, "u8 [255, 254]"},
      {tensor(i8, {0, -1}) + -128, "i8 [-128, 127]"},
      {words + UINT64_MAX, "u64 [18446744073709551615, 18446744073709551614]"},
      {bytes > -1, "bool [true, true]"},
      {bytes == 511, "bool [false, false]"},
      {words == -1, "bool [false, false]"},
      {words > INT64_MIN, "bool [true, true]"},
      {tensor(i64, {-1, INT64_MAX}) < UINT64_MAX, "bool [true, true]"},
      {bytes / -1000, "f64 [-0, -0.255]"},
      {tensor(f16, {1, 0}) * 100'000, "f16 [inf, nan]"},
  });
}

TEST_CASE("a weak scalar is rounded to a 16-bit real once") {
  // Each lies just above a tie, and on it after a first rounding to f32 or f64.
  const auto [half, brain, integer] =
      eval(tensor(f16, {1}) * (1 + 0x1p-11 + 0x1p-40), tensor(bf16, {1}) * (1 + 0x1p-8 + 0x1p-40),
           tensor(bf16, {1}) * ((std::int64_t{257} << 52) + 1));
  CHECK(values(half).front() == 1 + 0x1p-10);
  CHECK(values(brain).front() == 1 + 0x1p-7);
  CHECK(values(integer).front() == 258 * 0x1p52);
}

}  // namespace
}  // namespace test
