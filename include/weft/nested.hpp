// What the functions of jit and grad return: a formula, a list of them, or a tuple, pair or array of any of these.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/views.hpp>

namespace weft::detail {

template <class T>
concept FormulaList = std::derived_from<std::remove_cvref_t<T>, std::vector<Expr>>;

/// An argument that makes a call join the caller's formula, where otherwise it would run.
template <class T>
concept Unevaluated = std::same_as<T, Expr> || FormulaList<T>;

template <class T>
concept FlatTuple = requires { std::tuple_size<T>::value; } && []<std::size_t... i>(std::index_sequence<i...>) {
  return (std::convertible_to<std::tuple_element_t<i, T>, Expr> && ...);
}(std::make_index_sequence<std::tuple_size_v<T>>());

/// The leaves of a nested result in order, and the length of each of its lists.
template <class Leaf>
struct Leaves {
  std::vector<Leaf> items;
  std::vector<std::size_t> lengths{};
};

template <class Nested>
void flatten(const Nested& nested, Leaves<Expr>& leaves) {
  if constexpr (FormulaList<Nested>) {
    leaves.items.insert(leaves.items.end(), nested.begin(), nested.end());
    leaves.lengths.push_back(nested.size());
  } else if constexpr (std::convertible_to<Nested, Expr>) {
    leaves.items.emplace_back(nested);
  } else {
    std::apply([&](const auto&... each) { (flatten(each, leaves), ...); }, nested);
  }
}

/// Puts tensors back where `flatten` found formulas.
class Nester {
 public:
  explicit Nester(Leaves<Tensor> leaves) : leaves_(std::move(leaves)) {}

  template <class Nested>
  auto next() {
    if constexpr (FormulaList<Nested>) {
      std::vector<Tensor> list(leaves_.lengths[list_++]);
      for (Tensor& each : list) each = std::move(leaves_.items[item_++]);
      return list;
    } else if constexpr (std::convertible_to<Nested, Expr>) {
      return std::move(leaves_.items[item_++]);
    } else {
      return members<Nested>(std::make_index_sequence<std::tuple_size_v<Nested>>());
    }
  }

 private:
  template <class Nested, std::size_t... i>
  auto members(std::index_sequence<i...> /*positions*/) {
    if constexpr (requires { typename Nested::value_type; }) {
      return std::array<decltype(next<typename Nested::value_type>()), sizeof...(i)>{
          next<std::tuple_element_t<i, Nested>>()...};
    } else {
      return std::tuple<decltype(next<std::tuple_element_t<i, Nested>>())...>{
          next<std::tuple_element_t<i, Nested>>()...};
    }
  }

  Leaves<Tensor> leaves_;
  std::size_t item_ = 0;
  std::size_t list_ = 0;
};

/// A list of tensors as one of formulas, and anything else as it is.
template <class T>
decltype(auto) as_parameter(const T& argument) {
  if constexpr (std::same_as<T, std::vector<Tensor>> || FormulaList<T>) {
    return Formulas(argument.begin(), argument.end());
  } else {
    return argument;
  }
}

}  // namespace weft::detail
