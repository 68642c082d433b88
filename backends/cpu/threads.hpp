// Shares work among weft's threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include <weft/settings.hpp>

#include "ir/float_mode.hpp"

namespace weft::backends::cpu {

inline constexpr int max_threads = 1024;

using Work = std::function<void(std::int64_t begin, std::int64_t end)>;

/// Gives false, and runs nothing, if another thread is using the pool.
bool run_on_pool(std::int64_t count, int threads, const Work& work);

/// Calls `work(begin, end)`, which must not throw, on ranges that together cover `count` items. Equal calls tend to
/// give a thread the same ranges, which may still be in its cache.
void share_out(std::int64_t count, bool parallel, auto&& work) {
  const int wanted = parallel ? static_cast<int>(std::min<std::int64_t>(threads(), count)) : 1;
  const DefaultFloatMode mode;
  if (wanted <= 1 || !run_on_pool(count, wanted, std::ref(work))) work(0, count);
}

}  // namespace weft::backends::cpu
