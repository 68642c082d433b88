// Choosing what an operator, an attribute or a call means from the types of its values.
#include "dsl/text/operators.hpp"

#include <weft/functions.hpp>
#include <weft/matmul.hpp>
#include <weft/reductions.hpp>

#include "dsl/text/conversions.hpp"
#include "dsl/text/format.hpp"
#include "dsl/text/machine.hpp"
#include "dsl/text/numbers.hpp"
#include "dsl/text/registry.hpp"
#include "dsl/text/snapshot.hpp"
#include "ir/dtype.hpp"
#include "ir/shape.hpp"

namespace weft::text {
namespace {

Expr on_formulas(Operator op, const Expr& a, const Expr& b) {
  switch (op) {
    case Operator::add: return a + b;
    case Operator::subtract: return a - b;
    case Operator::multiply: return a * b;
    case Operator::divide: return a / b;
    case Operator::floor_divide: return floor_divide(a, b);
    case Operator::remainder: return a % b;
    case Operator::power: return pow(a, b);
    case Operator::matmul: return matmul(a, b);
    case Operator::bitwise_and: return a & b;
    case Operator::bitwise_or: return a | b;
    case Operator::bitwise_xor: return a ^ b;
    case Operator::shift_left: return a << b;
    case Operator::shift_right: return a >> b;
    default: return compare(op, a, b);
  }
}

bool is_list(const Value& value) { return value.is<Sequence>() && value.as<Sequence>()->kind == Sequence::Kind::list; }
bool is_equality(Operator op) { return op == Operator::equal || op == Operator::not_equal; }

bool is_count(const Value& value) {
  const auto* array = value.as<Array>();
  return array ? array->is_scalar() && ir::is_integer(array->dtype()) : value.is<std::int64_t>() || value.is<bool>();
}

/// Whether it is an array, or an object that stands for one.
bool acts_as_array(Machine& machine, const Value& value) {
  return value.is<Array>() || (value.object() != nullptr && value.object()->as_array(machine).is_bound());
}

bool are_identical(Machine& machine, const Value& a, const Value& b) {
  if (a.object() != nullptr || b.object() != nullptr) return a.object() == b.object();
  if (a.is<const Builtin*>() && b.is<const Builtin*>()) {
    return (*a.as<const Builtin*>())->definition == (*b.as<const Builtin*>())->definition;
  }
  return a.type_name() == b.type_name() && repr(machine, a) == repr(machine, b);
}

Value repeated(Machine& machine, const Value& sequence, const Value& times) {
  const std::int64_t length = *sequence.object()->length();
  const std::int64_t count = length == 0 ? 0 : std::max<std::int64_t>(to_integer(machine, times), 0);
  machine.make_room(count);
  machine.make_room(count * length);
  const auto repeat = [&](const auto& items) {
    std::remove_cvref_t<decltype(items)> all;
    for (std::int64_t i = 0; i < count; ++i) all.insert(all.end(), items.begin(), items.end());
    return all;
  };
  if (const auto* text = sequence.as<Text>()) return repeat(text->text);
  return Value::make<Sequence>(sequence.as<Sequence>()->kind, repeat(sequence.as<Sequence>()->items));
}

bool contains(Machine& machine, const Value& whole, const Value& part) {
  if (const auto* dict = whole.as<Dict>()) return dict->find(machine, part).is_bound();
  if (const auto* text = whole.as<Text>()) return text->text.find(to_text(part)) != std::string::npos;
  if (whole.is<Array>()) {
    return to_truth(machine, machine.arrays.add(any(to_formula(machine, whole) == to_formula(machine, part))));
  }
  if (const auto found = whole.object() != nullptr ? whole.object()->has(part) : std::nullopt) return *found;
  Cursor cursor(machine, whole);
  for (Value item; cursor.next(item);) {
    if (are_equal(machine, item, part)) return true;
  }
  return false;
}

/// By the first items that differ, or else by length.
Value compare_sequences(Machine& machine, Operator op, const Values& a, const Values& b) {
  if (is_equality(op) && a.size() != b.size()) return op == Operator::not_equal;
  for (std::size_t i = 0; i < a.size() && i < b.size(); ++i) {
    if (are_equal(machine, a[i], b[i])) continue;
    return is_equality(op) ? op == Operator::not_equal : operate(machine, op, a[i], b[i]);
  }
  return compare(op, a.size(), b.size());
}

/// For values that are neither arrays nor both numbers, strings or sequences.
bool are_others_equal(Machine& machine, const Value& a, const Value& b) {
  if (a.is<DType>() || b.is<DType>()) return dtype_in(a) == dtype_in(b);
  if (a.is<Range>() && b.is<Range>()) {
    const Progression x = a.as<Range>()->numbers;
    const Progression y = b.as<Range>()->numbers;
    return x.count == y.count && (x.count == 0 || (x.first == y.first && (x.count == 1 || x.step == y.step)));
  }
  if (a.is<SliceObject>() && b.is<SliceObject>()) return repr(machine, a) == repr(machine, b);
  if (!a.is<Dict>() || !b.is<Dict>()) return are_identical(machine, a, b);
  for (const auto& [key, value] : a.as<Dict>()->items()) {
    const Value other = b.as<Dict>()->find(machine, key);
    if (!other.is_bound() || !are_equal(machine, value, other)) return false;
  }
  return a.object()->length() == b.object()->length();
}

Value on_objects(Machine& machine, Operator op, const Value& a, const Value& b) {
  for (const Value* each : {&a, &b}) {
    Value result = each->object() != nullptr ? each->object()->operate(machine, op, a, b) : Value();
    if (result.is_bound()) return result;
    const Value& other = each == &a ? b : a;
    if (op == Operator::multiply && (each->is<Sequence>() || each->is<Text>()) && is_count(other)) {
      return repeated(machine, *each, other);
    }
  }
  if (a.is<Text>() && op == Operator::remainder) return format_with_percent(machine, to_text(a), b);
  if (acts_as_array(machine, a) || acts_as_array(machine, b)) {
    if (is_array_like(machine, a) && is_array_like(machine, b)) {
      return from_formula(machine, on_formulas(op, to_formula(machine, a), to_formula(machine, b)));
    }
    if (!is_scalar(a) && !is_scalar(b)) fail_operands(op, a, b);
  }
  if (a.is<Text>() && b.is<Text>() && op >= Operator::equal) return compare(op, to_text(a), to_text(b));
  if (a.is<Text>() && b.is<Text>() && op == Operator::add) {
    machine.make_room(to_text(a).size() + to_text(b).size());
    return to_text(a) + to_text(b);
  }
  if (const auto *x = a.as<Sequence>(), *y = b.as<Sequence>(); x != nullptr && y != nullptr && x->kind == y->kind) {
    if (op >= Operator::equal) return compare_sequences(machine, op, x->items, y->items);
    if (op != Operator::add) fail_operands(op, a, b);
    machine.make_room(x->items.size() + y->items.size());
    Values both = x->items;
    both.insert(both.end(), y->items.begin(), y->items.end());
    return Value::make<Sequence>(x->kind, std::move(both));
  }
  if (!is_equality(op)) fail_operands(op, a, b);
  return are_others_equal(machine, a, b) == (op == Operator::equal);
}

/// A built-in together with the value whose method it is.
struct Method final : Object {
  Method(const Builtin& function, Value value) : builtin(function), self(std::move(value)) {}

