// Cotangent: the derivative of a function's result by one of its terms, and which of that term's elements matter.
#pragma once

#include <optional>
#include <span>

#include "dsl/primitives.hpp"

namespace weft::detail {

/// An element is dead if the result does not use it. Its cotangent is then 0, even after it has been multiplied by an
/// infinity or a NaN. So each cotangent carries flags for the live elements, and applies them as late as it can: a
/// chain of element-wise rules pays for one selection, and a flag that is never needed is never computed.
///
/// The values and the flags only broadcast to the shape, so that what repeats is not computed over and over.
class Cotangent {
 public:
  /// How hard to try for the dead elements.
  enum class Guard : bool {
    /// They are forgotten where it would take a reduction to keep track of them.
    cheap,
    /// For a branch that `where` did not take.
    strict,
  };

  /// `values` are never 16-bit reals.
  Cotangent(Expr values, const Shape& shape) : values_(std::move(values)), shape_(shape) {}
  /// With this one's dtype and device, and every element dead.
  Cotangent dead(const Shape& shape) const;

  const Shape& shape() const { return shape_; }
  DType dtype() const { return values_.dtype(); }
  std::optional<Device> device() const { return term_of(values_).device; }
  /// With the rank of `shape()`, and 0 for the dead elements.
  Expr values() const;
  /// The flags of a strict guard, with the rank of `shape()`.
  std::optional<Expr> strict_flags() const;

  // Element by element. The other operand broadcasts to `shape()`.

  Cotangent operator*(const Expr& factor) const;
  Cotangent operator/(const Expr& divisor) const;
  Cotangent operator-() const;
  Cotangent astype(DType dtype) const;
  /// `function` keeps zeros as they are.
  Cotangent mapped(const auto& function) const { return {*this, function(values_), is_zeroed_}; }
  /// The other elements die.
  Cotangent only_where(const Expr& flags, Guard guard = Guard::cheap) const;
  /// The same, for values that are 0 wherever `flags` are false.
  Cotangent known_zero_unless(const Expr& flags) const;
  friend Cotangent operator+(const Cotangent& a, const Cotangent& b);

  // Between shapes.

  Cotangent broadcast_to(const Shape& shape) const;
  /// Undoes a broadcast from `shape`.
  Cotangent summed_to(const Shape& shape) const;
  /// Undoes a reduction of `shape` over the axes in a mask.
  Cotangent spread_over(const Shape& shape, std::uint64_t axes) const;
  /// `view` has no diagonal.
  Cotangent viewed(const ir::View& view) const;
  Cotangent reshaped(const Shape& shape) const;
  static Cotangent joined(std::span<const Cotangent> parts, std::size_t axis);

  /// `move` copies and adds the elements of a formula of `shape()`, which may be one of booleans. Each element of its
  /// result receives some, unless `with_flags` comes first.
  Cotangent moved(const auto& move) const {
    Cotangent result(move(in_full(values())), {});
    result.shape_ = result.values_.shape();
    if (live_) result.live_ = weft::astype(move(in_full(*live_)), bool_);
    result.guard_ = guard_;
    return result;
  }
  Cotangent with_flags() const;
  Cotangent without_cheap_flags() const;
  /// New values of `shape`, each computed from all of these along the axes in a mask.
  Cotangent mixed(Expr values, const Shape& shape, std::uint64_t axes) const;

 private:
  Cotangent(Cotangent like, Expr values, bool is_zeroed) : Cotangent(std::move(like)) {
    values_ = std::move(values);
    is_zeroed_ = is_zeroed;
  }

  Expr zeroed() const;
  Expr in_full(const Expr& x) const;
  /// Whether any is live along the axes in a mask, unless that is not worth knowing.
  std::optional<Expr> live_along(std::uint64_t axes) const;

  /// On the device of the function's result.
  Expr values_;
  Shape shape_;
  /// Without them, every element is live.
  std::optional<Expr> live_;
  Guard guard_ = Guard::cheap;
  /// Whether the values of the dead elements are 0 already.
  bool is_zeroed_ = true;
};

/// The axes of `to` along which `from` is repeated to broadcast to it, as a mask.
std::uint64_t repeated_axes(const Shape& from, const Shape& to);

}  // namespace weft::detail
