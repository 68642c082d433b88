// Sorting rows, or some ranks of them.
//
// To get some ranks of a row, a sample gives two keys that bracket them, and only the keys between those are sorted.
// That serves top_k and median, and also lets each thread take its own ranks of one long row.
#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include "backends/cpu/allocator.hpp"
#include "backends/cpu/module.hpp"
#include "backends/cpu/routines.hpp"
#include "backends/cpu/sort_module.hpp"
#include "backends/cpu/threads.hpp"

namespace weft::backends::cpu {
namespace {

/// Each thread of a row reads all of it, so more than this gain little.
constexpr std::int64_t max_threads_per_row = 16;
constexpr std::int64_t max_samples = 4096;
constexpr std::int64_t keys_per_sample = 16;
constexpr std::int64_t min_sampled_length = 256;

const SortModule& sort_module() {
  static const SortModule& module = load_module<SortModule>(WEFT_MODULE, "weft_sort_module");
  return module;
}

// What is sorted, and what is written for it: a key, or a key with its position in the lower bits to settle ties.

template <class K, class I = K>
struct Keys {
  using Key = K;
  using Item = I;
  static Item item(Key key, std::int64_t /*position*/) { return key; }
  static Key result(Item item) { return static_cast<Key>(item); }
};

struct NarrowPairs {
  using Key = std::uint32_t;
  using Item = std::uint64_t;
  static Item item(Key key, std::int64_t position) { return Item{key} << 32U | position; }
  static std::int64_t result(Item item) { return static_cast<std::uint32_t>(item); }
};

struct WidePairs {
  using Key = std::uint64_t;
  using Item = WideItem;
  static Item item(Key key, std::int64_t position) { return {static_cast<std::uint64_t>(position), key}; }
  static std::int64_t result(Item item) { return static_cast<std::int64_t>(item.low); }
};

/// Zen 4 runs the compressing store that partitions 32-bit keys in microcode, and sorts 64-bit ones four times as fast.
bool prefers_wide_keys() {
#if defined(__x86_64__)
  return __builtin_cpu_is("amdfam19h") && __builtin_cpu_supports("avx512f");
#else
  return false;
#endif
}

/// The ranks from `first` up to `last`.
struct Ranks {
  std::int64_t first;
  std::int64_t last;
};

/// Two keys that are very likely to have `ranks` between them.
template <class Key>
std::pair<Key, Key> bracket(std::span<const Key> keys, Ranks ranks) {
  const std::int64_t length = std::ssize(keys);
  const std::int64_t count = std::min(max_samples, length / keys_per_sample);
  const std::int64_t spacing = length / count;
  std::array<Key, max_samples> samples;
  // One from a scrambled place in each stretch, so that periodic data is sampled fairly.
  for (std::int64_t i = 0; i < count; ++i) samples[i] = keys[i * spacing + ((i * 0x9e3779b9 & 0xffff) * spacing >> 16)];
  sort_module().sort(std::span(samples).first(count));

  const auto sample_near = [&](std::int64_t rank, double deviations) {
    const double share = static_cast<double>(rank) / static_cast<double>(length);
    return static_cast<std::int64_t>(
        std::floor(share * count + deviations * (std::sqrt(count * share * (1 - share)) + 0.5)));
  };
  const std::int64_t low = sample_near(ranks.first, -4);
  const std::int64_t high = sample_near(ranks.last, 4);
  return {low < 0 ? 0 : samples[low], high >= count ? ~Key{0} : samples[high]};
}

/// `items` has room for the whole row.
template <class Kind>
void sort_ranks(std::span<const typename Kind::Key> keys, Ranks ranks, typename Kind::Item* items, auto* out) {
  const std::int64_t length = std::ssize(keys);
  std::int64_t below = 0;
  std::int64_t kept = 0;
  if (length >= min_sampled_length && 4 * (ranks.last - ranks.first) < 3 * length) {
    const auto [low, high] = bracket(keys, ranks);
    for (std::int64_t i = 0; i < length; ++i) {
      items[kept] = Kind::item(keys[i], i);
      kept += keys[i] - low <= high - low;
      below += keys[i] < low;
    }
  }
  if (below > ranks.first || below + kept < ranks.last) {
#pragma omp simd
    for (std::int64_t i = 0; i < length; ++i) items[i] = Kind::item(keys[i], i);
    below = 0;
    kept = length;
  }
  sort_module().sort(std::span(items, kept));
#pragma omp simd
  for (std::int64_t i = 0; i < ranks.last - ranks.first; ++i) out[i] = Kind::result(items[ranks.first - below + i]);
}

template <class Kind>
void sort_rows(const Routine& routine, Buffers buffers) {
  using Item = typename Kind::Item;
  using Result = decltype(Kind::result({}));
  const std::int64_t length = routine.operands[0].shape[1];
  const Extents wanted(routine.node.shape);
  const auto first = static_cast<std::int64_t>(routine.node.immediate);
  const std::int64_t useful = std::min(max_threads_per_row, wanted.length / min_shared_elements);
  const std::int64_t parts = std::max<std::int64_t>(1, std::min(useful, threads() / wanted.outer));

  std::atomic<bool> is_out_of_memory = false;
  share_out(wanted.outer * parts, wanted.outer * length >= min_shared_elements / 4,
            [&](std::int64_t begin, std::int64_t end) {
              try {
                const auto free = [&](std::byte* block) { release(block, length * sizeof(Item)); };
                const std::unique_ptr<std::byte, decltype(free)> scratch(allocate(length * sizeof(Item)), free);
                for (std::int64_t each = begin; each < end; ++each) {
                  const std::int64_t row = each / parts;
                  const std::int64_t from = wanted.length * (each % parts) / parts;
                  const std::int64_t to = wanted.length * (each % parts + 1) / parts;
                  sort_ranks<Kind>(std::span(buffers.operand<typename Kind::Key>(0) + row * length, length),
                                   {first + from, first + to}, reinterpret_cast<Item*>(scratch.get()),
                                   buffers.result<Result>() + row * wanted.length + from);
                }
              } catch (const std::exception&) {
                is_out_of_memory = true;
              }
            });
  if (is_out_of_memory) fail("sort: the host has no memory for rows of {} elements", length);
}

}  // namespace

void run_sort(const Routine& routine, Buffers buffers) {
  sort_module();  // on this thread, which can throw
  const bool is_narrow = routine.operands[0].dtype == u32;
  if (routine.node.kind == ir::NodeKind::argsort)
    return is_narrow ? sort_rows<NarrowPairs>(routine, buffers) : sort_rows<WidePairs>(routine, buffers);
  if (is_narrow && prefers_wide_keys()) return sort_rows<Keys<std::uint32_t, std::uint64_t>>(routine, buffers);
  is_narrow ? sort_rows<Keys<std::uint32_t>>(routine, buffers) : sort_rows<Keys<std::uint64_t>>(routine, buffers);
}

}  // namespace weft::backends::cpu
