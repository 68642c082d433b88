// weft as one contender of compare.py.
#pragma once

#include <string_view>

#include <weft/weft.hpp>

namespace bench {

/// Answers the requests that contender.py describes, until standard input ends. `mode` is `jit` or `plain`.
void serve(std::string_view mode, std::string_view set, const weft::Device& device);

}  // namespace bench
