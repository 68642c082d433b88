// weft's contenders: one for each way to call it.
#pragma once

#include <string_view>

#include "protocol.hpp"

namespace bench {

/// `interface` is `jit` or `plain`, for the C++ formulas of `set`; or `script` or `formula`, for text.
Loader loader_for(std::string_view interface, std::string_view set, const weft::Device& device);

}  // namespace bench
