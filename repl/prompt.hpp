// The read-eval-print loop.
#pragma once

#include "session.hpp"

namespace repl {

/// Returns at the end of the input, or at `exit`.
Outcome prompt(Session& session);

}  // namespace repl