  std::string_view type_name() const override { return "method"; }
  std::string help() const override { return builtin.help(); }
  void add_to(Snapshot& snapshot) override { snapshot.add(self); }
  void for_each_held(const Visitor& visit) const override { visit(self); }
  Value call(Machine& machine, const Arguments& arguments) override {
    Values positional{self};
    positional.insert(positional.end(), arguments.positional.begin(), arguments.positional.end());
    return builtin.call(machine, {positional, arguments.keywords});
  }

  const Builtin& builtin;
  Value self;
};

/// Whose members are its attributes. A number has those of an array, since maths on numbers gives numbers.
std::string_view owner_of(const Value& value) {
  const auto* builtin = value.as<const Builtin*>();
  if (builtin != nullptr && (*builtin)->role() == Role::module) return (*builtin)->definition->parameters;
  // As in `add.at`.
  if (builtin != nullptr && (*builtin)->op) return (*builtin)->name;
  return value.is_number() ? "ndarray" : value.type_name();
}

}  // namespace

Value operate(Machine& machine, Operator op, const Value& a, const Value& b) {
  if (op == Operator::is || op == Operator::is_not) return are_identical(machine, a, b) == (op == Operator::is);
  if (op == Operator::in || op == Operator::not_in) return contains(machine, b, a) == (op == Operator::in);
  if (a.is_number() && b.is_number()) return arithmetic(op, a, b);
  if ((a.is<Array>() || a.is_number()) && (b.is<Array>() || b.is_number())) {
    return machine.arrays.add(on_formulas(op, to_formula(machine, a), to_formula(machine, b)));
  }
  check_stack();
  machine.poll();
  return on_objects(machine, op, a, b);
}

Value operate(Machine& machine, Operator op, const Value& x) {
  if (op == Operator::logical_not) return !to_truth(machine, x);
  if (x.is_number()) return arithmetic(op, x);
  if (!acts_as_array(machine, x)) fail("{} does not take '{}'", to_string(op), x.type_name());
  const Expr formula = to_formula(machine, x);
  return machine.arrays.add(op == Operator::negative ? -formula : op == Operator::invert ? ~formula : +formula);
}

Value update(Machine& machine, Operator op, const Value& a, Value b) {
  if (auto* array = a.as<Array>(); array != nullptr && !array->is_scalar()) {
    // Once `b` is dropped, the write does not have to store it.
    const Expr result = to_formula(machine, operate(machine, op, a, std::exchange(b, {})));
    write_result(machine, "in place", *array, result);
  } else if (is_list(a) && op == Operator::add && !b.is<Array>()) {
    for (Value& item : items_of(machine, b)) machine.append(a.as<Sequence>()->items, std::move(item));
  } else if (is_list(a) && op == Operator::multiply && is_count(b)) {
    a.as<Sequence>()->items = repeated(machine, a, b).as<Sequence>()->items;
  } else if (!a.is<Array>() && acts_as_array(machine, a)) {
    update(machine, op, to_array(machine, a), std::move(b));
  } else {
    return operate(machine, op, a, b);
  }
  return a;
}

void write_result(Machine& machine, std::string_view operation, Array& destination, const Expr& result) {
  const DType from = result.dtype();
  const DType to = destination.dtype();
  if (ir::kind_of(from) > ir::kind_of(to) || (ir::is_signed(from) && ir::is_unsigned(to))) {
    fail("{}: a result of {} does not fit an array of {}; assign it, or cast it", operation, numpy_name(from),
         numpy_name(to));
  }
  if (ir::broadcast(result.shape(), destination.shape()) != destination.shape()) {
    fail("{}: shape {} does not broadcast to the destination's {}", operation, result.shape(), destination.shape());
  }
  machine.arrays.write(destination, result);
}

bool are_equal(Machine& machine, const Value& a, const Value& b) {
  if (a.object() != nullptr && a.object() == b.object()) return true;
  return to_truth(machine, operate(machine, Operator::equal, a, b));
}

Object& container(const Value& value) {
  if (value.object() == nullptr) fail("'{}' cannot be subscripted", value.type_name());
  return *value.object();
}

Value attribute(Machine& machine, const Value& value, std::string_view name) {
  const Builtin* member = find_member(owner_of(value), name);
  if (member == nullptr && !value.is<Array>() && find_member("ndarray", name) && acts_as_array(machine, value)) {
    return attribute(machine, to_array(machine, value), name);
  }
  const bool is_module = value.is<const Builtin*>();
  if (member == nullptr)
    fail_no_member(is_module ? (*value.as<const Builtin*>())->name : value.type_name(), owner_of(value), name);
  if (machine.arrays.tracer) require_pure(*member);
  if (is_module) return member->value(machine);
  return member->role() == Role::attribute ? member->call(machine, {{&value, 1}}) : Value::make<Method>(*member, value);
}

std::vector<std::string_view> attribute_names(const Value& value) { return member_names(owner_of(value)); }

Value call(Machine& machine, const Value& function, const Arguments& arguments) {
  check_stack();
  if (function.object() != nullptr) return function.object()->call(machine, arguments);
  if (function.type_name() == "function") return (*function.as<const Builtin*>())->call(machine, arguments);
  const DType* dtype = function.as<DType>();
  if (dtype == nullptr) fail("'{}' cannot be called", function.type_name());
  if (arguments.positional.size() != 1 || !arguments.keywords.empty()) fail("{} takes one value", numpy_name(*dtype));
  const Value& x = arguments.positional[0];
  // The name `bool` is both Python's and NumPy's.
  if (*dtype == bool_ && !x.is<Array>()) return to_truth(machine, x);
  return machine.arrays.add(astype(to_formula(machine, to_array(machine, x, *dtype)), *dtype));
}

}  // namespace weft::text
