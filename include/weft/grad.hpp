// Reverse-mode derivatives. A gradient is a formula, so it fuses and caches like any other: see docs/gradients.md.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include <weft/jit.hpp>

namespace weft {

/// The values of `x`, which every `grad` takes for a constant.
WEFT_API Expr stop_gradient(const Expr& x);

namespace detail {

/// One derivative, while its function runs. Those of a thread end in the reverse order of their making.
class WEFT_API Differentiation {
 public:
  Differentiation();
  Differentiation(const Differentiation&) = delete;
  Differentiation& operator=(const Differentiation&) = delete;
  ~Differentiation();

  /// `argnums` as positions among `count` arguments. Throws if one is out of range, or repeats.
  static std::vector<std::size_t> positions(std::span<const int> argnums, std::size_t count);
  [[noreturn]] static void refuse_argument(std::size_t position);
  /// Whether `x` has a derivative by a variable of one of this thread's.
  static bool reaches(const Expr& x);

  /// A new variable with the value of `x`, which is in argument `position`.
  Expr vary(const Expr& x, std::size_t position);
  /// Of `value` by each variable, in the order of their making.
  std::vector<Expr> gradients(const Expr& value) const;

 private:
  std::uint64_t number_;
  const Differentiation* outer_;
  std::vector<Expr> variables_;
};

/// The form in which the function under `grad` is given an argument.
template <class T>
auto as_differentiable(const T& argument) {
  if constexpr (!TraceConstant<T> && std::convertible_to<T, Expr>) {
    return Expr(argument);
  } else if constexpr (std::same_as<T, std::vector<Tensor>> || FormulaList<T>) {
    return as_parameter(argument);
  } else {
    return std::cref(argument);
  }
}

enum class Gives : bool { gradient, value_and_gradient };

}  // namespace detail

/// What `grad` and `value_and_grad` return. `Argnums` is `int`, or an array of them.
template <class Body, class Argnums, detail::Gives gives>
class Gradient {
 public:
  Gradient(Body body, Argnums argnums) : body_(std::move(body)), argnums_(argnums) {}

  /// Evaluates it. If any argument is an `Expr` or a list of them, it gives formulas instead, and nothing runs.
  template <class... Arguments>
  auto operator()(const Arguments&... arguments) const {
    if constexpr ((detail::Unevaluated<Arguments> || ...)) {
      return formulas(arguments...);
    } else {
      detail::Leaves<Expr> leaves;
      detail::flatten(formulas(arguments...), leaves);
      return detail::Nester({eval(leaves.items), leaves.lengths}).template next<decltype(formulas(arguments...))>();
    }
  }

  /// What `jit` makes of it.
  auto jitted() const {
    return [&]<class Result, class... Parameters>(const Jit<Result, Parameters...>& /*signature*/) {
      const auto body = [self = *this](const Parameters&... parameters) { return self.formulas(parameters...); };
      return Jit<std::invoke_result_t<decltype(body), Parameters...>, Parameters...>(body);
    }(jit(body_));
  }

 private:
  template <class... Arguments>
  auto formulas(const Arguments&... arguments) const {
    std::tuple operands = std::make_tuple(detail::as_differentiable(arguments)...);
    detail::Differentiation differentiation;
    std::vector<std::size_t> counts;
    for (const std::size_t wanted : detail::Differentiation::positions(argnums(), sizeof...(Arguments))) {
      std::size_t position = 0;
      const auto visit = [&](auto& operand) {
        if (position++ == wanted) counts.push_back(vary(differentiation, operand, wanted));
      };
      std::apply([&](auto&... each) { (visit(each), ...); }, operands);
    }
    auto value = std::apply(body_, operands);
    static_assert(gives == detail::Gives::value_and_gradient || std::convertible_to<decltype(value), Expr>,
                  "grad takes a function that returns one Expr; value_and_grad lets it return more beside that");
    detail::Leaves<Expr> results;
    detail::flatten(value, results);
    constexpr bool has_lists = (detail::FormulaList<decltype(detail::as_differentiable(arguments))> || ...);
    auto gradient =
        grouped<has_lists>(differentiation.gradients(results.items.empty() ? Expr() : results.items[0]), counts);
    if constexpr (gives == detail::Gives::gradient) {
      return gradient;
    } else {
      return std::tuple(std::move(value), std::move(gradient));
    }
  }

  std::span<const int> argnums() const {
    if constexpr (std::same_as<Argnums, int>) {
      return {&argnums_, 1};
    } else {
      return argnums_;
    }
  }

  /// Gives how many variables the operand makes.
  template <class Operand>
  static std::size_t vary(detail::Differentiation& differentiation, Operand& operand, std::size_t position) {
    if constexpr (std::same_as<Operand, Expr>) {
      operand = differentiation.vary(operand, position);
      return 1;
    } else if constexpr (std::same_as<Operand, Formulas>) {
      for (Expr& each : operand) each = differentiation.vary(each, position);
      return operand.size();
    } else {
      detail::Differentiation::refuse_argument(position);
    }
  }

  template <bool has_lists>
  static auto grouped(const std::vector<Expr>& gradients, std::span<const std::size_t> counts) {
    auto next = gradients.begin();
    auto take = [&, argument = std::size_t{0}]() mutable {
      const auto first = std::exchange(next, next + static_cast<std::ptrdiff_t>(counts[argument++]));
      if constexpr (has_lists) {
        return std::vector<Expr>(first, next);
      } else {
        return *first;
      }
    };
    if constexpr (std::same_as<Argnums, int>) {
      return take();
    } else {
      std::array<decltype(take()), std::tuple_size_v<Argnums>> each;
      for (auto& part : each) part = take();
      return each;
    }
  }

  Body body_;
  Argnums argnums_;
};

/// A function with the arguments of `body`, which gives the gradient of its result by argument `argnum`.
///
/// `body` is any callable that makes a real `Expr` with no axes, such as a lambda, a jit function, a `Formula` or
/// another `grad`. It is given tensors and real numbers as `Expr`, a `std::vector` of tensors as one of `Expr`, and
/// anything else as it is. If any argument is such a list, then each gradient is a list too.
template <class Body>
auto grad(Body body, int argnum = 0) {
  return Gradient<Body, int, detail::Gives::gradient>(std::move(body), argnum);
}
/// By several arguments, as in `grad(loss, {0, 1})`. The gradients come in a `std::array`.
template <class Body, std::size_t count>
auto grad(Body body, const int (&argnums)[count]) {  // NOLINT(modernize-avoid-c-arrays): it deduces the count
  return Gradient<Body, std::array<int, count>, detail::Gives::gradient>(std::move(body), std::to_array(argnums));
}

/// Like `grad`, but gives a tuple: what `body` returns, and the gradient. If `body` returns several formulas, the
/// gradient is that of the first.
template <class Body>
auto value_and_grad(Body body, int argnum = 0) {
  return Gradient<Body, int, detail::Gives::value_and_gradient>(std::move(body), argnum);
}
template <class Body, std::size_t count>
auto value_and_grad(Body body, const int (&argnums)[count]) {  // NOLINT(modernize-avoid-c-arrays)
  return Gradient<Body, std::array<int, count>, detail::Gives::value_and_gradient>(std::move(body),
                                                                                   std::to_array(argnums));
}

/// Traces the derivative once for each signature. Its function must be one that `jit` takes.
template <class Body, class Argnums, detail::Gives gives>
auto jit(Gradient<Body, Argnums, gives> gradient) {
  return gradient.jitted();
}

}  // namespace weft
