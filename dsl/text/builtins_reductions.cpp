// Reductions, norms and running totals.
#include <cmath>

#include <weft/functions.hpp>
#include <weft/reduce.hpp>
#include <weft/sorting.hpp>

#include "dsl/checks.hpp"
#include "dsl/text/builtins.hpp"
#include "dsl/text/operators.hpp"

namespace weft::text {
namespace {

using Reduction = Expr (*)(const Expr&, const Axes&, KeepDims);

constexpr std::string_view plain_parameters = "x, axis=None, *, keepdims=False";
constexpr std::string_view typed_parameters = "x, axis=None, dtype=None, *, keepdims=False";
constexpr std::string_view spread_parameters = "x, axis=None, *, correction|ddof=0, keepdims=False";
constexpr std::string_view extreme_parameters = "x, axis=None, *more, keepdims=False, key=None";

template <Reduction function>
constexpr Definition reduction(std::string_view names, std::string_view help) {
  return {names, plain_parameters, help, WEFT_BODY(function(c.expr(0), c.axes(1), c.keep(2)))};
}

template <Reduction function>
Result in_dtype(Call& c) {
  return cast_if(function(cast_if(c.expr(0), c.maybe_dtype(2)), c.axes(1), c.keep(3)), c.maybe_dtype(2));
}

// NumPy hides Python's `sum`, `any`, `all`, `max` and `min`. Each is Python's again on what is no array: a generator.

Result total(Call& c) {
  if (!c[0].is<Iterator>()) return in_dtype<sum>(c);
  Value result = c.has(1) ? c[1] : 0;
  Cursor cursor(c.machine, c[0]);
  for (Value item; cursor.next(item);) result = operate(c.machine, Operator::add, result, item);
  return result;
}

template <bool wants_all>
Result truth(Call& c) {
  if (!c[0].is<Iterator>())
    return wants_all ? all(c.expr(0), c.axes(1), c.keep(2)) : any(c.expr(0), c.axes(1), c.keep(2));
  Cursor cursor(c.machine, c[0]);
  for (Value item; cursor.next(item);) {
    if (to_truth(c.machine, item) != wants_all) return !wants_all;
  }
  return wants_all;
}

Value best_of(Call& c, const Values& items, Operator beats) {
  if (items.empty()) fail("{}: there are no items", c.builtin.name);
  const auto key_of = [&](const Value& item) { return c.has(3) ? call(c.machine, c[3], {{&item, 1}}) : item; };
  Value best = items[0];
  Value best_key = key_of(best);
  for (const Value& item : std::span(items).subspan(1)) {
    const Value key = key_of(item);
    const Value wins = operate(c.machine, beats, key, best_key);
    if (c.machine.arrays.tracer && wins.is<Array>() && is_scalar(wins) && !c.has(3)) {
      const auto formula = [&](const Value& value) { return to_formula(c.machine, value); };
      best = best_key = from_formula(c.machine, where(formula(wins), formula(item), formula(best)));
    } else if (to_truth(c.machine, wins)) {
      best = item;
      best_key = key;
    }
  }
  return best;
}

template <Reduction function, Operator beats>
Result extreme(Call& c) {
  const bool is_array = (c[0].is<Array>() || c[0].is<Sequence>()) && !is_scalar(c[0]);
  const bool has_other = c[1].is<double>() || (c[1].is<Array>() && !is_scalar(c[1]));
  if (c.has(1) && !c.has(3) && (is_array ? has_other : c[1].is<Array>() && has_other)) {
    fail("{0}: the second argument is an axis; to compare two operands, use {1}imum", c.builtin.name,
         c.builtin.name.substr(c.builtin.name.size() - 3));
  }
  if (is_array && c[0].is<Array>() && !c.rest.empty() && !c.has(3)) {
    fail("{}: takes an array and an axis, and the rest by keyword", c.builtin.name);
  }
  if (c.has(1) && (!is_array || c.has(3) || !c.rest.empty())) {
    Values items{c[0], c[1]};
    items.insert(items.end(), c.rest.begin(), c.rest.end());
    return best_of(c, items, beats);
  }
  const auto* list = c[0].as<Sequence>();
  const bool has_words = list != nullptr && !list->items.empty() && list->items[0].is<Text>();
  if (c.has(3) || has_words || !is_array_like(c.machine, c[0])) return best_of(c, items_of(c.machine, c[0]), beats);
  return function(c.expr(0), c.axes(1), c.keep(2));
}

Expr peak_to_peak(const Expr& x, const Axes& axes, KeepDims keep) { return max(x, axes, keep) - min(x, axes, keep); }

Expr variance_of_numbers(const Call& c) {
  const Expr x = c.expr(0);
  const Expr squares = nansum(square(abs(x - nanmean(x, c.axes(1), keepdims))), c.axes(1), c.keep(3));
  const Expr freedom = count_nonzero(!isnan(x), c.axes(1), c.keep(3)) - c.real(2);
  return where(freedom > 0, squares / astype(freedom, squares.dtype()), std::nan(""));
}

Result average(Call& c) {
  const Expr x = c.expr(0);
  if (!c.has(2)) return mean(x, c.axes(1), c.keep(3));
  Expr weights = c.expr(2);
  if (weights.shape() != x.shape()) {
    if (!c.has(1) || weights.shape() != Shape{x.shape(c.axis(1))}) {
      fail("average: weights of shape {} match neither shape {} nor one given axis", weights.shape(), x.shape());
    }
    Shape along = Shape::filled(x.ndim(), 1);
    along[detail::check_axis("average", c.axis(1), x.shape())] = weights.size();
    weights = weights.reshape(along);
  }
  return sum(x * weights, c.axes(1), c.keep(3)) / sum(weights, c.axes(1), c.keep(3));
}

Result norm(Call& c) {
  const Expr x = c.expr(0);
  const Axes axes = c.axes(2);
  if (!c.has(1) || (c[1].is<Text>() && c.choice(1, {"fro"}) == 0)) return vector_norm(x, axes, c.keep(3));
  const double order = c.real(1);
  const std::size_t count = axes.list ? axes.list->size() : x.ndim();
  if (count == 1) return vector_norm(x, axes, c.keep(3), order);
  if (count != 2 || (std::abs(order) != 1 && !std::isinf(order))) {
    fail("norm: the norm of order {} over {} axes is not supported", order, count);
  }
  const Dims both = axes.list.value_or(Dims{0, 1});
  const Expr sums = vector_norm(x, both[std::isinf(order) ? 1 : 0], keepdims, 1);
  return order > 0 ? max(sums, both, c.keep(3)) : min(sums, both, c.keep(3));
}

template <Expr (*function)(const Expr&, int, Initial)>
Result running(Call& c) {
  const Expr x = cast_if(c.has(1) ? c.expr(0) : flattened(c.expr(0)), c.maybe_dtype(2));
  return cast_if(function(x, c.maybe_axis(1).value_or(0), static_cast<Initial>(c.flag(3))), c.maybe_dtype(2));
}

Result own_reduction(Call& c) {
  const Combiner combine = [&](const Expr& a, const Expr& b) {
    // The operands only stand for elements, so nothing made from them can be evaluated.
    Arrays& arrays = c.machine.arrays;
    const Override tracing(arrays.tracer, arrays.tracer ? arrays.tracer : [](const Expr& /*formula*/) {});
    return to_formula(c.machine, call(c.machine, c[2], {std::array{arrays.add(a), arrays.add(b)}}));
  };
  return reduce(c.expr(0), c.scalar(1), combine, c.axes(3), c.keep(4));
}

Expr closeness(const Call& c) {
  const Expr close = isclose(c.expr(0), c.expr(1), c.real(2), c.real(3));
  return c.flag(4) ? close | (isnan(c.expr(0)) & isnan(c.expr(1))) : close;
}

/// NumPy gives these as Python's own bools.
Result decided(const Call& c, const Expr& each) {
  const Value answer = from_formula(c.machine, all(each));
  return c.machine.arrays.tracer ? answer : to_truth(c.machine, answer);
}

Result are_arrays_equal(Call& c) {
  const Expr a = c.expr(0);
  const Expr b = c.expr(1);
  if (a.shape() != b.shape()) return false;
  return decided(c, c.flag(2) ? (a == b) | (isnan(a) & isnan(b)) : a == b);
}

Result trapezoid(Call& c) {
  const Expr y = moveaxis(c.expr(0), c.axis(3), -1);
  const Expr widths =
      !c.has(1) ? c.expr(2) : diff(c.expr(1).ndim() == 1 ? c.expr(1) : moveaxis(c.expr(1), c.axis(3), -1));
  return sum(widths * (y(ellipsis, slice(1, none)) + y(ellipsis, slice(none, -1))) / 2.0, -1);
}

constexpr auto definitions = std::to_array<Definition>({
    {"sum .sum", typed_parameters, "The sum over some axes, by default all. Of a generator, it is Python's.", total},
    {"prod .prod", typed_parameters, "The product.", in_dtype<prod>},
    {"mean .mean", typed_parameters, "The mean.", in_dtype<mean>},
    {"average", "x, axis=None, weights=None, *, keepdims=False", "The weighted mean.", average},
    {"var .var", spread_parameters, "The variance. A correction of 1 gives that of a sample.",
     WEFT_BODY(var(c.expr(0), c.axes(1), c.keep(3), {c.real(2)}))},
    {"std stddev .std", spread_parameters, "The square root of var.",
     WEFT_BODY(stddev(c.expr(0), c.axes(1), c.keep(3), {c.real(2)}))},
    {"max amax .max", extreme_parameters, "The greatest element. On several numbers, or with a key, it is Python's.",
     extreme<max, Operator::greater>},
    {"min amin .min", extreme_parameters, "The least element. On several numbers, or with a key, it is Python's.",
     extreme<min, Operator::less>},
    reduction<argmax>("argmax .argmax", "The position of the first greatest element."),
    reduction<argmin>("argmin .argmin", "The position of the first least element."),
    reduction<peak_to_peak>("ptp", "The greatest element minus the least."),
    reduction<median>("median", "The median."),
    {"any .any", plain_parameters, "Whether any element is not zero.", truth<false>},
    {"all .all", plain_parameters, "Whether no element is zero.", truth<true>},
    reduction<count_nonzero>("count_nonzero", "How many elements are not zero."),
    reduction<nansum>("nansum", "The sum, leaving NaN out."),
    reduction<nanmean>("nanmean", "The mean, leaving NaN out."),
    reduction<nanmax>("nanmax", "The greatest element, leaving NaN out."),
    reduction<nanmin>("nanmin", "The least element, leaving NaN out."),
    {"nanvar", spread_parameters, "The variance, leaving NaN out.", WEFT_BODY(variance_of_numbers(c))},
    {"nanstd", spread_parameters, "The square root of nanvar.", WEFT_BODY(sqrt(variance_of_numbers(c)))},
    {"sum_to", "x, shape", "Sums over the axes along which shape broadcasts to x.",
     WEFT_BODY(sum_to(c.expr(0), c.dims(1)))},
    {"reduce", "x, identity, combine, axis=None, *, keepdims=False",
     "Reduces by combine(a, b), which must be associative and work element by element.", own_reduction},
    {"cumulative_sum cumsum .cumsum", "x, axis=None, dtype=None, *, include_initial=False",
     "Running sums along an axis, or else in row-major order.", running<cumulative_sum>},
    {"cumulative_prod cumprod .cumprod", "x, axis=None, dtype=None, *, include_initial=False",
     "Running products along an axis, or else in row-major order.", running<cumulative_prod>},
    {"trapezoid", "y, x=None, dx=1.0, axis=-1", "The integral, by the trapezoid rule.", trapezoid},

    {"isclose", "a, b, rtol=1e-05, atol=1e-08, equal_nan=False", "Where a is within atol + rtol * abs(b) of b.",
     WEFT_BODY(closeness(c))},
    {"allclose", "a, b, rtol=1e-05, atol=1e-08, equal_nan=False", "Whether isclose holds everywhere.",
     WEFT_BODY(decided(c, closeness(c)))},
    {"array_equal", "a, b, equal_nan=False", "Whether the shapes and the elements are equal.", are_arrays_equal},

    {"linalg.norm", "x, ord=None, axis=None, keepdims=False",
     "The norm of vectors, or the Frobenius, 1 or inf norm of matrices.", norm},
    {"vector_norm linalg.vector_norm", "x, axis=None, *, keepdims=False, ord=2", "The p-norm of the elements.",
     WEFT_BODY(vector_norm(c.expr(0), c.axes(1), c.keep(2), c.real(3)))},
    reduction<logsumexp>("logsumexp", "log(sum(exp(x))), without overflow."),
    {"softmax", "x, axis=-1", "exp(x) over its sum, without overflow.", WEFT_BODY(softmax(c.expr(0), c.axes(1)))},
    {"log_softmax", "x, axis=-1", "x - logsumexp(x).", WEFT_BODY(log_softmax(c.expr(0), c.axes(1)))},
    {"layer_norm", "x, gain=None, bias=None, epsilon|eps=1e-05, axis=-1",
     "(x - mean) / sqrt(var + epsilon) * gain + bias",
     WEFT_BODY(layer_norm(c.expr(0), c.maybe_expr(1), c.maybe_expr(2), c.real(3), c.axes(4)))},
    {"rms_norm", "x, gain=None, epsilon|eps=1e-05, axis=-1", "x / sqrt(mean(x * x) + epsilon) * gain",
     WEFT_BODY(rms_norm(c.expr(0), c.maybe_expr(1), c.real(2), c.axes(3)))},
});

}  // namespace

Definitions reduction_builtins() { return definitions; }

}  // namespace weft::text
