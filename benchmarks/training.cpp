// The set `training`: one whole step for the network of examples/digits.weft. training.py says the same to the peers.
#include "workloads.hpp"

namespace bench {
namespace {

using namespace weft;

Expr cross_entropy(const Formulas& p, const Expr& x, const Expr& labels) {
  const Expr scores = matmul(relu(matmul(x, p[0]) + p[1]), p[2]) + p[3];
  return -mean(take_along_axis(log_softmax(scores), labels(all, newaxis)));
}

/// From the pixels, the labels, the number of the step, the four parameters and their two moments, to the loss and the
/// next parameters and moments.
Formulas training_step(const Formulas& inputs) {
  const Expr& step = inputs[2];
  const std::span state = std::span(inputs).subspan(3);
  const Formulas parameters(state.begin(), state.begin() + 4);
  const auto [loss, gradients] = value_and_grad(cross_entropy)(parameters, inputs[0], inputs[1]);
  const Expr rate = 1e-3 / (1 - pow(0.9, step));
  const Expr unbias = 1 / (1 - pow(0.999, step));
  Formulas results(1 + state.size(), loss);
  for (std::size_t i = 0; i < 4; ++i) {
    const Expr& m = results[5 + i] = 0.9 * state[4 + i] + 0.1 * gradients[i];
    const Expr& v = results[9 + i] = 0.999 * state[8 + i] + 0.001 * square(gradients[i]);
    results[1 + i] = parameters[i] - rate * m / (sqrt(v * unbias) + 1e-8);
  }
  return results;
}

}  // namespace

std::vector<Workload> training(std::int64_t batch, std::int64_t hidden, Draw draw) {
  const std::array shapes{Shape{64, hidden}, Shape{hidden}, Shape{hidden, 10}, Shape{10}};
  Formulas inputs{draw.normal({batch, 64}), draw.integers(0, 10, {batch}), draw.integers(100, 101, {}).astype(f32)};
  // The moments are about as large as the gradients, so that a wrong gradient shows in the results.
  for (const Shape& shape : shapes) inputs.push_back(0.1 * draw.normal(shape));
  for (const Shape& shape : shapes) inputs.push_back(1e-3 * draw.normal(shape));
  for (const Shape& shape : shapes) inputs.push_back(1e-6 * (1 + abs(draw.normal(shape))));
  return {Workload::on_lists("training_step", training_step, std::move(inputs))};
}

}  // namespace bench
