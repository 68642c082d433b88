// Matching a call's arguments to a function's parameters, by Python's rules.
#pragma once

#include <vector>

#include "dsl/text/value.hpp"

namespace weft::text {

struct Signature {
  struct Parameter {
    /// With any other spellings, each after a `|`.
    std::string_view names;
    /// Unbound if it is required.
    Value fallback;

    std::string_view name() const { return names.substr(0, names.find('|')); }
  };

  /// Reads a list such as `x, axis=None, *, ddof|correction=0`. A default is a constant, a number or a quoted word.
  static Signature parse(std::string_view text);

  /// Points `bound` at a value for each parameter. Keywords that match none go to `others`, and are an error without
  /// it.
  void bind(std::string_view function, const Arguments& arguments, std::span<const Value*> bound,
            std::vector<Keyword>* others = nullptr) const;
  /// The arguments that `*rest` takes.
  std::span<const Value> rest_of(const Arguments& arguments) const {
    return arguments.positional.subspan(std::min(positional, arguments.positional.size()));
  }

  /// Without any `*` and `**`.
  std::vector<Parameter> parameters;
  /// How many come before any `*`.
  std::size_t positional = 0;
  bool takes_rest = false;
  bool takes_keywords = false;
};

/// Splits `text` at each `separator`.
std::vector<std::string_view> split(std::string_view text, std::string_view separator);

}  // namespace weft::text
