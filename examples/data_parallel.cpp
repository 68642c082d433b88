// Trains a two-layer network on handwritten digits with Adam, each MPI rank taking a part of every batch.
//   mpirun -n 4 data_parallel [--device DEVICE] [STEPS [DIGITS.csv]]
#include <cstdio>
#include <string>
#include <vector>

#include <weft/mpi.hpp>
#include <weft/weft.hpp>

#include "device_option.hpp"

using weft::Expr, weft::Tensor, weft::all, weft::slice;
using List = std::vector<Expr>;

constexpr int pixels = 64, hidden = 128, classes = 10, batch = 64;

Expr scores(const List& weights, const Expr& images) {
  return matmul(tanh(matmul(images, weights[0]) + weights[1]), weights[2]) + weights[3];
}

/// What these rows add to the mean loss of a whole batch, so that summing over the ranks is right for unequal parts.
Expr loss(const List& weights, const Expr& images, const Expr& labels, const Expr& rows) {
  const Expr likelihoods = log_softmax(scores(weights, take(images, rows, 0)));
  return -sum(take_along_axis(likelihoods, take(labels, rows)(all, weft::newaxis))) / batch;
}

/// `state` is the weights, and then two moments for each.
List adam(const List& state, const List& gradients, const Expr& step) {
  const std::size_t n = gradients.size();
  List next(state.size());
  for (std::size_t i = 0; i < n; ++i) {
    const Expr m = next[n + i] = 0.9 * state[n + i] + 0.1 * gradients[i];
    const Expr v = next[2 * n + i] = 0.999 * state[2 * n + i] + 0.001 * square(gradients[i]);
    next[i] = state[i] - 0.005 * (m / (1 - pow(0.9, step))) / (sqrt(v / (1 - pow(0.999, step))) + 1e-8);
  }
  return next;
}

void train(weft::Device device, int steps, const std::string& file) {
  weft::mpi::Communicator world(MPI_COMM_WORLD);
  if (device != weft::cpu()) device = weft::cuda((device.index + world.local_rank()) % weft::cuda_device_count());

  // Every fifth digit is held out.
  const Tensor table = weft::load(file, {.device = device});
  const Tensor seen = take(table, nonzero(weft::arange(table.shape(0), weft::i32, device) % 5)[0], 0);
  const Tensor held_out = table(slice(0, weft::none, 5));
  const auto images_of = [](const Tensor& rows) { return eval(astype(rows(all, slice(0, pixels)), weft::f32) / 16); };
  const auto labels_of = [](const Tensor& rows) { return eval(astype(rows(all, pixels), weft::i32)); };
  const Tensor images = images_of(seen), labels = labels_of(seen);

  const auto drawn = [&](int inputs, int outputs) {
    return weft::random_normal({inputs, outputs}, inputs, weft::f32, device) / sqrt(Expr(inputs));
  };
  const auto zeros = [&](int outputs) { return weft::zeros({outputs}, weft::f32, device); };
  const std::vector<Tensor> weights =
      world.broadcast({drawn(pixels, hidden), zeros(hidden), drawn(hidden, classes), zeros(classes)});
  std::vector<Tensor> state = weights;
  for (std::size_t i = 0; i < 2 * weights.size(); ++i) state.push_back(zeros_like(weights[i % weights.size()]));

  const auto loss_and_gradients = weft::jit(weft::value_and_grad(loss));
  const auto update = weft::jit(adam);
  for (int step = 1; step <= steps; ++step) {
    const Tensor rows = weft::random_integers(0, seen.shape(0), {batch}, step, weft::i32, device)(world.part(batch));
    auto [own_loss, terms] = loss_and_gradients(weights, images, labels, rows);
    terms.push_back(own_loss);  // it travels with the gradients
    std::vector<Tensor> totals = world.all_reduce(terms);
    if (world.rank() == 0 && (step == 1 || step % 100 == 0)) {
      std::printf("step %4d  loss %.7f\n", step, totals.back().item<double>());
    }
    totals.pop_back();
    update.into(state, state, totals, step);
  }

  const Tensor own = world.split(held_out);
  const Expr guesses = argmax(scores({weights.begin(), weights.end()}, images_of(own)), 1);
  const auto right = world.all_reduce(sum(guesses == labels_of(own))).item<double>();
  const auto count = static_cast<double>(held_out.shape(0));
  if (world.rank() == 0) std::printf("%.1f%% of %.0f held-out digits are right\n", 100 * right / count, count);
}

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int status = 0;
  try {
    const weft::Device device = take_device_option(argc, argv);
    train(device, argc > 1 ? std::stoi(argv[1]) : 600, argc > 2 ? argv[2] : DIGITS_CSV);
  } catch (const weft::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    status = 1;
  } catch (const std::logic_error&) {
    std::fprintf(stderr, "usage: data_parallel [--device DEVICE] [STEPS [DIGITS.csv]]\n");
    status = 2;
  }
  MPI_Finalize();
  return status;
}
