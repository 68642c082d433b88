// Evaluating several formulas together, into new storage or in place.
#pragma once

#include <array>
#include <concepts>
#include <initializer_list>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include <weft/inspect.hpp>
#include <weft/tensor.hpp>

namespace weft {

namespace detail {
WEFT_API void evaluate(std::span<const Expr> formulas, std::span<Tensor> results);

template <class T, std::size_t count>
auto to_tuple(std::array<T, count>&& items) {
  return std::apply([](auto&... item) { return std::tuple(std::move(item)...); }, items);
}
}  // namespace detail

inline Tensor eval(const Expr& formula) { return formula; }

/// A tuple of tensors. The formulas share kernels, and passes over their inputs, wherever they can.
template <std::convertible_to<Expr>... Rest>
auto eval(const Expr& first, const Expr& second, const Rest&... rest) {
  std::array<Tensor, 2 + sizeof...(Rest)> results;
  detail::evaluate(std::array{first, second, Expr(rest)...}, results);
  return detail::to_tuple(std::move(results));
}

WEFT_API std::vector<Tensor> eval(const std::vector<Expr>& formulas);

struct Assignment {
  Tensor destination;
  Expr value;
};

/// Writes all the values in place, as if every input were read first. Where two destinations overlap, the later wins.
WEFT_API void assign(std::span<const Assignment> assignments);
WEFT_API void assign(std::initializer_list<Assignment> assignments);

}  // namespace weft
