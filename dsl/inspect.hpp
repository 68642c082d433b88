// What `explain` and `source` say of a recording, whether it holds formulas or a trace.
#pragma once

#include <optional>
#include <string>

#include <weft/inspect.hpp>

#include "dsl/recording.hpp"

namespace weft::detail {

/// The source in `language`, or without one the explanation.
std::string describe(Recording& recording, std::optional<Language> language);

}  // namespace weft::detail
