// Formulas from text: the interpreter, run as the body of a jit function, with a meter on what it builds.
#include <weft/formula.hpp>

#include <algorithm>
#include <cmath>

#include "dsl/text/conversions.hpp"
#include "dsl/text/frame.hpp"
#include "dsl/text/lexer.hpp"
#include "dsl/text/term_walk.hpp"
#include "ir/float_mode.hpp"

namespace weft {

using namespace text;

namespace {

/// What the interpreter may do for each node of the limit: enough for a comprehension that builds them all.
constexpr std::int64_t steps_per_node = 100;

/// Operations on elements. A view, like a leaf, costs nothing until something reads it.
double work_of(const detail::Term& term) {
  using ir::NodeKind;
  const auto size = [](const detail::Term& each) { return static_cast<double>(ir::size_of(each.shape)); };
  if (term.arity == 0 || term.kind == NodeKind::view || term.kind == NodeKind::reshape) return 0;
  const detail::Term& first = *term.operands()[0];
  switch (term.kind) {
    case NodeKind::matmul: return size(term) * static_cast<double>(first.shape[first.shape.size() - 1 - term.member]);
    case NodeKind::sort:
    case NodeKind::argsort: return size(first) * std::log2(size(first) + 2);
    case NodeKind::gather: return size(term);
    default: break;
  }
  double largest = size(term);
  for (const detail::Term* operand : term.operands()) largest = std::max(largest, size(*operand));
  return largest;
}

/// Counts each term as it is built, so that an error points at the operation that went past the limit.
class Meter {
 public:
  explicit Meter(const FormulaLimits& limits) : limits_(limits) {}

  void count(const Expr& formula) {
    walk_.any_of(counted_.emplace_back(formula), [&](const detail::Term& term) {
      if (++nodes_ > limits_.nodes) fail("the formula is past its limit of {} nodes", limits_.nodes);
      work_ += work_of(term);
      if (work_ > static_cast<double>(limits_.work)) {
        fail("the formula takes {:.3g} operations or more, which is past its limit of {}", work_, limits_.work);
      }
      return false;
    });
  }

 private:
  const FormulaLimits& limits_;
  std::vector<Expr> counted_;
  TermWalk walk_;
  std::int64_t nodes_ = 0;
  double work_ = 0;
};

}  // namespace

struct Formula::Body {
  std::shared_ptr<const Unit> unit;
  std::vector<std::string> parameters;
  FormulaLimits limits;
};

Formula::Formula(std::string_view text, std::vector<std::string> parameters, const FormulaLimits& limits) {
  for (const std::string& name : parameters) {
    if (!is_name(name)) fail("formula: '{}' cannot be the name of a parameter", name);
    if (std::ranges::count(parameters, name) > 1) fail("formula: the parameter '{}' is repeated", name);
  }
  const DefaultFloatEnvironment environment;
  const auto unit = std::make_shared<Unit>("<formula>", text);
  parse_formula(unit->program, limits.nodes);
  resolve_formula(unit->program, parameters);
  body_ = std::make_shared<const Body>(unit, std::move(parameters), limits);
}

Formula::Packed Formula::checked(Packed arguments) const {
  check_count(arguments.size());
  return arguments;
}

void Formula::check_count(std::size_t arguments) const {
  const std::size_t wanted = body_->parameters.size();
  if (arguments != wanted) fail("formula: takes {} argument{}, not {}", wanted, wanted == 1 ? "" : "s", arguments);
}

Tensor Formula::run(Packed arguments) const {
  Tensor result;
  call(checked(arguments), {&result, 1});
  return result;
}

Expr Formula::expand(std::span<const Expr> operands) const {
  const DefaultFloatEnvironment environment;
  check_count(operands.size());
  const Node& root = *body_->unit->program.root;
  Meter meter(body_->limits);
  Machine machine;
  const Cycles::Scope scope(machine.cycles);
  machine.steps_left = std::min(body_->limits.nodes, INT64_MAX / steps_per_node) * steps_per_node;
  machine.place = root.place;
  machine.arrays.tracer = [&](const Expr& formula) { meter.count(formula); };
  try {
    Frame frame(machine, body_->unit, root);
    for (std::size_t i = 0; i < operands.size(); ++i) frame.slots[i] = machine.arrays.add(operands[i]);
    const Value value = frame.evaluate(root);
    machine.place = root.place;
    if (value.type_name() == "tuple") fail("a formula gives one array, not a tuple; stack makes one of several");
    return to_formula(machine, value);
  } catch (...) {
    rethrow_at(machine.place);
  }
}

void Formula::admit(double bytes) const {
  if (bytes <= static_cast<double>(body_->limits.memory)) return;
  fail_at(body_->unit->program.root->place,
          fmt::format("the formula takes {:.0f} bytes, which is past its limit of {}", bytes, body_->limits.memory));
}

detail::Leaves<Expr> Formula::trace(Packed /*arguments*/, std::span<const Expr> operands) const {
  return {.items{expand(operands)}};
}

Tensor Formula::operator()(const std::vector<Operand>& arguments) const {
  return run(std::vector<detail::Argument>(arguments.begin(), arguments.end()));
}

void Formula::into(const Tensor& destination, const std::vector<Operand>& arguments) const {
  call_into(checked(std::vector<detail::Argument>(arguments.begin(), arguments.end())), {&destination, 1});
}

Formula formula(std::string_view text, std::vector<std::string> parameters, const FormulaLimits& limits) {
  return {text, std::move(parameters), limits};
}

}  // namespace weft
