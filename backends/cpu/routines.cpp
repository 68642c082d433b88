// Scans, scatters and compaction.
#include "backends/cpu/routines.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <vector>

#include "backends/cpu/threads.hpp"

namespace weft::backends::cpu {
namespace {

using ir::NodeKind;

/// The neighbouring columns that one thread takes down the whole length.
constexpr std::int64_t strip_width = 256;

constexpr std::int64_t prefetch_distance = 48;

/// Calls `visit(outer, first, last)` on strips of columns, whose work does not depend on each other's.
void for_each_strip(const Extents& extents, auto&& visit) {
  const std::int64_t strips = ir::divide_up(extents.inner, strip_width);
  const bool parallel = extents.outer * extents.length * extents.inner >= min_shared_elements;
  share_out(extents.outer * strips, parallel, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t each = begin; each < end; ++each) {
      const std::int64_t first = each % strips * strip_width;
      visit(each / strips, first, std::min(first + strip_width, extents.inner));
    }
  });
}

/// Calls `visit` with a zero of the type in which `dtype` adds. Unsigned integers wrap, and so serve for signed ones.
void with_arithmetic_type(DType dtype, auto&& visit) {
  if (dtype == f32) return visit(float{});
  if (dtype == f64) return visit(double{});
  switch (ir::bytes_of(dtype)) {
    case 1: return visit(std::uint8_t{});
    case 2: return visit(std::uint16_t{});
    case 4: return visit(std::uint32_t{});
    default: return visit(std::uint64_t{});
  }
}

/// The totals are kept in 64 bits.
template <class T, class Total>
void scan(const Extents& extents, Buffers buffers, Total identity, auto combine) {
  const auto [outer_count, length, inner] = extents;
  for_each_strip(extents, [&](std::int64_t outer, std::int64_t first, std::int64_t last) {
    const T* __restrict in = buffers.operand<T>(0) + outer * length * inner + first;
    T* __restrict out = buffers.result<T>() + outer * length * inner + first;
    if (inner == 1) {
      Total total = identity;
      std::int64_t i = 0;
      // Pairs halve the chain of dependent steps. In the wider type, a pair of f32 cannot overflow on its own.
      for (; std::same_as<T, float> && i + 1 < length; i += 2) {
        out[i] = static_cast<T>(combine(total, in[i]));
        out[i + 1] = static_cast<T>(total = combine(total, combine(in[i], in[i + 1])));
      }
      for (; i < length; ++i) out[i] = static_cast<T>(total = combine(total, in[i]));
      return;
    }
    std::array<Total, strip_width> totals;
    std::fill_n(totals.begin(), last - first, identity);
    for (std::int64_t i = 0; i < length; ++i, in += inner, out += inner) {
#pragma omp simd
      for (std::int64_t j = 0; j < last - first; ++j) out[j] = static_cast<T>(totals[j] = combine(totals[j], in[j]));
    }
  });
}

void run_scan(const Routine& routine, Buffers buffers) {
  const Extents extents(routine.node.shape);
  const auto run = [&]<class T, class Total>(T /*element*/, Total zero) {
    if (routine.node.reducer == ir::Reducer::sum) return scan<T>(extents, buffers, zero, std::plus<Total>());
    scan<T>(extents, buffers, Total{1}, std::multiplies<Total>());
  };
  if (routine.node.dtype == f32) return run(float{}, -0.0);
  if (routine.node.dtype == f64) return run(double{}, -0.0);
  run(std::uint64_t{}, std::uint64_t{});
}

