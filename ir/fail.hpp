// Reporting a user's mistake, and a fault of weft's own.
#pragma once

#include <fmt/core.h>

#include <string_view>

#include <weft/dtype.hpp>
#include <weft/error.hpp>
#include <weft/shape.hpp>

namespace weft {

[[noreturn]] void throw_error(fmt::string_view format, fmt::format_args arguments);

/// Throws an `Error`. By convention the message reads "operation: rule, with the actual values".
template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  throw_error(format, fmt::make_format_args(arguments...));
}

/// Checks something that only a fault in weft can break.
inline void ensure(bool holds, std::string_view invariant) {
  if (!holds) fail("internal error in weft: expected that {}", invariant);
}

/// Prints any type that has a `to_string`.
struct ToStringFormatter {
  static constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }
  static auto format(const auto& value, fmt::format_context& context) {
    return fmt::format_to(context.out(), "{}", to_string(value));
  }
};

}  // namespace weft

template <>
struct fmt::formatter<weft::DType> : weft::ToStringFormatter {};
template <>
struct fmt::formatter<weft::Dims> : weft::ToStringFormatter {};
