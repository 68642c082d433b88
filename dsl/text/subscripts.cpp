// Subscripts of arrays. Slices make a view, and then any arrays among the subscripts gather from it or scatter to it.
#include "dsl/text/subscripts.hpp"

#include <cmath>

#include <weft/factories.hpp>
#include <weft/functions.hpp>
#include <weft/indexing.hpp>
#include <weft/views.hpp>

#include "dsl/text/conversions.hpp"
#include "dsl/text/machine.hpp"
#include "ir/dtype.hpp"
#include "ir/shape.hpp"

namespace weft::text {
namespace {

/// Unpacking so few rows leaves a formula as it is. A loop over more evaluates it once, for all of them.
constexpr std::int64_t max_pending_rows = 8;

/// An array among the subscripts: positions along one axis of the view, or a mask over as many as it has.
struct Picker {
  Expr formula;
  int axis;

  bool is_mask() const { return formula.dtype() == bool_; }
};

struct Key {
  /// With `:` where the pickers stand.
  std::vector<Index> basic;
  std::vector<Picker> pickers;
  /// Where the result has the axes of the pickers: in their place if they stand together, and otherwise first.
  int position = 0;
  /// Whether it is all integers, one for each axis.
  bool is_element = false;

  bool is_leading_mask() const { return pickers.size() == 1 && pickers[0].is_mask() && pickers[0].axis == 0; }
};

/// An `Array` that picks, or else the item as it is.
Value as_subscript(Machine& machine, const Value& item) {
  if (item.is<SliceObject>() || item.is<std::int64_t>() || item.is<None>() || item.is<Dots>()) return item;
  if (item.is<double>() || !is_array_like(machine, item)) {
    fail("a subscript is an integer, a slice, None, ... or an array of integers or booleans, not '{}'",
         item.type_name());
  }
  const bool is_empty_list = item.is<Sequence>() && item.object()->length() == 0;
  Value array = to_array(machine, item, is_empty_list ? std::optional(i64) : std::nullopt);
  const DType dtype = array.as<Array>()->dtype();
  if (ir::is_inexact(dtype)) fail("a subscript holds integers or booleans, not {}", numpy_name(dtype));
  if (is_scalar(array) && dtype == bool_) fail("a single True or False is not supported as a subscript");
  return is_scalar(array) && !machine.arrays.tracer ? to_integer(machine, array) : array;
}

Key read_key(Machine& machine, const Value& given, const Shape& shape) {
  const auto* tuple = given.as<Sequence>();
  Values items = tuple != nullptr && tuple->kind == Sequence::Kind::tuple ? tuple->items : Values{given};
  const auto axes_of = [](const Value& item) -> int {
    const auto* array = item.as<Array>();
    return array && array->dtype() == bool_ ? array->shape().size() : !item.is<None>() && !item.is<Dots>();
  };
  int unnamed = static_cast<int>(shape.size());
  for (Value& item : items) unnamed -= axes_of(item = as_subscript(machine, item));
  if (unnamed < 0) fail("{} subscripts are too many for shape {}", std::ssize(shape) - unnamed, shape);

  Key key{.basic{}, .pickers{}, .is_element = unnamed == 0};
  int axis = 0;
  int runs = 0;
  bool was_picking = false;
  for (const Value& item : items) {
    const std::int64_t* integer = item.as<std::int64_t>();
    const bool is_picking = integer != nullptr || item.is<Array>();
    if (is_picking && !was_picking) key.position = runs++ == 0 ? axis : 0;
    was_picking = is_picking;
    key.is_element &= integer != nullptr;
    if (integer != nullptr) {
      key.basic.emplace_back(*integer);
    } else if (item.is<Array>()) {
      key.pickers.push_back({to_formula(machine, item), axis});
      key.basic.insert(key.basic.end(), axes_of(item), all);
      axis += axes_of(item);
    } else {
      const auto* slice = item.as<SliceObject>();
      key.basic.push_back(slice != nullptr ? Index(slice->bounds) : item.is<None>() ? Index(newaxis) : Index(ellipsis));
      axis += item.is<Dots>() ? unnamed : 1;
    }
  }
  return key;
}

Value view_of(Machine& machine, Array& array, const Key& key) {
  return machine.arrays.view(array, [basic = key.basic](const auto& x) { return x.index(basic); });
}

void check_mask(Machine& machine, const Picker& mask, const Shape& shape) {
  if (machine.arrays.tracer) fail("a formula cannot select by a mask, since the size would depend on it; use where");
  for (int i = 0; i < mask.formula.ndim(); ++i) {
    if (mask.formula.shape(i) == shape[mask.axis + i]) continue;
    fail("a mask of shape {} does not match shape {} from axis {}", mask.formula.shape(), shape, mask.axis);
  }
}

/// `x` with `count` axes moved from `from` to `to`.
Expr with_axes_moved(const Expr& x, int count, int from, int to) {
  if (from == to) return x;
  std::vector<int> order;
  for (int axis = 0; axis < x.ndim() - count; ++axis) order.push_back(axis < from ? axis : axis + count);
  for (int i = 0; i < count; ++i) order.insert(order.begin() + to + i, from + i);
  return permute_dims(x, order);
}

/// `shape` with `count` axes from `first` on replaced by `others`.
Shape spliced(const Shape& shape, int first, int count, const Shape& others) {
  std::vector extents(shape.begin(), shape.begin() + first);
  extents.insert(extents.end(), others.begin(), others.end());
  extents.insert(extents.end(), shape.begin() + first + count, shape.end());
  return extents;
}

/// All the pickers of a key, as one array of positions along one axis.
struct Picking {
  Picking(Machine& machine, const Key& key, const Value& view) : source(view) {
    const Shape shape = view.as<Array>()->shape();
    std::vector<Picker> pickers;
    for (const Picker& picker : key.pickers) {
      if (!picker.is_mask()) {
        pickers.push_back(picker);
        continue;
      }
      check_mask(machine, picker, shape);
      for (int next = picker.axis; const Tensor& each : nonzero(picker.formula)) pickers.push_back({each, next++});
    }
    axis = pickers[0].axis;
    positions = pickers[0].formula;
    merged_shape = shape;
    if (pickers.size() > 1) merge(machine, pickers, shape);
  }

