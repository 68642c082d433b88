// Choosing how kernels run, by hand or by timing. docs/schedules.md has the details.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <weft/export.hpp>

namespace weft {

/// Choices for a kernel. Each one that is left out is the planner's. They can change the order of a sum, and so its
/// last bits, and which of two zeros a maximum or minimum gives, but nothing else about a result.
struct Schedule {
  /// The loop that gets the lanes, or a GPU's threads along x: 1 for the `i1` that `explain` shows.
  std::optional<int> axis{};
  /// Elements in one vector.
  std::optional<int> lanes{};

  // Tiles and streams are for a CPU only.
  /// Vectors in one step of a loop.
  std::optional<int> unroll{};
  /// About how many tiles the threads share. With 1, the calling thread does it all.
  std::optional<int> tiles{};
  /// Whether results bypass the caches.
  std::optional<bool> stream{};
  /// Whether local arrays, or shared memory, may hold a costly value for a later sweep, or transposed rows.
  std::optional<bool> stage{};

  // For a GPU: the threads of a block.
  std::optional<int> block_x{};
  std::optional<int> block_y{};

  friend bool operator==(const Schedule&, const Schedule&) = default;
};

/// Reads and writes the form `lanes=8,stream=0`. The empty text chooses nothing.
WEFT_API Schedule parse_schedule(std::string_view text);
WEFT_API std::string to_string(const Schedule& schedule);

namespace detail {
struct Planning;
}

/// While it lives, what this thread evaluates or explains follows `schedule`: in every kernel, or only in the step that
/// `explain` numbers `step`. A choice that the kernel or its device cannot take is an error, before any code is made.
class WEFT_API ScheduleScope {
 public:
  [[nodiscard]] explicit ScheduleScope(const Schedule& schedule, std::optional<int> step = {});
  ~ScheduleScope();

 private:
  std::unique_ptr<detail::Planning> planning_;
};

/// How far the tuning of one kernel has come.
struct TuningProgress {
  /// What it makes, such as `sum f32(4096,)`.
  std::string kernel;
  int tried = 0;
  int candidates = 0;
  Schedule best{};
  /// The time of the whole evaluation with the planner's choices, over that with `best`.
  double speedup = 1;
};
using TuningListener = std::function<void(const TuningProgress&)>;

/// While it lives, this thread times the valid schedules of each kernel before it first runs it. The winner is stored
/// in the cache folder, and from then on serves that kernel on that device at all sizes within about a factor of 2. The
/// timed runs write only to scratch memory. The listener must not use weft.
class WEFT_API TuningScope {
 public:
  [[nodiscard]] explicit TuningScope(TuningListener listener = {});
  ~TuningScope();

 private:
  std::unique_ptr<detail::Planning> planning_;
};

}  // namespace weft