template <class T, class Index>
void scatter(const Routine& routine, Buffers buffers, auto combine) {
  const auto [outer_count, length, inner] = Extents(routine.node.shape);
  const Extents indices(routine.operands[1].shape);
  const std::int64_t count = indices.length;
  const auto copy_rows = [&](std::int64_t begin, std::int64_t end) {
    std::copy(buffers.operand<T>(0) + begin * inner, buffers.operand<T>(0) + end * inner,
              buffers.result<T>() + begin * inner);
  };
  const bool is_large = outer_count * length * inner >= 8 * min_shared_elements;
  if (buffers.operand<T>(0) != buffers.result<T>()) share_out(outer_count * length, is_large, copy_rows);
  for_each_strip(Extents(routine.operands[2].shape), [&](std::int64_t outer, std::int64_t first, std::int64_t last) {
    T* __restrict out = buffers.result<T>() + outer * length * inner;
    const Index* at = buffers.operand<Index>(1) + (indices.outer == 1 ? 0 : outer * count * indices.inner);
    const T* __restrict values = buffers.operand<T>(2) + outer * count * inner;
    if (inner == 1) {
      for (std::int64_t i = 0; i < count; ++i) {
        __builtin_prefetch(out + at[std::min(i + prefetch_distance, count - 1)], 1);
        out[at[i]] = combine(out[at[i]], values[i]);
      }
      return;
    }
    for (std::int64_t i = 0; i < count; ++i, values += inner, at += indices.inner) {
      if (indices.inner == 1) {
        T* __restrict row = out + *at * inner;
#pragma omp simd
        for (std::int64_t j = first; j < last; ++j) row[j] = combine(row[j], values[j]);
      } else {
        for (std::int64_t j = first; j < last; ++j) out[at[j] * inner + j] = combine(out[at[j] * inner + j], values[j]);
      }
    }
  });
}

void run_scatter(const Routine& routine, Buffers buffers) {
  const auto run = [&]<class T>(T /*element*/, auto combine) {
    if (routine.operands[1].dtype == i32) return scatter<T, std::int32_t>(routine, buffers, combine);
    scatter<T, std::int64_t>(routine, buffers, combine);
  };
  with_arithmetic_type(routine.node.dtype, [&]<class T>(T element) {
    if (routine.node.kind == NodeKind::scatter_add) return run(element, std::plus<T>());
    run(element, [](T /*old*/, T value) { return value; });
  });
}

/// Calls `visit(i)` for each flag that is set, passing over clear ones a word at a time.
void for_each_set(const std::uint8_t* flags, std::int64_t begin, std::int64_t end, auto&& visit) {
  constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
  for (; begin + 64 <= end; begin += 64) {
    std::uint64_t set = 0;
    for (int word = 0; word < 8; ++word) {
      std::uint64_t bytes = 0;
      std::memcpy(&bytes, flags + begin + 8 * word, 8);
      // Any byte but 0 sets its top bit, and the product gathers those eight.
      const std::uint64_t tops = (((bytes & low_bits) + low_bits) | bytes) & ~low_bits;
      set |= tops * 0x0002040810204081 >> 56U << (8 * word);
    }
    for (; set != 0; set &= set - 1) visit(begin + std::countr_zero(set));
  }
  for (; begin < end; ++begin) {
    if (flags[begin] != 0) visit(begin);
  }
}

// The first operand is whole blocks of flags but for the last, and the second says how many are set before each.
void run_nonzero(const Routine& routine, Buffers buffers) {
  const std::int64_t length = routine.operands[0].shape[1];
  const auto block = static_cast<std::int64_t>(routine.node.immediate);
  const std::int64_t* end = buffers.result<std::int64_t>() + routine.node.shape[1];
  share_out(ir::divide_up(length, block), true, [&](std::int64_t first, std::int64_t last) {
    std::int64_t* out = buffers.result<std::int64_t>() + buffers.operand<std::int64_t>(1)[first];
    for_each_set(buffers.operand<std::uint8_t>(0), first * block, std::min(last * block, length), [&](std::int64_t i) {
      if (out < end) *out++ = i;  // borrowed flags may have changed since they were counted
    });
  });
}

class RoutineCall final : public Call {
 public:
  explicit RoutineCall(Routine routine) : routine_(std::move(routine)) {}

  void run(std::span<const ir::Bits> addresses, Stream /*stream*/) const override {
    const Buffers buffers(addresses);
    switch (routine_.node.kind) {
      case NodeKind::scan: return run_scan(routine_, buffers);
      case NodeKind::sort:
      case NodeKind::argsort: return run_sort(routine_, buffers);
      case NodeKind::nonzero: return run_nonzero(routine_, buffers);
      default: return run_scatter(routine_, buffers);
    }
  }

 private:
  Routine routine_;
};

}  // namespace

std::unique_ptr<Call> prepare_routine(const Routine& routine) { return std::make_unique<RoutineCall>(routine); }

}  // namespace weft::backends::cpu
