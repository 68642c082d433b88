// Values as text, as Python writes them.
#pragma once

#include "dsl/text/value.hpp"

namespace weft::text {

std::string str(Machine& machine, const Value& value);
std::string repr(Machine& machine, const Value& value);

/// Python's `format`, with its specs: `>10.3f`, `,`, `08x`, `.1%`.
std::string format(Machine& machine, const Value& value, std::string_view spec);
/// `pattern % values`.
std::string format_with_percent(Machine& machine, std::string_view pattern, const Value& values);
/// `pattern.format(...)`.
std::string format_with_braces(Machine& machine, std::string_view pattern, const Arguments& arguments);

}  // namespace weft::text
