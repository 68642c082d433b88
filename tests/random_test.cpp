// Seeded random formulas, shapes and layouts against the oracle.
//
// WEFT_TEST_SEED names the first seed and WEFT_TEST_CASES how many to try, to replay a failure or to hunt for more:
//   WEFT_TEST_SEED=1000 WEFT_TEST_CASES=5000 build/bin/weft_tests --test-case='random small*'
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "oracle/trial.hpp"

namespace test {
namespace {

using namespace weft;

constexpr TrialSize small{.fewest = 0, .most = 3'000, .steps = 7};
constexpr TrialSize medium{.fewest = 3'000, .most = 60'000, .steps = 4};
constexpr TrialSize large{.fewest = 300'000, .most = 1'400'000, .steps = 2};

constexpr TrialSize small_moved{.fewest = 0, .most = 2'000, .steps = 7, .moves = 55};
constexpr TrialSize medium_moved{.fewest = 3'000, .most = 200'000, .steps = 4, .moves = 55};
constexpr TrialSize small_staged{.fewest = 0, .most = 1'000, .steps = 3, .staged = 50};
constexpr TrialSize medium_staged{.fewest = 3'000, .most = 150'000, .steps = 2, .staged = 70};

/// `run` gives what went wrong, if anything did.
void run_trials(const Seeds& seeds, const TrialSize& size, std::string (*run)(Trial&)) {
  for_each_seed(seeds, [&](std::uint64_t seed) {
    Trial trial(seed, size);
    INFO("WEFT_TEST_SEED=", seed, trial.text());
    std::string fault;
    const std::string error = ERROR_OF(fault = run(trial));
    CHECK(error == "no error");
    CHECK(fault == "");
  });
}

std::vector<Expr> formulas_of(const Trial& trial) {
  return trial.formulas(std::vector<Expr>(trial.inputs().begin(), trial.inputs().end()));
}

std::string evaluate(Trial& trial) { return trial.check_results(eval(formulas_of(trial))) + trial.check_memory(); }

std::string assign_in_place(Trial& trial) {
  const std::vector<Expr> formulas = formulas_of(trial);
  std::vector<Assignment> assignments;
  for (const Tensor& destination : trial.choose_destinations()) {
    assignments.push_back({destination, formulas[assignments.size()]});
  }
  assign(assignments);
  return trial.check_memory();
}

/// Selects from the first result by its own values.
std::string select_by_value(Trial& trial) {
  const Expr x = formulas_of(trial).front();
  const reference::Array& expected = trial.expected(0);
  const auto is_doubtful = [](reference::Range each) {
    return !each.is_nan() && each.low != each.high && each.low <= 0 && each.high >= 0;
  };
  if (x.ndim() == 0 || std::ranges::any_of(expected.elements, is_doubtful)) return "";
  reference::Array selected{expected.dtype, {}, {}};
  std::vector<Number> wanted;
  for (std::size_t i = 0; i < expected.elements.size(); ++i) {
    if (expected.elements[i].low == 0) continue;
    selected.elements.push_back(expected.elements[i]);
    wanted.push_back(i);
  }
  selected.shape = {wanted.size()};
  std::vector<Number> found(wanted.size());
  for (int axis = 0; const Tensor& along : nonzero(x)) {
    if (along.shape() != selected.shape) return "nonzero has shape " + to_string(along.shape());
    const std::int64_t extent = x.shape(axis++);
    std::ranges::transform(found, values(along), found.begin(),
                           [&](Number outer, Number i) { return outer * extent + i; });
  }
  return mismatch(masked_select(x, x != 0), selected) + (found == wanted ? "" : "nonzero is wrong");
}

// A jit function captures nothing, so it finds its trial here.
const Trial* traced_trial = nullptr;

/// Repeats the last item as often as it takes, since a jit function has a fixed number of arguments and results.
template <std::size_t count, class T>
std::array<T, count> padded(const std::vector<T>& items) {
  std::array<T, count> result;
  for (std::size_t i = 0; i < count; ++i) result[i] = items[std::min(i, items.size() - 1)];
  return result;
}

template <std::size_t result_count>
std::string call_jit_with(Trial& trial) {
  traced_trial = &trial;
  const auto function =
      jit([](const Expr& a, const Expr& b, const Expr& c, const Expr& d, const Expr& e, const Expr& f) {
        return padded<result_count>(traced_trial->formulas(std::array{a, b, c, d, e, f}));
      });
  const auto [a, b, c, d, e, f] = padded<Trial::max_inputs>(trial.inputs());
  const auto as_vector = [](const auto&... each) { return std::vector<Tensor>{each...}; };
  const std::string first = trial.check_results(std::apply(as_vector, function(a, b, c, d, e, f)));
  const std::string again = trial.check_results(std::apply(as_vector, function(a, b, c, d, e, f)));
  if (result_count == 1) function.into(trial.choose_destinations().front(), a, b, c, d, e, f);
  return first + again + trial.check_memory();
}

std::string call_jit(Trial& trial) {
  return trial.result_count() == 1 ? call_jit_with<1>(trial) : call_jit_with<4>(trial);
}

TEST_CASE("random small formulas") { run_trials({1'000'000, 150, 40}, small, evaluate); }
TEST_CASE("random medium formulas") { run_trials({2'000'000, 50, 12}, medium, evaluate); }
TEST_CASE("random large formulas" * doctest::skip(emulated())) { run_trials({3'000'000, 10, 1}, large, evaluate); }

TEST_CASE("random small assignments") { run_trials({4'000'000, 50, 12}, small, assign_in_place); }
TEST_CASE("random medium assignments") { run_trials({5'000'000, 15, 4}, medium, assign_in_place); }
TEST_CASE("random large assignments" * doctest::skip(emulated())) {
  run_trials({6'000'000, 4, 1}, large, assign_in_place);
}

TEST_CASE("random moved formulas") { run_trials({14'000'000, 60, 8}, small_moved, evaluate); }
TEST_CASE("random moved assignments") { run_trials({15'000'000, 30, 4}, small_moved, assign_in_place); }
TEST_CASE("random moved medium formulas") { run_trials({16'000'000, 12, 1}, medium_moved, evaluate); }

TEST_CASE("random staged formulas") { run_trials({9'000'000, 50, 3}, small_staged, evaluate); }
TEST_CASE("random staged assignments") { run_trials({10'000'000, 15, 1}, small_staged, assign_in_place); }
TEST_CASE("random staged jit functions") { run_trials({11'000'000, 10, 1}, small_staged, call_jit); }
TEST_CASE("random staged medium formulas" * doctest::skip(emulated())) {
  run_trials({12'000'000, 12, 1}, medium_staged, evaluate);
}
TEST_CASE("random selections") { run_trials({13'000'000, 12, 1}, small, select_by_value); }

TEST_CASE("random jit functions") { run_trials({7'000'000, 25, 6}, small, call_jit); }

TEST_CASE("random views of a tensor address the right elements") {
  for_each_seed({8'000'000, 500, 500}, [](std::uint64_t seed) {
    Random random(seed);
    // Each element is its own position in the storage, so the strides can be checked without running a kernel.
    const Tensor storage = iota(i32, random_shape(random, 1, 1'000));
    Tensor view = storage;
    reference::Array expected = reference::from_tensor(storage);
    std::string text = to_string(storage.shape());
    for (int step = 0; step < 3; ++step) {
      const std::vector<Index> subscripts = random_subscripts(random, expected.shape);
      expected = reference::index(expected, subscripts);
      const Dims order = random.permutation(expected.shape.size());
      expected = reference::permute_dims(expected, order);
      view = permute_dims(view.index(subscripts), order);
      text += fmt::format("({}) permuted by {} ", show(subscripts), to_string(order));
    }
    INFO("WEFT_TEST_SEED=", seed, "\n  ", text);
    REQUIRE(to_string(view.shape()) == to_string(expected.shape));
    std::vector<std::int64_t> wanted(expected.elements.size());
    std::ranges::transform(expected.elements, wanted.begin(), &reference::Range::low);
    CHECK(reference::positions(view.shape(), view.strides(), view.data<int>() - storage.data<int>()) == wanted);
  });
}

}  // namespace
}  // namespace test
