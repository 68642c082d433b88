// The real maths functions, each with its exact value and the error that docs/accuracy.md promises for it.
#pragma once

#include <array>
#include <functional>
#include <string_view>
#include <vector>

#include <weft/weft.hpp>

namespace ulp {

/// At least 11 bits longer than any dtype.
using Exact = long double;

inline constexpr std::array dtypes{weft::f16, weft::bf16, weft::f32, weft::f64};
inline constexpr std::array tiers{weft::Accuracy::precise, weft::Accuracy::standard, weft::Accuracy::fast};
std::string_view name_of(weft::Accuracy tier);

/// The magnitude at which an ULP is taken, if that of the result is smaller. For functions whose terms cancel.
enum class Floor : std::uint8_t { none, one, operand };

struct Function {
  std::string_view name;
  int arity;
  /// A function of one operand ignores the second.
  std::function<weft::Expr(const weft::Expr&, const weft::Expr&)> formula;
  std::function<Exact(Exact, Exact)> exact;
  /// Where its results are most varied.
  double low = -4, high = 4;
  /// Where its algorithm changes course, with either sign.
  std::vector<double> edges{};
  /// The bounds in ULP for standard f32 and f64, and for precise f64.
  double standard = 4, precise = 1;
  Floor floor = Floor::none;

  double bound(weft::DType dtype, weft::Accuracy tier) const;
};

const std::vector<Function>& functions();
/// Throws `std::invalid_argument` if there is none.
const Function& function_named(std::string_view name);

}  // namespace ulp
