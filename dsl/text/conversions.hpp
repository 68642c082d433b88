// Between the language's values and the library's types. Each throws if the value is of the wrong kind.
#pragma once

#include <weft/tensor.hpp>

#include "dsl/text/value.hpp"

namespace weft::text {

/// Whether it is a number of Python's, or an array with no axes.
bool is_scalar(const Value& value);
/// Whether `to_formula` would try to take it.
bool is_array_like(Machine& machine, const Value& value);

// These evaluate a pending array.
Scalar to_scalar(Machine& machine, const Value& value);
/// Never from a real.
std::int64_t to_integer(Machine& machine, const Value& value);
double to_real(Machine& machine, const Value& value);
bool to_truth(Machine& machine, const Value& value);
/// From an integer, or a sequence of them.
Dims to_dims(Machine& machine, const Value& value);
Tensor to_tensor(Machine& machine, const Value& value);

const std::string& to_text(const Value& value);
/// From a dtype, its name, or `int`, `float` or `complex`.
std::optional<DType> dtype_in(const Value& value);
DType to_dtype(const Value& value);

/// A number of Python's stays weak.
Expr to_formula(Machine& machine, const Value& value);
/// An `Array`: the value itself, if it is one. New ones are made in `dtype`, by default NumPy's choice.
Value to_array(Machine& machine, const Value& value, std::optional<DType> dtype = {});

Value from_scalar(Scalar number);
/// `formula`, on the default device if it is made of numbers alone and so has none.
Expr placed(Machine& machine, Expr formula);
/// A pending array. Maths on Python's numbers alone gives one of those, which is weak as they are.
Value from_formula(Machine& machine, Expr formula);
/// NumPy's `tolist`.
Value to_nested_lists(Machine& machine, const Tensor& x);
/// A copy of the only element, as a NumPy scalar.
Value scalar_copy(const Tensor& x);

}  // namespace weft::text
