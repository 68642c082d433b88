// The counters behind `weft::stats`.
#pragma once

#include <cstdint>

namespace weft::compiler {

enum class Counter : std::uint8_t { compiled, disk_hits, launches, library_calls, compile_ns };

void count(Counter counter, std::int64_t amount = 1);

}  // namespace weft::compiler
