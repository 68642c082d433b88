// Python's own built-in functions, and its modules.
#include <algorithm>
#include <cmath>

#include "dsl/text/builtins.hpp"
#include "dsl/text/format.hpp"
#include "dsl/text/numbers.hpp"
#include "dsl/text/operators.hpp"

namespace weft::text {
namespace {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

Result length(Call& c) {
  const std::optional<std::int64_t> count = c[0].object() != nullptr ? c[0].object()->length() : std::nullopt;
  if (!count) fail("len: '{}' has no length{}", c[0].type_name(), c[0].is<Array>() ? " if it has no axes" : "");
  return *count;
}

/// The argument as an int, by `round` if it is real. That is flat, so it may be one that `grad` follows.
template <double (*round)(double)>
Result whole_number(Call& c) {
  const auto* array = c[0].as<Array>();
  if (array != nullptr && c.machine.arrays.holds(*array))
    return truncated(round(to_real(c.machine, c.machine.arrays.looked_at(c[0]))));
  return c.scalar(0).dtype() == f64 ? truncated(round(c.real(0))) : c.integer(0);
}

Result make_int(Call& c) {
  if (c[0].is<Text>()) {
    const std::int64_t base = c.integer(1);
    if (base < 2 || base > 36) fail("int: the base is from 2 to 36, not {}", base);
    if (const std::optional<std::int64_t> value = read_integer(trimmed(c.text(0)), base)) return *value;
    fail("int: {} is not an integer", repr(c.machine, c[0]));
  }
  return whole_number<std::trunc>(c);
}

Result make_float(Call& c) {
  if (!c[0].is<Text>()) return c.real(0);
  if (const std::optional<double> value = read_real(trimmed(c.text(0)))) return *value;
  fail("float: {} is not a number", repr(c.machine, c[0]));
}

Result make_complex_number(Call& c) {
  if (!c.has(1)) return Complex{c.scalar(0).real(), c.scalar(0).imag()};
  return Complex{c.real(0), c.real(1)};
}

Result make_dict(Call& c) {
  Value dict = Value::make<Dict>();
  fill(*dict.as<Dict>(), c);
  return dict;
}

/// Steps through all of `iterables` at once, and gives what `combine` makes of each set of items.
Value in_step(Machine& machine, std::span<const Value> iterables, std::function<Value(Values)> combine) {
  std::vector<Cursor> cursors;
  for (const Value& each : iterables) cursors.emplace_back(machine, each);
  return Value::make<Iterator>([cursors, combine = std::move(combine)]() mutable {
    Values items(cursors.size());
    for (std::size_t i = 0; i < cursors.size(); ++i) {
      if (!cursors[i].next(items[i])) return Value();
    }
    return items.empty() ? Value() : combine(std::move(items));
  });
}

Result enumerate(Call& c) {
  return in_step(c.machine, {&c[0], 1}, [next = Value(c.integer(1))](Values items) mutable {
    return tuple_of({std::exchange(next, arithmetic(Operator::add, next, 1)), std::move(items[0])});
  });
}

Result map(Call& c) {
  return in_step(c.machine, c.rest, [&machine = c.machine, function = c[0]](const Values& items) {
    machine.arrays.end_lap();
    return call(machine, function, {items});
  });
}

Result filter(Call& c) {
  return Value::make<Iterator>([&machine = c.machine, test = c[0], cursor = Cursor(c.machine, c[1])]() mutable {
    Value item;
    while (cursor.next(item) && !to_truth(machine, test.is<None>() ? item : call(machine, test, {{&item, 1}})))
      continue;
    return item;
  });
}

Result reversed(Call& c) {
  const Value sequence = c[0].is<Dict>() ? list_of(items_of(c.machine, c[0])) : c[0];
  return Value::make<Iterator>(
      [&machine = c.machine, sequence, left = to_integer(c.machine, length(c).value)]() mutable {
        return left > 0 && left <= sequence.object()->length() ? sequence.object()->get(machine, --left) : Value();
      });
}

bool is_instance(const Value& value, const Value& type) {
  check_stack();
  if (const auto* types = type.as<Sequence>()) {
    return std::ranges::any_of(types->items, [&](const Value& each) { return is_instance(value, each); });
  }
  const auto* array = value.as<Array>();
  const std::optional<DType> scalar = array && array->is_scalar() ? std::optional(array->dtype()) : std::nullopt;
  if (const DType* dtype = type.as<DType>()) return scalar == *dtype || (*dtype == bool_ && value.is<bool>());
  const auto* builtin = type.as<const Builtin*>();
  const std::string_view name = builtin != nullptr ? (*builtin)->name : "";
  constexpr std::array names{"int", "float", "complex", "str", "list", "tuple", "dict", "range", "slice", "ndarray"};
  if (std::ranges::count(names, name) == 0) fail("isinstance: '{}' is not a type", type.type_name());
  if (scalar) return (name == "float" && scalar == f64) || (name == "complex" && scalar == c128);
  return name == value.type_name() || (name == "int" && value.is<bool>());
}

template <double (*function)(double)>
Result real_function(Call& c) {
  const double x = c.real(0);
  const double result = function(x);
  if (std::isfinite(result) || std::isnan(x) || (std::isinf(x) && !std::isnan(result))) return result;
  fail("math.{}: {} is out of its range", c.builtin.name, x);
}

constexpr auto definitions = std::to_array<Definition>({
    {"len", "x", "The number of items, or the extent of an array's first axis.", length},
    {"range", "start, stop=None, step=1", "The integers from start, short of stop; with one argument, from 0.",
     WEFT_BODY(Value::make<Range>(c.has(1) ? c.integer(0) : 0, c.integer(c.has(1) ? 1 : 0), c.integer(2)))},
    {"int", "x=0, base=10", "A number truncated to an int, or the int in a string. As a dtype, int64.", make_int},
    {"float", "x=0", "A number, or the one in a string, as a float. As a dtype, float64.", make_float},
    {"complex", "real=0, imag=None", "A complex number. As a dtype, complex128.", make_complex_number},
    {"str", "x=''", "What print shows.", WEFT_BODY(str(c.machine, c[0]))},
    {"repr", "x", "What the prompt shows.", WEFT_BODY(repr(c.machine, c[0]))},
    {"format", "x, spec=''", "x as an f-string shows it.", WEFT_BODY(format(c.machine, c[0], c.text(1)))},
    {"list", "items=''", "A new list of the items.", WEFT_BODY(list_of(items_of(c.machine, c[0])))},
    {"tuple", "items=''", "A tuple of the items.", WEFT_BODY(tuple_of(items_of(c.machine, c[0])))},
    {"dict", "*items, **named", "A new dict, from another, from pairs or from keywords.", make_dict},
    {"slice", "start, *rest", "What start:stop:step is between brackets; with one argument, :stop.",
     [](Call& c) -> Result {
       if (c.rest.size() > 2) fail("slice takes at most 3 arguments");
       if (c.rest.empty()) return Value::make<SliceObject>(c.machine, None{}, c[0], None{});
       return Value::make<SliceObject>(c.machine, c[0], c.rest[0], c.rest.size() > 1 ? c.rest[1] : None{});
     }},
    {"enumerate", "items, start=0", "Pairs of a count and an item.", enumerate},
    {"zip", "*iterables", "Tuples of one item from each, until the shortest ends.",
     WEFT_BODY(in_step(c.machine, c.rest, [](Values items) { return tuple_of(std::move(items)); }))},
    {"map", "function, *iterables", "The function of each item.", map},
    {"filter", "function, items", "The items for which the function is true.", filter},
    {"reversed", "items", "The items, last first.", reversed},
    {"sorted", "items, *, key=None, reverse=False", "A new list in ascending order; for an array, use sort.",
     WEFT_BODY(list_of(sorted(c.machine, items_of(c.machine, c[0]), c[1], c.flag(2))))},
    {"isinstance", "x, type", "Whether x is of a type such as int, list or ndarray, or of one in a tuple.",
     WEFT_BODY(is_instance(c[0], c[1]))},
    {"divmod", "a, b", "The pair a // b, a % b.",
     WEFT_BODY(tuple_of({operate(c.machine, Operator::floor_divide, c[0], c[1]),
                         operate(c.machine, Operator::remainder, c[0], c[1])}))},

    {"np numpy import.numpy", "numpy", "Everything is in scope without it, too.", nullptr, Role::module},
    {"linalg scipy.linalg", "linalg", "Norms and products.", nullptr, Role::module},
    {"import.scipy", "scipy", "The parts of SciPy that weft has.", nullptr, Role::module},
    {"scipy.special scipy.sparse", "numpy", "All of it is in scope without an import.", nullptr, Role::module},
    {"import.time", "time", "Clocks.", nullptr, Role::module},
    {"import.sys", "sys", "The script's arguments.", nullptr, Role::module},
    {"import.math", "math", "Functions of one number, which refuse what is out of their range.", nullptr, Role::module},
    {"math.sqrt", "x", "The square root.", real_function<std::sqrt>},
    {"math.exp", "x", "e to the power x.", real_function<std::exp>},
    {"math.log", "x", "The natural logarithm.", real_function<std::log>},
    {"math.log2", "x", "The logarithm to base 2.", real_function<std::log2>},
    {"math.log10", "x", "The logarithm to base 10.", real_function<std::log10>},
    {"math.sin", "x", "The sine.", real_function<std::sin>},
    {"math.cos", "x", "The cosine.", real_function<std::cos>},
    {"math.tan", "x", "The tangent.", real_function<std::tan>},
    {"math.tanh", "x", "The hyperbolic tangent.", real_function<std::tanh>},
    {"math.erf", "x", "The error function.", real_function<std::erf>},
    {"math.floor", "x", "The nearest int that is no greater.", whole_number<std::floor>},
    {"math.ceil", "x", "The nearest int that is no less.", whole_number<std::ceil>},
    {"math.isnan", "x", "Whether x is NaN.", WEFT_BODY(std::isnan(c.real(0)))},
});

}  // namespace

Values sorted(Machine& machine, const Values& items, const Value& key, bool is_reversed) {
  std::vector<std::pair<Value, Value>> keyed;
  for (const Value& item : items) {
    keyed.emplace_back(key.is<None>() ? item : call(machine, key, {{&item, 1}}), item);
    machine.arrays.end_lap();
  }
  std::ranges::stable_sort(keyed, [&](const auto& a, const auto& b) {
    machine.poll();
    return to_truth(machine, operate(machine, is_reversed ? Operator::greater : Operator::less, a.first, b.first));
  });
  Values result;
  for (auto& each : keyed) result.push_back(std::move(each.second));
  return result;
}

Definitions python_builtins() { return definitions; }

}  // namespace weft::text
