// Numbers and nested lists into arrays, and back. Elements are converted on the host, which takes no kernel.
#include "dsl/text/conversions.hpp"

#include <cstring>

#include <weft/functions.hpp>
#include <weft/views.hpp>

#include "dsl/derivative.hpp"
#include "dsl/text/machine.hpp"
#include "dsl/text/registry.hpp"
#include "dsl/views.hpp"

namespace weft::text {
namespace {

/// A list of more pending scalars than this is evaluated, rather than joined in a formula.
constexpr std::size_t max_joined_scalars = 32;

[[noreturn]] void fail_expected(std::string_view wanted, const Value& found) {
  if (const auto* array = found.as<Array>()) {
    fail("expected {}, found an array of {} with shape {}", wanted, numpy_name(array->dtype()), array->shape());
  }
  fail("expected {}, found '{}'", wanted, found.type_name());
}

Scalar read_element(DType dtype, const std::byte* bytes) {
  const DType part = ir::part_of(dtype);
  if (part != dtype) return Complex{read_element(part, bytes).real(), read_element(part, bytes + size_of(part)).real()};
  ir::Bits bits = 0;
  std::memcpy(&bits, bytes, size_of(dtype));
  if (ir::is_real(dtype)) return ir::decode_real(dtype, bits);
  return dtype == bool_ ? Scalar(bits != 0) : dtype == u64 ? Scalar(bits) : Scalar(ir::decode_integer(dtype, bits));
}

Scalar only_element(const Tensor& x) { return read_element(x.dtype(), detail::array_of(x.to(cpu())).data); }

/// `number` is of the kind of `dtype`, or a narrower one.
void write_element(DType dtype, Scalar number, std::byte* bytes) {
  const DType part = ir::part_of(dtype);
  if (part != dtype) write_element(part, number.imag(), bytes + size_of(part));
  const ir::Bits bits = detail::encode("array", number, part);
  std::memcpy(bytes, &bits, size_of(part));
}

DType dtype_of_scalar(const Value& value) {
  return value.is<Array>() ? value.as<Array>()->dtype() : value.number().dtype();
}

bool is_nested(const Value& value) { return value.is<Sequence>() || value.is<Range>(); }

/// Gathers the leaves, if they are all scalars and lie as `shape` says from `axis` on.
bool gather_scalars(Machine& machine, const Value& value, const Shape& shape, std::size_t axis, Values& leaves) {
  if (axis == shape.size()) {
    leaves.push_back(value);
    return is_scalar(value);
  }
  if (!is_nested(value) || value.object()->length() != shape[axis]) return false;
  Cursor cursor(machine, value);
  for (Value item; cursor.next(item);) {
    if (!gather_scalars(machine, item, shape, axis + 1, leaves)) return false;
  }
  return true;
}

/// The shape that its first items suggest, down to the first that is not a sequence.
Shape outline_of(Machine& machine, Value value) {
  Shape shape;
  for (std::int64_t size = 1; is_nested(value); value = value.object()->get(machine, 0)) {
    shape.push_back(*value.object()->length());
    machine.make_room(shape.back());
    machine.make_room(size *= shape.back());
    if (size == 0) break;
  }
  return shape;
}

std::optional<Tensor> tensor_of_scalars(Machine& machine, const Value& value, const Shape& shape,
                                        std::optional<DType> wanted) {
  Values leaves;
  if (machine.arrays.tracer || !gather_scalars(machine, value, shape, 0, leaves)) return {};
  DType dtype = leaves.empty() ? f64 : bool_;
  for (const Value& leaf : leaves) {
    if ((leaves.size() <= max_joined_scalars || machine.arrays.is_under_grad) && leaf.is<Array>() &&
        leaf.as<Array>()->is_pending())
      return {};
    dtype = result_type(dtype, dtype_of_scalar(leaf));
  }
  if (wanted && ir::kind_of(*wanted) >= ir::kind_of(dtype)) dtype = *wanted;
  const Tensor result = empty(shape, dtype);
  std::byte* next = detail::array_of(result).data;
  for (const Value& leaf : leaves) {
    write_element(dtype, to_scalar(machine, leaf), std::exchange(next, next + size_of(dtype)));
  }
  return result.to(*machine.device);
}

Value array_of_nested(Machine& machine, const Value& value, std::optional<DType> dtype) {
  check_stack();
  if (const auto* range = value.as<Range>()) {
    return machine.arrays.add(arange(range->numbers.first, range->stop, range->numbers.step, dtype, machine.device));
  }
  const Shape shape = outline_of(machine, value);
  if (const std::optional<Tensor> stored = tensor_of_scalars(machine, value, shape, dtype)) {
    const bool is_final = (!dtype || dtype == stored->dtype()) && !machine.arrays.is_under_grad;
    return is_final ? array_of(*stored) : machine.arrays.add(astype(*stored, dtype.value_or(stored->dtype())));
  }
  if (shape[0] == 0) return machine.arrays.add(full(shape, 0, dtype.value_or(f64), machine.device));
  Formulas rows;
  for (const Value& item : items_of(machine, value)) {
    const Expr row = to_formula(machine, to_array(machine, item, dtype));
    if (!rows.empty() && row.shape() != rows[0].shape()) {
      fail("the items of a list have shapes {} and {}, and so make no array", rows[0].shape(), row.shape());
    }
    rows.push_back(astype(row, dtype.value_or(row.dtype())));
  }
  return machine.arrays.add(stack(rows));
}

Value lists_from(Machine& machine, const Tensor& x, int axis, const std::byte*& next) {
  machine.poll();
  if (axis == x.ndim()) return from_scalar(read_element(x.dtype(), std::exchange(next, next + size_of(x.dtype()))));
  Values items;
  for (std::int64_t i = 0; i < x.shape(axis); ++i) items.push_back(lists_from(machine, x, axis + 1, next));
  return list_of(std::move(items));
}

}  // namespace

bool is_scalar(const Value& value) {
  return value.is_number() || (value.is<Array>() && value.as<Array>()->shape().empty());
}

bool is_array_like(Machine& machine, const Value& value) {
  return value.is<Array>() || value.is_number() || is_nested(value) ||
         (value.object() != nullptr && value.object()->as_array(machine).is_bound());
}

Scalar to_scalar(Machine& machine, const Value& value) {
  if (!is_scalar(value)) fail_expected("a number", value);
  return value.is_number() ? value.number() : only_element(machine.arrays.tensor(*value.as<Array>()));
}

std::int64_t to_integer(Machine& machine, const Value& value) {
  if (const std::int64_t* integer = value.as<std::int64_t>()) return *integer;
  if (!is_scalar(value) || ir::is_inexact(dtype_of_scalar(value))) fail_expected("an integer", value);
  return from_scalar(to_scalar(machine, value)).number().integer();
}

double to_real(Machine& machine, const Value& value) {
  if (!is_scalar(value) || ir::is_complex(dtype_of_scalar(value))) fail_expected("a real number", value);
  return to_scalar(machine, value).real();
}

bool to_truth(Machine& machine, const Value& value) {
  if (const bool* truth = value.as<bool>()) return *truth;
  auto* array = value.as<Array>();
  if (array != nullptr && array->size() != 1) {
    fail("an array of shape {} is neither true nor false; use any or all, or & and | between arrays", array->shape());
  }
  if (array == nullptr && !value.is_number()) return value.object() ? value.object()->length() != 0 : !value.is<None>();
  const Scalar number =
      array != nullptr ? only_element(to_tensor(machine, machine.arrays.looked_at(value))) : value.number();
  return number.real() != 0 || number.imag() != 0;
}

Dims to_dims(Machine& machine, const Value& value) {
  if (!is_nested(value) && (!value.is<Array>() || is_scalar(value))) return {to_integer(machine, value)};
  Dims dims;
  Cursor cursor(machine, value);
  for (Value item; cursor.next(item);) dims.push_back(to_integer(machine, item));
  return dims;
}

Tensor to_tensor(Machine& machine, const Value& value) {
  return machine.arrays.tensor(*to_array(machine, value).as<Array>());
}

const std::string& to_text(const Value& value) {
  if (!value.is<Text>()) fail_expected("a string", value);
  return value.as<Text>()->text;
}

std::optional<DType> dtype_in(const Value& value) {
  if (const DType* dtype = value.as<DType>()) return *dtype;
  const auto* builtin = value.as<const Builtin*>();
  if (builtin == nullptr && !value.is<Text>()) return {};
  const std::string_view name = builtin != nullptr ? (*builtin)->name : to_text(value);
  if (name == "int" || name == "float" || name == "complex") return name == "int" ? i64 : name == "float" ? f64 : c128;
  for (std::size_t i = 0; i < ir::dtype_table.size(); ++i) {
    const auto dtype = static_cast<DType>(i);
    // Codes such as `f4` and `<i8` count bytes.
    const bool is_code = dtype != bf16 && name.substr(name.find_first_of("<=|") == 0) ==
                                              fmt::format("{}{}", numpy_name(dtype)[0], size_of(dtype));
    if (is_code || numpy_name(dtype) == name) return dtype;
  }
  return {};
}

DType to_dtype(const Value& value) {
  if (const std::optional<DType> dtype = dtype_in(value)) return *dtype;
  if (value.is<Text>()) fail("'{}' is not the name of a dtype, such as 'float32'", to_text(value));
  fail_expected("a dtype", value);
}

Expr to_formula(Machine& machine, const Value& value) {
  if (auto* array = value.as<Array>()) return machine.arrays.formula(*array);
  return value.is_number() ? Expr(value.number()) : to_formula(machine, to_array(machine, value));
}

Value to_array(Machine& machine, const Value& value, std::optional<DType> dtype) {
  if (value.is<Array>()) return value;
  if (value.is_number()) return machine.arrays.add(full({}, value.number(), dtype, machine.device), Array::Kind::array);
  if (is_nested(value)) return array_of_nested(machine, value, dtype);
  Value array = value.object() != nullptr ? value.object()->as_array(machine) : Value();
  if (!array.is_bound()) fail_expected("an array or a number", value);
  return array;
}

Value from_scalar(Scalar number) {
  switch (number.dtype()) {
    case bool_: return number.integer() != 0;
    case i64: return number.integer();
    case u64: fail("{} does not fit in an int, which has 64 bits", static_cast<std::uint64_t>(number.integer()));
    case c128: return Complex{number.real(), number.imag()};
    default: return number.real();
  }
}

Expr placed(Machine& machine, Expr formula) {
  if (detail::term_of(formula).device || machine.arrays.tracer) return formula;
  return detail::on_parts(formula, [&](const Expr& part) -> Expr {
    detail::Draft whole = detail::view(detail::term_of(part), detail::whole_view_of(part.shape()));
    whole->device = machine.device;
    return whole;
  });
}

// A truth value loses nothing by being a NumPy scalar, and so keeps the meaning of `~`.
Value from_formula(Machine& machine, Expr formula) {
  if (detail::term_of(formula).weak && detail::may_vary(formula)) return machine.arrays.add(std::move(formula));
  const bool is_number = detail::term_of(formula).weak && formula.dtype() != bool_ && !machine.arrays.tracer;
  return is_number ? from_scalar(only_element(formula)) : machine.arrays.add(placed(machine, std::move(formula)));
}

Value to_nested_lists(Machine& machine, const Tensor& x) {
  for (std::int64_t items = 1; const std::int64_t extent : x.shape()) {
    machine.make_room(extent);
    machine.make_room(items *= extent);
  }
  const Tensor host = (x.is_contiguous() ? x : x.copy()).to(cpu());
  const std::byte* next = detail::array_of(host).data;
  return lists_from(machine, host, 0, next);
}

Value scalar_copy(const Tensor& x) {
  const bool is_on_host = x.device() == cpu();
  const Tensor copy = is_on_host ? empty({}, x.dtype()) : x.copy().reshape({});
  if (is_on_host) std::memcpy(detail::array_of(copy).data, detail::array_of(x).data, size_of(x.dtype()));
  return Value::make<Array>(copy, Array::Kind::scalar);
}

}  // namespace weft::text
