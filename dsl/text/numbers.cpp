// Arithmetic on Python's numbers, and reading them from text.
#include "dsl/text/numbers.hpp"

#include <cctype>
#include <charconv>
#include <cmath>
#include <complex>

namespace weft::text {
namespace {

using Integer = std::int64_t;
using Pair = std::complex<double>;

[[noreturn]] void fail_overflow(Operator op) {
  fail("the result of {} does not fit in an int, which has 64 bits; use a float", to_string(op));
}

void check_divisor(bool is_zero) {
  if (is_zero) fail("division by zero");
}

Integer product(Operator op, Integer a, Integer b) {
  Integer result = 0;
  if (__builtin_mul_overflow(a, b, &result)) fail_overflow(op);
  return result;
}

template <class T>
T raised(T base, std::uint64_t exponent, auto times) {
  T result = 1;
  for (; exponent != 0; exponent /= 2) {
    if (exponent % 2 != 0) result = times(result, base);
    if (exponent > 1) base = times(base, base);
  }
  return result;
}

Pair complex_power(Pair a, Pair b) {
  if (b == 0.0) return 1;
  check_divisor(a == 0.0 && (b.real() < 0 || b.imag() != 0));
  if (b.imag() == 0 && std::abs(b.real()) <= 100 && b.real() == std::trunc(b.real())) {
    const Pair result = raised(a, std::abs(b.real()), [](Pair x, Pair y) { return x * y; });
    return b.real() < 0 ? 1.0 / result : result;
  }
  if (a == 0.0) return 0;
  const double length = std::pow(std::abs(a), b.real()) / std::exp(std::arg(a) * b.imag());
  const double phase = std::arg(a) * b.real() + b.imag() * std::log(std::abs(a));
  return {length * std::cos(phase), length * std::sin(phase)};
}

// Each of these three gives an unbound value for an operator that it lacks.

Value on_complex(Operator op, Pair a, Pair b) {
  const auto value = [](Pair result) { return Complex{result.real(), result.imag()}; };
  switch (op) {
    case Operator::add: return value(a + b);
    case Operator::subtract: return value(a - b);
    case Operator::multiply: return value(a * b);
    case Operator::divide: check_divisor(b == 0.0); return value(a / b);
    case Operator::power: return value(complex_power(a, b));
    case Operator::equal: return a == b;
    case Operator::not_equal: return a != b;
    default: return {};
  }
}

Value on_reals(Operator op, double a, double b) {
  switch (op) {
    case Operator::add: return a + b;
    case Operator::subtract: return a - b;
    case Operator::multiply: return a * b;
    case Operator::divide: check_divisor(b == 0); return a / b;
    case Operator::floor_divide:
    case Operator::remainder: {
      check_divisor(b == 0);
      const double left = std::fmod(a, b);
      const bool overshot = left != 0 && (left < 0) != (b < 0);
      if (op == Operator::remainder) return std::copysign(overshot ? left + b : left, b);
      return std::copysign(std::round((a - left) / b - overshot), a / b);
    }
    case Operator::power: {
      if (!std::isfinite(a) || !std::isfinite(b)) return std::pow(a, b);
      check_divisor(a == 0 && b < 0);
      if (a < 0 && b != std::trunc(b)) return on_complex(op, a, b);
      if (std::isinf(std::pow(a, b))) fail("the result of ** is too large for a float");
      return std::pow(a, b);
    }
    default: return {};
  }
}

Value on_integers(Operator op, Integer a, Integer b) {
  Integer result = 0;
  switch (op) {
    case Operator::add:
    case Operator::subtract:
      if (op == Operator::add ? __builtin_add_overflow(a, b, &result) : __builtin_sub_overflow(a, b, &result)) {
        fail_overflow(op);
      }
      return result;
    case Operator::multiply: return product(op, a, b);
    case Operator::divide: {
      check_divisor(b == 0);
      const auto is_exact = [](Integer x) { return x >= -(Integer{1} << 53) && x <= Integer{1} << 53; };
      return is_exact(a) && is_exact(b) ? static_cast<double>(a) / b
                                        : static_cast<double>(static_cast<long double>(a) / b);
    }
    case Operator::floor_divide:
    case Operator::remainder: {
      check_divisor(b == 0);
      if (b == -1) return op == Operator::remainder ? 0 : product(op, a, b);
      const bool overshot = a % b != 0 && (a < 0) != (b < 0);
      return op == Operator::remainder ? a % b + (overshot ? b : 0) : a / b - overshot;
    }
    case Operator::power:
      if (b < 0) return on_reals(op, a, b);
      return raised(a, b, [&](Integer x, Integer y) { return product(op, x, y); });
    case Operator::bitwise_and: return a & b;
    case Operator::bitwise_or: return a | b;
    case Operator::bitwise_xor: return a ^ b;
    case Operator::shift_left:
    case Operator::shift_right:
      if (b < 0) fail("the count of a shift cannot be negative");
      if (op == Operator::shift_right || a == 0) return a >> std::min<Integer>(b, 63);
      if (b > 63 || a << b >> b != a) fail_overflow(op);
      return a << b;
    default: return {};
  }
}

/// Without its underscores and its plus sign; or empty, if one of those is out of place.
std::string bare_digits(std::string_view text, int base) {
  const auto is_digit = [&](std::size_t at) {
    return at < text.size() && (base == 16 ? std::isxdigit(text[at] & 0xff) : std::isdigit(text[at] & 0xff)) != 0;
  };
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::string digits;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '_' && !(is_digit(at - 1) && is_digit(at + 1))) return {};
    if (text[at] != '_') digits += text[at];
  }
  return digits;
}

}  // namespace

