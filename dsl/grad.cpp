// The reverse pass: from a function's result back to its variables, each term passes its cotangent to its operands.
#include <weft/grad.hpp>

#include <atomic>
#include <deque>
#include <ranges>
#include <unordered_map>

#include "dsl/accuracy.hpp"
#include "dsl/derivative.hpp"
#include "ir/float_mode.hpp"

namespace weft {
namespace detail {
namespace {

using namespace literals;
using ir::NodeKind;

thread_local const Differentiation* innermost = nullptr;

/// `inputs` alone decide what it depends on.
Draft marker(const Expr& value, std::span<const Expr> inputs, Pullback rule) {
  Draft result(NodeKind::apply, value.dtype(), value.shape());
  for (const Expr& input : inputs) result->add_operand("grad", term_of(input));
  const std::uint64_t differentiation = result->differentiation;
  result->add_operand("grad", term_of(value));
  result->differentiation = differentiation;
  result->weak = term_of(value).weak;
  result->accuracy = scoped_accuracy;
  result->data = std::make_shared<const Pullback>(std::move(rule));
  return result;
}

/// Whether a change in the operand at `position` can move `term`. Integers that hold the bits of reals count, so that
/// the `bitcast` which makes a real of them again can refuse.
bool is_smooth_in(const Term& term, std::size_t position) {
  if (term.is_marker() && position + 1 == term.arity) return false;
  const DType operand = term.operands()[position]->dtype;
  return term.op == ir::Op::bitcast || (term.dtype != bool_ && ir::is_inexact(term.dtype) == ir::is_inexact(operand));
}

/// The terms on the ways from some variables to a result.
class Tape {
 public:
  /// No term that is older than differentiation `number` depends on `variables`.
  Tape(const Term& result, std::span<const Expr> variables, std::uint64_t number) {
    for (const Expr& variable : variables) adjoint_by_term_[&term_of(variable)] = &adjoints_.emplace_back();
    std::vector<std::pair<const Term*, std::size_t>> visits;
    const auto enter = [&](const Term* term) {
      if (term->differentiation >= number && adjoint_by_term_.try_emplace(term).second) visits.emplace_back(term, 0);
    };
    for (enter(&result); !visits.empty();) {
      const Term& term = *visits.back().first;
      if (const std::size_t position = visits.back().second++; position < term.arity) {
        if (is_smooth_in(term, position)) enter(term.operands()[position]);
      } else {
        visits.pop_back();
        record(term);
      }
    }
  }

  /// Null unless it is on a way.
  Adjoint* adjoint_of(const Term& term) const {
    const auto found = adjoint_by_term_.find(&term);
    return found != adjoint_by_term_.end() ? found->second : nullptr;
  }

  /// Afterwards the adjoints of the variables are complete.
  void run_backwards() {
    for (const Term* term : std::views::reverse(order_)) {
      const std::optional<Cotangent> g = std::exchange(*adjoint_of(*term), {}).total(term->shape);
      if (!g) continue;
      std::optional<AccuracyScope> as_written;
      if (term->accuracy) as_written.emplace(*term->accuracy);
      for (std::size_t position = 0; position < term->arity; ++position) {
        Adjoint* operand = adjoint_of_operand(*term, position);
        if (operand != nullptr && ir::size_of(term->operands()[position]->shape) != 0 && ir::size_of(term->shape) != 0)
          pull(*term, *g, position, *operand);
      }
    }
  }

 private:
  // Equal views of one term share an adjoint, so that what is picked from them is put together just once.
  void record(const Term& term) {
    const auto is_on_a_way = [&](std::size_t position) { return adjoint_of_operand(term, position) != nullptr; };
    if (std::ranges::none_of(std::views::iota(0U, unsigned{term.arity}), is_on_a_way)) return;
    const bool is_view = term.kind == NodeKind::view || term.kind == NodeKind::reshape;
    Adjoint*& own = adjoint_by_term_[&term];
    Adjoint*& adjoint = is_view ? adjoint_by_view_[key_of_view(term)] : own;
    if (adjoint == nullptr) {
      adjoint = &adjoints_.emplace_back();
      order_.push_back(&term);
    }
    own = adjoint;
  }

  ir::Hash key_of_view(const Term& term) {
    hasher_.clear();
    hasher_.add(reinterpret_cast<std::uintptr_t>(adjoint_of_operand(term, 0)), term.shape);
    if (term.kind == NodeKind::view)
      hasher_.add(term.view().axes, term.view().steps, term.view().origin, term.view().diagonal);
    return hasher_.finish();
  }

  Adjoint* adjoint_of_operand(const Term& term, std::size_t position) const {
    return is_smooth_in(term, position) ? adjoint_of(*term.operands()[position]) : nullptr;
  }

  static void pull(const Term& term, const Cotangent& g, std::size_t position, Adjoint& operand) {
    const Shape& shape = term.operands()[position]->shape;
    if (term.is_marker()) {
      std::vector<Expr> inputs;
      for (const Term* input : term.operands().first(term.arity - 1)) inputs.push_back(share(*input));
      return operand.add((*std::get<std::shared_ptr<const Pullback>>(term.data))(g, inputs, position), shape);
    }
    if (ir::is_complex(term.dtype))
      return operand.add(g.mapped([&](const Expr& z) { return position == 0 ? real(z) : imag(z); }), shape);
    switch (term.kind) {
      case NodeKind::apply: return pull_elementwise(term, g, position, operand);
      case NodeKind::view: return pull_view(term, g, operand);
      case NodeKind::reshape: return operand.add(g.reshaped(shape), shape);
      case NodeKind::in_memory: return operand.add(g, shape);
      case NodeKind::join: return pull_join(term, g, position, operand);
      case NodeKind::reduce: return pull_reduction(term, g, operand);
      case NodeKind::gather: return pull_gather(term, g, operand);
      default: ensure(false, "a library call or a sparse sum is under a marker");
    }
  }

