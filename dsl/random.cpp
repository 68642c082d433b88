// Random numbers, from 64 bits for each element.
#include <cmath>
#include <numbers>

#include "dsl/primitives.hpp"

namespace weft {
namespace {

using namespace detail;
using namespace detail::literals;

/// A second word for an element is the first of a counter that no position reaches.
constexpr std::uint64_t second_word = std::uint64_t{1} << 63U;

class Words {
 public:
  Words(Operation operation, const Shape& shape, const Expr& seed, std::optional<Device> device) {
    check_shape(operation, shape);
    if (!ir::is_integer(seed.dtype()) || seed.size() != 1)
      fail("{}: a seed is one integer, not {} of shape {}", operation, seed.dtype(), seed.shape());
    Draft positions = iota(shape, (std::uint64_t{1} << shape.size()) - 1);
    join_devices(operation, positions->device = device, term_of(seed).device);
    counter_ = astype(std::move(positions), u64);
    key_ = astype(seed.reshape({}), u64);
  }

  Expr first() const { return apply(ir::Op::threefry, counter_, key_); }
  Expr second() const { return apply(ir::Op::threefry, counter_ | constant(second_word), key_); }

 private:
  Expr counter_;
  Expr key_;
};

Expr low_half(const Expr& word) { return word & 0xffffffff_c; }

/// In [0, 1), from the top `bits` of a u32 or a u64.
Expr fraction(const Expr& word, int bits, DType dtype) {
  const Expr whole = word >> constant(ir::width_of(word.dtype()) - bits);
  return astype(astype(whole, bits < 32 ? i32 : i64), dtype) * constant(std::ldexp(1, -bits));
}

/// The upper 64 bits of `word * factor`.
Expr high_product(const Expr& word, std::uint64_t factor) {
  const auto [low, high] = std::pair(low_half(astype(factor, u64)), Expr(factor >> 32U));
  const Expr middle = (word >> 32_c) * low + (low_half(word) * low >> 32_c);
  if (factor >> 32U == 0) return middle >> 32_c;
  return (word >> 32_c) * high + (middle >> 32_c) + ((low_half(word) * high + low_half(middle)) >> 32_c);
}

void require_real(Operation operation, DType dtype) {
  if (!ir::is_real(dtype)) fail("{}: {} is not a real dtype", operation, dtype);
}

}  // namespace

Expr random_uniform(const Shape& shape, const Expr& seed, DType dtype, std::optional<Device> device) {
  require_real("random_uniform", dtype);
  const Expr word = Words("random_uniform", shape, seed, device).first();
  return astype(fraction(word, ir::info(dtype).fraction_bits + 1, ir::register_type(dtype)), dtype);
}

// Box and Muller's transform. The radius comes from a fraction that is never 0.
Expr random_normal(const Shape& shape, const Expr& seed, DType dtype, std::optional<Device> device) {
  require_real("random_normal", dtype);
  const Words words("random_normal", shape, seed, device);
  const Expr word = words.first();
  const bool is_wide = dtype == f64;
  const Expr radial = is_wide ? fraction(word, 53, f64) + 0x1p-54_c : fraction(word, 31, f32) + 0x1p-32_c;
  const Expr turns = is_wide ? fraction(words.second(), 53, f64) : fraction(astype(word, u32), 24, f32);
  return astype(sqrt(constant(-2.0) * log(radial)) * cos(constant(2 * std::numbers::pi) * turns), dtype);
}

// A random fraction of 64 bits, or of 128 for a wide range, times the range. No value is favoured by more than 2^-32.
Expr random_integers(std::int64_t low, std::int64_t high, const Shape& shape, const Expr& seed, DType dtype,
                     std::optional<Device> device) {
  constexpr Operation operation = "random_integers";
  if (low >= high) fail("{}: there is no integer from {} up to {}", operation, low, high);
  if (ir::is_inexact(dtype)) fail("{}: {} is not an integer dtype", operation, dtype);
  for (const std::int64_t end : {low, high - 1}) encode(operation, end, dtype);
  const std::uint64_t range = static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low);
  const Words words(operation, shape, seed, device);
  const Expr word = words.first();
  Expr offset = high_product(word, range);
  if (range >> 32U != 0) {
    const Expr left_over = word * range;
    offset = offset + (left_over + high_product(words.second(), range) < left_over);
  }
  return astype(astype(offset, i64) + low, dtype);
}

}  // namespace weft
