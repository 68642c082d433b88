// Evaluating formulas, into new storage or in place.
#include <weft/eval.hpp>

#include "dsl/derivative.hpp"
#include "dsl/recording.hpp"

namespace weft {

using backends::backend_for;
using detail::array_of;
using detail::Recording;

void detail::evaluate(std::span<const Expr> formulas, std::span<Tensor> results) {
  Recording recording("eval");
  for (const Expr& formula : formulas) {
    require_constant("eval", formula);
    recording.add(formula);
  }
  const Device device = recording.device();
  backends::Backend& backend = backend_for(device);
  const compiler::Plan& plan = *recording.plan(backend);
  const std::span addresses = recording.slots().last(results.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Term& term = term_of(formulas[i]);
    results[i] = Access::tensor(allocate(backend, device, term.dtype, term.shape));
    addresses[i] = array_of(results[i]).address();
  }
  plan.run(recording.slots(), device.stream);
}

void assign(std::span<const Assignment> assignments) {
  detail::Tracing::forbid("assign");
  Recording recording("assign");
  for (const auto& [destination, value] : assignments) {
    detail::require_constant("assign", value);
    recording.add(value, detail::Access::array(destination));
  }
  const compiler::Plan& plan = *recording.plan(backend_for(recording.device()));
  const std::span addresses = recording.slots().last(assignments.size());
  for (std::size_t i = 0; i < assignments.size(); ++i) {
    addresses[i] = array_of(assignments[i].destination).address();
  }
  plan.run(recording.slots(), recording.device().stream);
  for (const Assignment& each : assignments) array_of(each.destination).note_write();
}

void assign(std::initializer_list<Assignment> assignments) { assign(std::span(assignments)); }

std::vector<Tensor> eval(const std::vector<Expr>& formulas) {
  std::vector<Tensor> results(formulas.size());
  detail::evaluate(formulas, results);
  return results;
}

}  // namespace weft