  std::deque<Adjoint> adjoints_;
  /// Has every term that was looked at.
  std::unordered_map<const Term*, Adjoint*> adjoint_by_term_;
  std::unordered_map<ir::Hash, Adjoint*, ir::Hash::Bucket> adjoint_by_view_;
  ir::Hasher hasher_;
  /// Operands first, and without the variables.
  std::vector<const Term*> order_;
};

/// The gradient by a real variable, with its shape, dtype and device.
Expr gradient_by(const Term& variable, Tape& tape) {
  const std::optional<Cotangent> g = std::move(*tape.adjoint_of(variable)).total(variable.shape);
  const Expr values = g ? astype(g->values(), variable.dtype) : constant_on(variable.device, 0, variable.dtype);
  return values.shape() == variable.shape ? values : broadcast_to(values, variable.shape);
}

}  // namespace

// The cotangent of x + i y is that of x plus i times that of y. The two parts of a complex result pass theirs to one
// more marker, so that its rule runs once.
Expr marked(const Expr& value, std::initializer_list<Expr> inputs, Pullback rule) {
  Expr whole = marker(value, {inputs.begin(), inputs.size()}, std::move(rule));
  if (!ir::is_complex(value.dtype())) return whole;
  const auto part = [&](const Expr& own, bool is_imaginary) -> Expr {
    const auto as_complex = [=](const Expr& x) {
      const Expr zero = astype(0_c, x.dtype());
      return is_imaginary ? pair(zero, x) : pair(x, zero);
    };
    return marker(own, {&whole, 1},
                  of_one([=](const Cotangent& g, const Expr& /*z*/) { return g.mapped(as_complex); }));
  };
  return pair(part(real(value), false), part(imag(value), true));
}

Expr without_derivative(Operation operation, const Expr& value) {
  const auto refuse = [=](const Cotangent& /*g*/, const Expr& /*x*/) -> Cotangent { fail_no_derivative(operation); };
  return with_derivative(value, of_one(refuse), value);
}

void fail_no_derivative(Operation operation) {
  fail("grad: {} has no derivative; put stop_gradient around it", operation);
}

Differentiation::Differentiation() : outer_(std::exchange(innermost, this)) {
  static std::atomic<std::uint64_t> made = 0;
  number_ = ++made;
}

Differentiation::~Differentiation() { innermost = outer_; }

std::vector<std::size_t> Differentiation::positions(std::span<const int> argnums, std::size_t count) {
  std::vector<std::size_t> found;
  for (const int argnum : argnums) {
    const std::size_t position = argnum < 0 ? count + argnum : argnum;
    if (position >= count) fail("grad: there is no argument {} in a call with {}", argnum, count);
    if (std::ranges::count(found, position) != 0) fail("grad: argument {} is named twice", position);
    found.push_back(position);
  }
  return found;
}

void Differentiation::refuse_argument(std::size_t position) {
  fail("grad: argument {} is not a tensor, a real number or a list of tensors", position);
}

bool Differentiation::reaches(const Expr& x) {
  if (!ir::is_inexact(x.dtype())) return false;
  const DefaultFloatMode mode;
  for (const Differentiation* each = innermost; each != nullptr; each = each->outer_) {
    if (term_of(x).differentiation < each->number_) continue;
    if (Tape(term_of(x), real_parts(each->variables_), each->number_).adjoint_of(term_of(x)) != nullptr) return true;
  }
  return false;
}

Expr Differentiation::vary(const Expr& x, std::size_t position) {
  if (!ir::is_inexact(x.dtype()))
    fail("grad: argument {} is of {}, which has no derivative; cast it to a real dtype", position, x.dtype());
  return variables_.emplace_back(on_parts(x, [&](const Expr& part) -> Expr {
    Draft variable = marker(part, {&part, 1}, unchanged);
    variable->differentiation = std::max(variable->differentiation, number_);
    return variable;
  }));
}

std::vector<Expr> Differentiation::gradients(const Expr& value) const {
  if (value.ndim() != 0)
    fail("grad: the function gives shape {}, and must give one number; take its sum or its mean", value.shape());
  if (!ir::is_real(value.dtype())) fail("grad: the function gives {}, and must give a real number", value.dtype());
  const DefaultFloatMode mode;
  const Term& result = term_of(value);
  Tape tape(result, real_parts(variables_), number_);
  if (Adjoint* adjoint = tape.adjoint_of(result))
    adjoint->add({constant_on(result.device, 1, ir::register_type(result.dtype)), {}}, {});
  tape.run_backwards();

  std::vector<Expr> gradients;
  for (const Expr& variable : variables_) {
    // As in JAX, that of a complex variable is the conjugate of its cotangent.
    gradients.push_back(conj(on_parts(variable, [&](const Expr& part) { return gradient_by(term_of(part), tape); })));
  }
  return gradients;
}

}  // namespace detail

Expr stop_gradient(const Expr& x) {
  return detail::on_parts(
      x, [](const Expr& part) -> Expr { return detail::may_vary(part) ? detail::marker(part, {}, {}) : part; });
}

}  // namespace weft
