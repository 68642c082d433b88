// How the shim answers a broken rule.
#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

namespace shim {

/// Ends the process. An error code would not do: destructors ignore those, and so does a test that expects a throw.
template <class... Arguments>
[[noreturn]] void fault(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  fmt::print(stderr, "CUDA shim: {}\n", fmt::format(format, arguments...));
  std::abort();
}

inline void require(bool holds, const char* rule) {
  if (!holds) fault("{}", rule);
}

}  // namespace shim