  /// Brings the picked axes to the front, to be counted as one.
  void merge(Machine& machine, const std::vector<Picker>& pickers, const Shape& shape) {
    Dims order;
    std::int64_t count = 1;
    positions = 0;
    for (const auto& [formula, along] : pickers) {
      if (!ir::broadcast(positions.shape(), formula.shape())) {
        fail("subscripts of shapes {} and {} do not broadcast", positions.shape(), formula.shape());
      }
      // Taking from a count checks each position against its own axis, and counts a negative one from the end.
      positions = positions * shape[along] + take(arange(shape[along]), formula);
      count *= shape[along];
      order.push_back(along);
    }
    merged_shape = {count};
    for (std::size_t each = 0, picked = 0; each < shape.size(); ++each) {
      if (picked < pickers.size() && std::cmp_equal(pickers[picked].axis, each)) {
        ++picked;
      } else {
        order.push_back(static_cast<std::int64_t>(each));
        merged_shape.push_back(shape[each]);
      }
    }
    axis = 0;
    source = machine.arrays.view(*source.as<Array>(), [order](const auto& x) { return permute_dims(x, order); });
  }

  Expr merged(Machine& machine) const { return to_formula(machine, source).reshape(merged_shape); }

  /// A view that has `merged_shape` once it is reshaped.
  Value source;
  Shape merged_shape;
  int axis = 0;
  Expr positions;
};

/// `value` in `dtype`, without the leading axes of extent 1 that NumPy lets it have beyond `rank`.
Expr assigned(Machine& machine, const Value& value, DType dtype, std::size_t rank) {
  // A cast would saturate, and turn NaN into 0.
  if (value.is<double>() && ir::is_integer(dtype) && !std::isfinite(*value.as<double>())) {
    fail("an array of {} cannot hold {}", numpy_name(dtype), *value.as<double>());
  }
  Expr formula = astype(to_formula(machine, value.is_number() ? value : to_array(machine, value, dtype)), dtype);
  while (formula.shape().size() > rank && formula.shape(0) == 1) formula = formula(0);
  return formula;
}

void check_fit(const Expr& value, const Shape& shape) {
  if (ir::broadcast(value.shape(), shape) == shape) return;
  fail("a value of shape {} does not broadcast to the shape {} that it is assigned to", value.shape(), shape);
}

using Scatter = Expr (*)(const Expr&, const Expr&, const Expr&, int);

void scatter_to(Machine& machine, const Value& view, const Key& key, Value value, Scatter combine) {
  const Picking picking(machine, key, view);
  Array& source = *picking.source.as<Array>();
  const Shape picked = picking.positions.shape();
  const Shape others = spliced(picking.merged_shape, picking.axis, 1, {});
  const Shape shape = spliced(others, key.position, 0, picked);
  const Expr given = assigned(machine, std::exchange(value, {}), source.dtype(), shape.size());
  check_fit(given, shape);
  const std::int64_t count = picking.positions.size();
  const Expr updates = with_axes_moved(broadcast_to(given, shape), std::ssize(picked), key.position, picking.axis)
                           .reshape(spliced(others, picking.axis, 0, {count}));
  const Expr result = combine(picking.merged(machine), picking.positions.reshape({count}), updates, picking.axis);
  machine.arrays.write(source, result.reshape(source.shape()));
}

/// The view that a write goes through. It is the array itself where it can be, which may then stay a formula.
Value destination_of(Machine& machine, Array& array, const Key& key) {
  if (array.is_scalar()) fail("a scalar cannot be changed in place");
  for (const Index& index : key.basic) {
    const auto& [start, stop, step] = index.range;
    if (index.kind == Index::Kind::range && !start && !stop && step == 1) continue;
    if (!machine.arrays.holds(array)) machine.arrays.tensor(array);
    return view_of(machine, array, key);
  }
  return Value(array);
}

}  // namespace

Value Array::get(Machine& machine, const Value& given) {
  const Key key = read_key(machine, given, shape());
  if (key.is_element) {
    return tensor_ ? scalar_copy(tensor_->index(key.basic))
                   : machine.arrays.add(machine.arrays.formula(*this).index(key.basic));
  }
  Value view = view_of(machine, *this, key);
  if (key.pickers.empty()) return view;
  if (key.is_leading_mask() && !machine.arrays.holds(*this)) {
    check_mask(machine, key.pickers[0], view.as<Array>()->shape());
    return array_of(masked_select(to_formula(machine, view), key.pickers[0].formula));
  }
  const Picking picking(machine, key, view);
  const Expr taken = take(picking.merged(machine), picking.positions, picking.axis);
  return machine.arrays.add(with_axes_moved(taken, picking.positions.ndim(), picking.axis, key.position));
}

void Array::set(Machine& machine, Value given, Value value) {
  const Key key = read_key(machine, std::exchange(given, {}), shape());
  const Value view = destination_of(machine, *this, key);
  Array& destination = *view.as<Array>();
  const Shape extents = destination.shape();
  if (key.pickers.empty()) {
    // `x[1:] += y` ends by assigning the view to itself.
    const auto* source = value.as<Array>();
    if (source && source->tensor_ && destination.tensor_ && are_same_view(*source->tensor_, *destination.tensor_))
      return;
    const Expr formula = assigned(machine, std::exchange(value, {}), dtype(), extents.size());
    check_fit(formula, extents);
    return machine.arrays.write(destination, formula);
  }
  if (const Picker& mask = key.pickers[0]; key.pickers.size() == 1 && mask.is_mask() && text::is_scalar(value)) {
    check_mask(machine, mask, extents);
    std::vector<Index> padding(1 + extents.size() - mask.axis - mask.formula.ndim(), newaxis);
    padding[0] = ellipsis;
    const Expr number = assigned(machine, std::exchange(value, {}), dtype(), 0);
    return machine.arrays.write(destination, where(mask.formula.index(padding), number, to_formula(machine, view)));
  }
  scatter_to(machine, view, key, std::move(value), scatter);
}

void add_at(Machine& machine, Array& array, const Value& given, const Value& values) {
  const Key key = read_key(machine, given, array.shape());
  const Value view = destination_of(machine, array, key);
  if (!key.pickers.empty()) return scatter_to(machine, view, key, values, scatter_add);
  array.set(machine, given, machine.arrays.add(to_formula(machine, view) + to_formula(machine, values)));
}

std::optional<std::int64_t> Array::length() const { return shape().empty() ? std::nullopt : std::optional(shape()[0]); }

Value Array::iterate(Machine& machine) {
  if (shape().empty()) fail("an array with no axes cannot be iterated over");
  if (!machine.arrays.tracer && !machine.arrays.holds(*this) && shape()[0] > max_pending_rows)
    machine.arrays.tensor(*this);
  return Object::iterate(machine);
}

}  // namespace weft::text
