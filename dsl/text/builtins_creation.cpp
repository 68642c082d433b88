// Constants, dtypes, and the functions that make arrays.
#include <cmath>
#include <numbers>

#include <weft/factories.hpp>
#include <weft/functions.hpp>
#include <weft/random.hpp>

#include "dsl/derivative.hpp"
#include "dsl/text/builtins.hpp"
#include "ir/dtype.hpp"

namespace weft::text {
namespace {

Result convert_array(Call& c) {
  const Value given = to_array(c.machine, c[0], c.maybe_dtype(1));
  Array& source = *given.as<Array>();
  if (c.has(2) && c.device(2) != source.device()) {
    return Tensor(cast_if(c.machine.arrays.tensor(source), c.maybe_dtype(1))).to(*c.device(2));
  }
  const DType dtype = c.maybe_dtype(1).value_or(source.dtype());
  const bool is_new = !c[0].is<Array>() && !source.is_shared();
  const bool must_copy = c.has(3) && c.flag(3) && !(is_new && c[0].is<Sequence>());
  if (dtype == source.dtype() && !must_copy && !source.is_scalar()) return given;
  return new_array(c, astype(c.machine.arrays.formula(source), dtype));
}

Result cast(Call& c) {
  if (!c.flag(2) && c[0].is<Array>() && c[0].as<Array>()->dtype() == c.dtype(1)) return c[0];
  const bool is_array = c[0].is<Array>() && !c[0].as<Array>()->is_scalar();
  const Expr result = astype(c.expr(0), c.dtype(1));
  return is_array ? Result(new_array(c, result)) : result;
}

/// `value` may be an array, which is broadcast.
Value filled(const Call& c, const Shape& shape, const Value& value, std::optional<DType> dtype,
             std::optional<Device> device) {
  if (value.is_number()) return new_array(c, full(shape, value.number(), dtype, device));
  return new_array(c, broadcast_to(cast_if(to_formula(c.machine, value), dtype), shape));
}

template <bool value>
Result constant_array(Call& c) {
  return filled(c, c.dims(0), value, c.maybe_dtype(1).value_or(f64), c.device(2));
}

Value filled_like(const Call& c, const Value& value, std::size_t dtype) {
  const Expr model = c.expr(0);
  const bool has_device = c[0].is<Array>() && c.machine.device;
  return filled(c, model.shape(), value, c.maybe_dtype(dtype).value_or(model.dtype()),
                has_device ? model.device() : c.machine.device);
}

Result range_array(Call& c) {
  return arange(c.has(1) ? c.scalar(0) : 0, c.scalar(c.has(1) ? 1 : 0), c.scalar(2), c.maybe_dtype(3), c.device(4));
}

Expr spaced(const Call& c, std::optional<DType> dtype, std::optional<Device> device) {
  const auto between = [&](Scalar start, Scalar stop, std::optional<DType> of) {
    return linspace(start, stop, c.integer(2), c.flag(3), of, device);
  };
  if (!c.is_held(0) && !c.is_held(1)) return between(c.scalar(0), c.scalar(1), dtype);
  const auto end = [&](std::size_t i) { return to_scalar(c.machine, c.machine.arrays.looked_at(c[i])); };
  const Expr values = between(end(0), end(1), dtype);
  const Expr fractions = between(0, 1, {});
  const Expr line = astype(c.expr(0) * (1 - fractions) + c.expr(1) * fractions, values.dtype()).reshape(values.shape());
  return detail::with_derivative(values, detail::unchanged, line);
}

Result grids(Call& c) {
  Formulas vectors;
  for (const Value& each : c.rest) vectors.push_back(flattened(to_formula(c.machine, each)));
  return meshgrid(vectors, static_cast<Indexing>(c.choice(0, {"xy", "ij"})));
}

Result common_dtype(Call& c) {
  const auto sample = [&](const Value& value) {
    return dtype_in(value)     ? full({}, 0, dtype_in(value))
           : value.is_number() ? value.number()
                               : full({}, 0, to_formula(c.machine, value).dtype());
  };
  Expr all = sample(c[0]);
  for (const Value& each : c.rest) all = all + sample(each);
  return all.dtype();
}

/// What `finfo` and `iinfo` give.
struct Limits final : Object {
  explicit Limits(DType of) : dtype(of) {}
  std::string_view type_name() const override { return ir::is_real(dtype) ? "finfo" : "iinfo"; }

