// How an operation states its derivative. Each rule is in the file of its operation.
//
// A function that is composed from others needs none. It has one where the derivative of its parts would be wrong at a
// special value, less accurate, or slower.
#pragma once

#include <functional>

#include "dsl/adjoint.hpp"

namespace weft::detail {

/// Given the cotangent of a result, that of the input at `position`, in its shape or one to which that broadcasts. It
/// is written in public functions, so that it has a derivative in turn. It holds no formula that depends on a variable.
struct Pullback : std::function<Cotangent(const Cotangent& g, std::span<const Expr> inputs, std::size_t position)> {
  using function::function;
};

/// Whether `x` may depend on a variable. If not, no rule is worth the time that it takes to record.
inline bool may_vary(const Expr& x) { return term_of(x).differentiation != 0; }

/// A marker: `value`, whose derivative by `inputs`, at most three, is `rule` and not that of its parts.
Expr marked(const Expr& value, std::initializer_list<Expr> inputs, Pullback rule);

template <class... Inputs>
Expr with_derivative(Expr value, const auto& rule, const Inputs&... inputs) {
  return (may_vary(inputs) || ...) ? marked(value, {inputs...}, rule) : std::move(value);
}

/// The rule of a function of one input, from `rule(g, x)`.
inline auto of_one(auto rule) {
  return [rule = std::move(rule)](const Cotangent& g, std::span<const Expr> inputs,
                                  std::size_t /*position*/) -> Cotangent { return rule(g, inputs[0]); };
}

/// The rule of a copy.
inline Cotangent unchanged(const Cotangent& g, std::span<const Expr> /*inputs*/, std::size_t /*position*/) { return g; }

/// `value`, with the derivative of the formula that `stand_in()` makes, which has its shape.
Expr differentiated_as(Expr value, const auto& stand_in) {
  if (!may_vary(value)) return value;
  return marked(value, {stand_in()}, unchanged);
}

/// `value`, which is an error to differentiate. `operation` is a literal.
Expr without_derivative(Operation operation, const Expr& value);
[[noreturn]] void fail_no_derivative(Operation operation);

/// Throws if `x` has a derivative, which `operation` would lose by giving a tensor.
inline void require_constant(Operation operation, const Expr& x) {
  if (!may_vary(x) || !Differentiation::reaches(x)) return;
  fail("{}: grad cannot follow a formula into a tensor; keep it an Expr, or make it a constant with stop_gradient",
       operation);
}

// The rules of the primitives. Each adds to the adjoint of the operand at `position`.
void pull_elementwise(const Term& term, const Cotangent& g, std::size_t position, Adjoint& operand);
void pull_view(const Term& term, const Cotangent& g, Adjoint& operand);
void pull_join(const Term& term, const Cotangent& g, std::size_t position, Adjoint& operand);
void pull_reduction(const Term& term, const Cotangent& g, Adjoint& operand);
void pull_gather(const Term& term, const Cotangent& g, Adjoint& operand);

}  // namespace weft::detail