void fail_operands(Operator op, const Value& a, const Value& b) {
  fail("{} does not take '{}' and '{}'", to_string(op), a.type_name(), b.type_name());
}

Value arithmetic(Operator op, const Value& a, const Value& b) {
  const Scalar x = a.number();
  const Scalar y = b.number();
  Value result;
  if (x.dtype() == c128 || y.dtype() == c128) {
    result = on_complex(op, {x.real(), x.imag()}, {y.real(), y.imag()});
  } else if (op >= Operator::equal) {
    // A long double holds every int and every float exactly.
    const auto exact = [](Scalar each) -> long double {
      return each.dtype() == f64 ? static_cast<long double>(each.real()) : each.integer();
    };
    return compare(op, exact(x), exact(y));
  } else if (x.dtype() == f64 || y.dtype() == f64) {
    result = on_reals(op, x.real(), y.real());
  } else {
    result = on_integers(op, x.integer(), y.integer());
    const bool is_logical = op >= Operator::bitwise_and && op <= Operator::bitwise_xor;
    if (is_logical && a.is<bool>() && b.is<bool>()) return *result.as<Integer>() != 0;
  }
  if (!result.is_bound()) fail_operands(op, a, b);
  return result;
}

Value arithmetic(Operator op, const Value& x) {
  const Scalar number = x.number();
  if (op == Operator::invert) {
    if (!x.is<Integer>()) fail("~ does not take '{}'{}", x.type_name(), x.is<bool>() ? "; use not" : "");
    return ~number.integer();
  }
  if (op == Operator::positive) return x.is<bool>() ? number.integer() : x;
  if (x.is<Complex>()) return Complex{-number.real(), -number.imag()};
  return x.is<double>() ? Value(-number.real()) : Value(product(op, number.integer(), -1));
}

Value magnitude(const Value& x) {
  const Scalar number = x.number();
  if (x.is<Complex>()) return std::hypot(number.real(), number.imag());
  if (x.is<double>()) return std::abs(number.real());
  return x.is<bool>() || number.integer() >= 0 ? x : arithmetic(Operator::negative, x);
}

std::int64_t truncated(double number) {
  if (number >= -0x1p63 && number < 0x1p63) return static_cast<Integer>(number);
  fail("{} does not fit in an int, which has 64 bits", number);
}

std::optional<std::int64_t> read_integer(std::string_view text, int base) {
  const std::string digits = bare_digits(text, base);
  Integer value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (error == std::errc::invalid_argument || end != digits.data() + digits.size()) return {};
  if (error != std::errc()) fail("this number does not fit in an int, which has 64 bits; use a float");
  return value;
}

std::optional<double> read_real(std::string_view text) {
  const std::string digits = bare_digits(text, 10);
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error == std::errc::invalid_argument || end != digits.data() + digits.size()) return {};
  if (error == std::errc()) return value;
  // Past the range, this gives the infinity or the zero.
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  return strtod_l(digits.c_str(), nullptr, plain);
}

}  // namespace weft::text
