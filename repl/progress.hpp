// Shows on stderr how tuning goes.
#pragma once

#include <weft/schedule.hpp>

namespace repl {

/// A line for each kernel that is done, and on a terminal a bar until then.
void show_progress(const weft::TuningProgress& progress);

}  // namespace repl
