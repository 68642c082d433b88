// Operators, attributes and calls, on values of any type.
#pragma once

#include <vector>

#include <weft/expr.hpp>

#include "dsl/text/value.hpp"

namespace weft::text {

class Array;

Value operate(Machine& machine, Operator op, const Value& a, const Value& b);
Value operate(Machine& machine, Operator op, const Value& x);
/// What `a op= b` binds to `a`. That is `a` itself if it is an array or a list, which are changed in place.
Value update(Machine& machine, Operator op, const Value& a, Value b);
/// Writes a result in place. As in NumPy, it cannot be of a wider kind than the destination.
void write_result(Machine& machine, std::string_view operation, Array& destination, const Expr& result);

/// As containers compare their items: the same object, or `==`.
bool are_equal(Machine& machine, const Value& a, const Value& b);

/// What `value[key]` is asked of.
Object& container(const Value& value);
Value attribute(Machine& machine, const Value& value, std::string_view name);
/// The names that `attribute` takes.
std::vector<std::string_view> attribute_names(const Value& value);
Value call(Machine& machine, const Value& function, const Arguments& arguments);

}  // namespace weft::text
