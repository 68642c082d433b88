// The CPU back end.
#pragma once

#include "backends/backend.hpp"

namespace weft::backends::cpu {

/// For the instruction set that is selected now.
Backend& backend();

}  // namespace weft::backends::cpu
