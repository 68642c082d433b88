// grad and its kin, over arrays, numbers, and lists, tuples and dicts of those.
#include <weft/grad.hpp>

#include "dsl/text/builtins.hpp"
#include "dsl/text/format.hpp"
#include "dsl/text/operators.hpp"
#include "dsl/text/snapshot.hpp"
#include "ir/dtype.hpp"

namespace weft::text {
namespace {

using detail::Differentiation;
using detail::Gives;

/// New containers like those of `nest`, with what `change` makes of each item that is neither one nor `None`.
Value mapped(Machine& machine, const Value& nest, const std::function<Value(const Value&)>& change) {
  check_stack();
  machine.poll();
  if (const auto* sequence = nest.as<Sequence>()) {
    Values items;
    for (const Value& item : sequence->items) items.push_back(mapped(machine, item, change));
    return Value::make<Sequence>(sequence->kind, std::move(items));
  }
  if (const auto* dict = nest.as<Dict>()) {
    Value result = Value::make<Dict>();
    for (const auto& [key, item] : dict->items()) result.object()->set(machine, key, mapped(machine, item, change));
    return result;
  }
  return nest.is<None>() ? nest : change(nest);
}

/// An array with other values, and a scalar only if `model` is one.
Value like(Machine& machine, const Value& model, Expr formula) {
  const bool is_array = model.is<Array>() && !model.as<Array>()->is_scalar();
  return machine.arrays.add(std::move(formula), is_array ? Array::Kind::array : Array::Kind::scalar);
}

/// What `grad` and `value_and_grad` return.
class Derivative final : public Object {
 public:
  Derivative(const Call& c, Gives gives)
      : function_(c[0]), is_one_argument_(is_scalar(c[1])), has_aux_(c.flag(2)), gives_(gives) {
    for (const std::int64_t each : c.dims(1))
      argnums_.push_back(static_cast<int>(std::clamp<std::int64_t>(each, INT32_MIN, INT32_MAX)));
  }

  std::string_view type_name() const override { return "function"; }
  std::string repr(Machine& machine) override {
    check_stack();
    return fmt::format("<gradient of {}>", text::repr(machine, function_));
  }
  void add_to(Snapshot& snapshot) override { snapshot.add(function_); }
  void for_each_held(const Visitor& visit) const override { visit(function_); }

  Value call(Machine& machine, const Arguments& arguments) override {
    // The call may rebind the last name that holds this.
    const Value self(*this);
    const Nesting nesting(machine);
    Values by;
    const auto [result, formulas] = differentiate(machine, arguments, by);
    auto next = formulas.begin();
    for (Value& each : by)
      each = mapped(machine, each, [&](const Value& leaf) { return like(machine, leaf, placed(machine, *next++)); });
    const Value gradient = is_one_argument_ ? by[0] : tuple_of(std::move(by));
    if (gives_ == Gives::value_and_gradient) return tuple_of({result, gradient});
    return has_aux_ ? tuple_of({gradient, result.as<Sequence>()->items[1]}) : gradient;
  }

 private:
  /// What the function returns, and the gradient by each leaf of the arguments that it puts in `by`.
  std::pair<Value, std::vector<Expr>> differentiate(Machine& machine, const Arguments& arguments, Values& by) const {
    Differentiation differentiation;
    Values operands(arguments.positional.begin(), arguments.positional.end());
    for (const std::size_t position : Differentiation::positions(argnums_, operands.size())) {
      // The function may change the containers that it is given, so these are copies.
      by.push_back(mapped(machine, operands[position], std::identity()));
      operands[position] = mapped(machine, by.back(), [&](const Value& leaf) {
        return like(machine, leaf, differentiation.vary(variable_in(machine, leaf, position), position));
      });
    }
    const Override holding(machine.arrays.is_under_grad, true);
    Value result = text::call(machine, function_, {operands, arguments.keywords});
    return {result, differentiation.gradients(to_formula(machine, scalar_in(result)))};
  }

  static Expr variable_in(Machine& machine, const Value& leaf, std::size_t position) {
    if (!leaf.is<Array>() && !leaf.is_number())
      fail("grad: argument {} holds a '{}', and must be arrays and floats, or lists, tuples and dicts of those",
           position, leaf.type_name());
    Expr formula = to_formula(machine, leaf);
    if (ir::is_inexact(formula.dtype())) return formula;
    fail("grad: argument {} is of {}, which has no derivative; make it a float", position, numpy_name(formula.dtype()));
  }

  const Value& scalar_in(const Value& result) const {
    const auto* pair = result.as<Sequence>();
    if (has_aux_ && (pair == nullptr || pair->items.size() != 2))
      fail("grad: with has_aux the function must give a pair, not '{}'", result.type_name());
    const Value& value = has_aux_ ? pair->items[0] : result;
    if (value.is<Array>() || value.is_number()) return value;
    fail("grad: the function gives '{}', and must give one number{}", value.type_name(),
         pair != nullptr && !has_aux_ ? "; pass has_aux=True for a number and something more" : "");
  }

  Value function_;
  std::vector<int> argnums_;
  bool is_one_argument_;
  bool has_aux_;
  Gives gives_;
};

template <Gives gives>
Result derivative(Call& c) {
  if (c[0].type_name() != "function" && c[0].type_name() != "method")
    fail("{}: takes a function, not '{}'", c.builtin.name, c[0].type_name());
  return Value::make<Derivative>(c, gives);
}

Result stopped(Call& c) {
  return mapped(c.machine, c[0], [&](const Value& leaf) {
    return leaf.is<Array>() ? like(c.machine, leaf, stop_gradient(to_formula(c.machine, leaf))) : leaf;
  });
}

constexpr auto definitions = std::to_array<Definition>({
    {"grad", "f, argnums=0, has_aux=False",
     "A function that gives the gradient of f's scalar result by the arguments at argnums, which may be lists, tuples "
     "and dicts of arrays. With has_aux, f gives a pair, whose second item is passed on.",
     derivative<Gives::gradient>},
    {"value_and_grad", "f, argnums=0, has_aux=False", "Like grad, but the function gives f's result and the gradient.",
     derivative<Gives::value_and_gradient>},
    {"stop_gradient", "x", "A copy of x that grad takes for a constant.", stopped},
});

}  // namespace

Definitions gradient_builtins() { return definitions; }

}  // namespace weft::text
