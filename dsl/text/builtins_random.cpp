// NumPy's `random`, over weft's own streams. The distributions are NumPy's, and the numbers are not.
#include <unistd.h>

#include <weft/functions.hpp>
#include <weft/indexing.hpp>
#include <weft/random.hpp>
#include <weft/sorting.hpp>

#include "dsl/elementwise.hpp"
#include "dsl/text/builtins.hpp"
#include "dsl/text/snapshot.hpp"

namespace weft::text {
namespace {

/// Gives each draw a seed of its own.
class Generator final : public Object {
 public:
  Generator(Machine& machine, const Value& seed) { restart(machine, seed); }
  std::string_view type_name() const override { return "Generator"; }
  void add_to(Snapshot& snapshot) override { snapshot.keep(state_); }

  void restart(Machine& machine, const Value& seed) {
    if (!seed.is<None>()) {
      state_ = to_integer(machine, seed);
    } else if (getentropy(&state_, sizeof state_) != 0) {
      fail("random: the system gave no entropy; pass a seed");
    }
  }
  /// The streams of neighbouring keys are independent, so it is enough that two generators' keys do not meet.
  Expr next_seed() { return static_cast<std::int64_t>(state_ += 0x9e3779b97f4a7c15); }

 private:
  std::uint64_t state_ = 0;
};

Expr seed_of(const Call& c) { return c[0].as<Generator>()->next_seed(); }
Shape shape_in(const Call& c, std::size_t i) { return c.has(i) ? c.dims(i) : Shape(); }
Expr uniform(const Call& c, const Shape& shape, DType dtype = f64) {
  return random_uniform(shape, seed_of(c), dtype, c.machine.device);
}
Expr normal(const Call& c, const Shape& shape, DType dtype = f64) {
  return random_normal(shape, seed_of(c), dtype, c.machine.device);
}

/// One draw is one of Python's numbers.
Result drawn(const Call& c, const Expr& draws) {
  return draws.ndim() > 0 ? Result(draws) : from_scalar(to_scalar(c.machine, c.machine.arrays.add(draws)));
}

/// The size in argument `i`, or else the shape of the parameters before it.
Shape shape_for_parameters(const Call& c, std::size_t i) {
  Shape shape = shape_in(c, i);
  for (std::size_t each = 1; each < i; ++each) detail::broadcast_into(c.builtin.name, shape, c.expr(each).shape());
  if (c.has(i) && shape != c.dims(i)) fail("{}: the parameters do not broadcast to size {}", c.builtin.name, c.dims(i));
  return shape;
}

Shape shape_in_rest(const Call& c) { return to_dims(c.machine, tuple_of(Values(c.rest.begin(), c.rest.end()))); }

Result integers(Call& c) {
  return drawn(c, random_integers(c.has(2) ? c.integer(1) : 0, c.integer(c.has(2) ? 2 : 1), shape_in(c, 3), seed_of(c),
                                  c.dtype(4), c.machine.device));
}

Expr population(const Call& c) { return is_scalar(c[1]) ? arange(c.integer(1), {}, c.machine.device) : c.expr(1); }
Expr shuffled(const Call& c, const Expr& x) { return take(x, argsort(uniform(c, {x.shape(0)})), 0); }

Result shuffle(Call& c) {
  if (!c[1].is<Array>()) fail("shuffle: takes an array, not '{}'", c[1].type_name());
  c[1].object()->set(c.machine, Dots{}, c.machine.arrays.add(shuffled(c, c.expr(1))));
  return None{};
}

Result choice(Call& c) {
  const Expr items = population(c);
  const std::int64_t count = items.shape(0);
  const Shape shape = shape_in(c, 2);
  detail::check_shape("choice", shape);
  const Tensor weights = c.has(4) ? astype(c.expr(4), f64) : full({count}, 1.0 / count, f64, c.machine.device);
  if (weights.shape() != Shape{count} || !(all(weights >= 0) & isclose(sum(weights), 1)).item<bool>()) {
    fail("choice: needs at least one item, and a probability for each, which sum to 1");
  }
  if (c.flag(3)) {
    const Expr totals = cumulative_sum(weights);
    return take(items, searchsorted(totals / totals(-1), uniform(c, shape), Side::right), 0);
  }
  if (ir::size_of(shape) > count_nonzero(weights).item<std::int64_t>()) fail("choice: there are too few items");
  // The first to arrive, if each takes an exponential time at the rate of its weight.
  const Expr order = argsort(-log1p(-uniform(c, {count})) / weights);
  return take(items, order(slice(0, ir::size_of(shape))).reshape(shape), 0);
}

Result shared_generator(Call& c) {
  if (!c.machine.generator.is_bound()) c.machine.generator = Value::make<Generator>(c.machine, None{});
  return c.machine.generator;
}

constexpr auto definitions = std::to_array<Definition>({
    {"random", "", "The shared Generator, as in random.rand(3). Its numbers differ from NumPy's.", shared_generator,
     Role::attribute},
    {"Generator.default_rng", "self, seed=None", "A new Generator.",
     WEFT_BODY(Value::make<Generator>(c.machine, c[1]))},
    {"Generator.seed", "self, seed=None", "Starts it again.",
     WEFT_BODY(c[0].as<Generator>()->restart(c.machine, c[1]), None{})},
    {"Generator.random", "self, size=None, dtype=float64", "Uniform in [0, 1).",
     WEFT_BODY(drawn(c, uniform(c, shape_in(c, 1), c.dtype(2))))},
    {"Generator.rand", "self, *shape", "Uniform in [0, 1).", WEFT_BODY(drawn(c, uniform(c, shape_in_rest(c))))},
    {"Generator.uniform", "self, low=0.0, high=1.0, size=None", "Uniform from low to high.",
     WEFT_BODY(drawn(c, c.expr(1) + (c.expr(2) - c.expr(1)) * uniform(c, shape_for_parameters(c, 3))))},
    {"Generator.standard_normal", "self, size=None, dtype=float64", "Normal, with mean 0 and variance 1.",
     WEFT_BODY(drawn(c, normal(c, shape_in(c, 1), c.dtype(2))))},
    {"Generator.randn", "self, *shape", "Normal, with mean 0 and variance 1.",
     WEFT_BODY(drawn(c, normal(c, shape_in_rest(c))))},
    {"Generator.normal", "self, loc=0.0, scale=1.0, size=None", "Normal, with this mean and standard deviation.",
     WEFT_BODY(drawn(c, c.expr(1) + c.expr(2) * normal(c, shape_for_parameters(c, 3))))},
    {"Generator.exponential", "self, scale=1.0, size=None", "Exponential, with this mean.",
     WEFT_BODY(drawn(c, -log1p(-uniform(c, shape_for_parameters(c, 2))) * c.expr(1)))},
    {"Generator.integers Generator.randint", "self, low, high=None, size=None, dtype=int64",
     "From low, short of high; with one bound, from 0.", integers},
    {"Generator.permutation", "self, x", "The rows of x, or arange(x), in a random order.",
     WEFT_BODY(shuffled(c, population(c)))},
    {"Generator.shuffle", "self, x", "Puts the rows of x in a random order, in place.", shuffle},
    {"Generator.choice", "self, x, size=None, replace=True, p=None", "Rows drawn from x, or from arange(x).", choice},
});

}  // namespace

Definitions random_builtins() { return definitions; }

}  // namespace weft::text