  DType dtype;
};

Result limits(Call& c) {
  const DType dtype = ir::part_of(c.dtype(0));
  if (dtype == bool_ || ir::is_real(dtype) != (c.builtin.name == "finfo")) {
    fail("{}: does not take {}", c.builtin.name, numpy_name(dtype));
  }
  return Value::make<Limits>(dtype);
}

Result limit(Call& c) {
  const DType dtype = c[0].as<Limits>()->dtype;
  const std::string_view name = c.builtin.name;
  if (name == "bits") return ir::width_of(dtype);
  const ir::Bits end = name == "min" ? ir::lowest(dtype) : ir::highest(dtype);
  if (!ir::is_real(dtype)) return from_scalar(dtype == u64 ? Scalar(end) : Scalar(ir::decode_integer(dtype, end)));
  const int fraction = ir::info(dtype).fraction_bits;
  const double value = name == "eps"    ? std::ldexp(1, -fraction)
                       : name == "tiny" ? ir::decode_real(dtype, ir::Bits{1} << fraction)
                                        : ir::decode_real(dtype, end - 1);
  return full({}, value, dtype, c.machine.device);
}

template <DType dtype>
constexpr Definition dtype_named(std::string_view names, std::string_view help) {
  return {names, "", help, WEFT_BODY(dtype), Role::attribute};
}

constexpr Role attribute = Role::attribute;

constexpr auto definitions = std::to_array<Definition>({
    {"pi math.pi", "", "3.14159...", WEFT_BODY(std::numbers::pi), attribute},
    {"e math.e", "", "2.71828...", WEFT_BODY(std::numbers::e), attribute},
    {"inf math.inf", "", "Infinity.", WEFT_BODY(HUGE_VAL), attribute},
    {"nan math.nan", "", "Not a number.", WEFT_BODY(std::nan("")), attribute},
    {"newaxis", "", "None, which as a subscript adds an axis.", WEFT_BODY(None{}), attribute},

    dtype_named<bool_>("bool bool_", "The dtype of truth values. Called on anything but an array, it is Python's."),
    dtype_named<i8>("int8", "8-bit integers."),
    dtype_named<i16>("int16", "16-bit integers."),
    dtype_named<i32>("int32", "32-bit integers."),
    dtype_named<i64>("int64 intp", "64-bit integers."),
    dtype_named<u8>("uint8", "8-bit integers with no sign."),
    dtype_named<u16>("uint16", "16-bit integers with no sign."),
    dtype_named<u32>("uint32", "32-bit integers with no sign."),
    dtype_named<u64>("uint64", "64-bit integers with no sign."),
    dtype_named<f16>("float16 half", "IEEE half precision."),
    dtype_named<bf16>("bfloat16", "The top 16 bits of a float32."),
    dtype_named<f32>("float32 single", "IEEE single precision."),
    dtype_named<f64>("float64 double", "IEEE double precision."),
    dtype_named<c64>("complex64", "Pairs of float32."),
    dtype_named<c128>("complex128", "Pairs of float64."),
    {"dtype", "name", "The dtype with this name.", WEFT_BODY(c.dtype(0))},
    {"dtype.name", "self", "Such as 'float32'.", WEFT_BODY(std::string(numpy_name(c.dtype(0)))), attribute},
    {"dtype.itemsize", "self", "Bytes in one element.", WEFT_BODY(size_of(c.dtype(0))), attribute},
    {"size_of", "dtype", "Bytes in one element.", WEFT_BODY(size_of(c.dtype(0)))},
    {"result_type", "first, *others", "The dtype in which these arrays, dtypes and numbers combine.", common_dtype},
    {"finfo", "dtype", "The eps, max, min, tiny and bits of a real dtype.", limits},
    {"iinfo", "dtype", "The max, min and bits of an integer dtype.", limits},
    {"finfo.eps", "self", "The gap above 1.", limit, attribute},
    {"finfo.tiny", "self", "The least positive normal number.", limit, attribute},
    {"finfo.max iinfo.max", "self", "The greatest finite number.", limit, attribute},
    {"finfo.min iinfo.min", "self", "The least finite number.", limit, attribute},
    {"finfo.bits iinfo.bits", "self", "Bits in one element.", limit, attribute},

    {"array", "x, dtype=None, *, device=None, copy=True", "A new array, from a number, nested lists or an array.",
     convert_array},
    {"asarray", "x, dtype=None, *, device=None, copy=None", "Like array, but it copies only if it must.",
     convert_array},
    {"ndarray", "*arguments", "The type of arrays, for isinstance.",
     [](Call& /*c*/) -> Result { fail("ndarray: make an array with array, zeros or empty"); }},
    {"astype .astype", "x, dtype, *, copy=True", "x in another dtype. Reals become integers by truncation.", cast},
    {"copy .copy", "x", "The same values in new row-major storage.",
     WEFT_BODY(new_array(c, astype(c.expr(0), c.expr(0).dtype())))},
    {"bitcast", "x, dtype", "The same bits as another dtype of the same size.",
     WEFT_BODY(bitcast(c.expr(0), c.dtype(1)))},
    {"zeros empty", "shape, dtype=None, *, device=None", "Zeros, by default float64.", constant_array<false>},
    {"ones", "shape, dtype=None, *, device=None", "Ones, by default float64.", constant_array<true>},
    {"full", "shape, fill_value, dtype=None, *, device=None", "One value everywhere.",
     WEFT_BODY(filled(c, c.dims(0), c[1], c.maybe_dtype(2), c.device(3)))},
    {"zeros_like empty_like", "x, dtype=None", "Zeros in the shape and dtype of x.",
     WEFT_BODY(filled_like(c, false, 1))},
    {"ones_like", "x, dtype=None", "Ones in the shape and dtype of x.", WEFT_BODY(filled_like(c, true, 1))},
    {"full_like", "x, fill_value, dtype=None", "One value, in the shape and dtype of x.",
     WEFT_BODY(filled_like(c, c[1], 2))},
    {"arange", "start, stop=None, step=1, dtype=None, *, device=None",
     "From start by step, short of stop; with one argument, from 0.", range_array},
    {"linspace", "start, stop, num=50, endpoint=True, *, dtype=None, device=None", "Evenly spaced values.",
     WEFT_BODY(spaced(c, c.maybe_dtype(4), c.device(5)))},
    {"logspace", "start, stop, num=50, endpoint=True, base=10.0", "The base, to evenly spaced powers.",
     WEFT_BODY(pow(c.expr(4), spaced(c, {}, c.machine.device)))},
    {"eye", "n_rows|N, n_cols|M=None, k=0, dtype=float64, *, device=None", "Ones on diagonal k, and zeros elsewhere.",
     WEFT_BODY(eye(c.integer(0), c.integer(c.has(1) ? 1 : 0), c.integer(2), c.dtype(3), c.device(4)))},
    {"identity", "n, dtype=float64", "The identity matrix.",
     WEFT_BODY(eye(c.integer(0), {}, 0, c.dtype(1), c.machine.device))},
    {"meshgrid", "*vectors, indexing='xy'", "The coordinates of a grid, one array for each vector.", grids},

    {"random_uniform", "shape, seed, dtype=float64, *, device=None", "In [0, 1), and the same for the same seed.",
     WEFT_BODY(random_uniform(c.dims(0), c.expr(1), c.dtype(2), c.device(3)))},
    {"random_normal", "shape, seed, dtype=float64, *, device=None", "Standard normal, and the same for the same seed.",
     WEFT_BODY(random_normal(c.dims(0), c.expr(1), c.dtype(2), c.device(3)))},
    {"random_integers", "low, high, shape, seed, dtype=int64, *, device=None",
     "From low, short of high, and the same for the same seed.",
     WEFT_BODY(random_integers(c.integer(0), c.integer(1), c.dims(2), c.expr(3), c.dtype(4), c.device(5)))},
});

}  // namespace

Definitions creation_builtins() { return definitions; }

}  // namespace weft::text
