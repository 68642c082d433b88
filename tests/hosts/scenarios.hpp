// Programs that embed weft in awkward ways. Each runs in `weft_probe`, and prints what it saw.
#pragma once

#include <fmt/core.h>

#include <cstdlib>
#include <string_view>

#include <weft/weft.hpp>

namespace hosts {

/// How a test varies its scenario: `PROBE_VARIANT`.
inline std::string_view variant() {
  const char* name = std::getenv("PROBE_VARIANT");
  return name != nullptr ? name : "";
}

/// Whether a kernel of its own, for each `number` below 2^16, gives the right answer.
bool distinct_kernel_works(unsigned number);
/// Whether a parallel kernel, a product and a sort do.
bool libraries_work();

// concurrency.cpp
void fork_storm();
void stalled_compilation();
void inside_openmp();
void work_after_main();
void multiply_after_finalisers();
// floats.cpp
void hostile_floats();
// exhaustion.cpp
void out_of_memory();

}  // namespace hosts
