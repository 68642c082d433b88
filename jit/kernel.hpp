// The kernel model: scalar values as functions of loop axes, before any loop is ordered or vectorised.
//
// An axis is an index variable, not a loop. Several reductions and stores may run over one axis, so the `exp` in a
// softmax is a single value even though two sweeps of the row need it.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "ir/graph.hpp"
#include "ir/program.hpp"

namespace weft::compiler {

using ir::NodeId;
using ir::Slot;
using ir::ValueId;

using Axis = int;
inline constexpr Axis no_axis = -1;
inline constexpr Axis max_axes = 32;
/// No loop has this axis. It stands for the index of a gather, while that is handed down through views.
inline constexpr Axis gathered_axis = max_axes - 1;

class AxisSet {
 public:
  struct Iterator {
    std::uint32_t rest;
    Axis operator*() const { return std::countr_zero(rest); }
    void operator++() { rest &= rest - 1; }
    bool operator==(const Iterator&) const = default;
  };

  AxisSet() = default;
  static AxisSet of(Axis axis) { return AxisSet(1U << axis); }

  bool empty() const { return bits_ == 0; }
  int size() const { return std::popcount(bits_); }
  std::uint32_t bits() const { return bits_; }
  bool has(Axis axis) const { return axis != no_axis && (bits_ >> axis & 1U) != 0; }
  bool within(AxisSet other) const { return (*this - other).empty(); }
  bool meets(AxisSet other) const { return !(*this & other).empty(); }
  Iterator begin() const { return {bits_}; }
  static Iterator end() { return {0}; }

  AxisSet& operator|=(AxisSet other) { return *this = *this | other; }
  friend AxisSet operator|(AxisSet a, AxisSet b) { return AxisSet(a.bits_ | b.bits_); }
  friend AxisSet operator&(AxisSet a, AxisSet b) { return AxisSet(a.bits_ & b.bits_); }
  friend AxisSet operator-(AxisSet a, AxisSet b) { return AxisSet(a.bits_ & ~b.bits_); }
  friend bool operator==(AxisSet, AxisSet) = default;

 private:
  explicit AxisSet(std::uint32_t bits) : bits_(bits) {}

  std::uint32_t bits_ = 0;
};

/// `offset`, plus each axis times its step.
struct Affine {
  std::int64_t offset = 0;
  std::array<std::int64_t, max_axes> steps{};

  void add(const Affine& other, std::int64_t factor);
  /// Follows the move of the `extent` fastest points of `outer` to the new axis `inner`.
  void split(Axis outer, Axis inner, std::int64_t extent) {
    steps[inner] = std::exchange(steps[outer], steps[outer] * extent);
  }
  AxisSet axes() const;
  friend bool operator==(const Affine&, const Affine&) = default;
};

/// Whether lanes this far apart are loaded as whole vectors and then shuffled: a reversal, or a part of a complex
/// array.
constexpr bool is_shuffled(std::int64_t step) { return step == -1 || step == 2; }

inline constexpr int cache_line = 64;

/// Which element of which buffer a load or a store touches.
struct Access {
  Slot buffer = 0;
  DType dtype = f32;
  /// Whether the buffer starts at the target's preferred alignment.
  bool aligned = false;
  Affine at{};
  /// For a gather, which adds up to `gather_extent` steps of `gather_step` to `at`.
  std::int64_t gather_step = 0;
  std::int64_t gather_extent = 0;

  friend bool operator==(const Access&, const Access&) = default;
};

struct KernelValue {
  enum class Kind : std::uint8_t {
    load,      ///< `Kernel::loads[immediate]`; a boolean operand masks it, and an integer one adds to its position
    position,  ///< `Kernel::positions[immediate]`, as a number
    scalar,    ///< slot `immediate`
    constant,  ///< the bits `immediate`
    apply,     ///< `op`
    checked,   ///< [index, extent, mask?] as in a graph; a masked index is never a fault
    reduce,    ///< `member` of `reducer` over the axes `bound`; along a ragged one, [begin, end, term]
  };
  /// A split reduction is two kernels. The first reduces chunks of the input, and the second their results.
  enum class Phase : std::uint8_t { whole, chunks, results };

  Kind kind = Kind::constant;
  DType dtype = f32;
  ir::Op op = ir::Op::copy;
  Accuracy accuracy = Accuracy::standard;
  ir::Reducer reducer = ir::Reducer::sum;
  Phase phase = Phase::whole;
  const ir::Combiner* combiner = nullptr;
  std::uint8_t member = 0;
  bool is_ragged = false;
  std::uint8_t arity = 0;
  std::array<ValueId, ir::max_arity> operand_ids{};
  std::uint64_t immediate = 0;
  /// The axes that it is a function of.
  AxisSet axes{};
  AxisSet bound{};
  /// The graph node that it is an element of.
  NodeId origin = 0;

  std::span<const ValueId> operands() const { return std::span(operand_ids).first(arity); }
  std::span<const ValueId> terms() const { return operands().subspan(is_ragged ? 2 : 0); }
  bool is_reduction() const { return kind == Kind::reduce; }
  /// Whether two reductions are members of one tuple.
  bool is_sibling_of(const KernelValue& other) const {
    return reducer == other.reducer && combiner == other.combiner && phase == other.phase && axes == other.axes &&
           bound == other.bound && arity == other.arity && operand_ids == other.operand_ids;
  }
};

struct Store {
  Access to;
  ValueId value;
  /// It runs once for each point of these.
  AxisSet axes;
  /// For a reduction of chunks: which member of its tuple, and how far apart the chunks' results lie.
  int member = 0;
  std::int64_t chunk_stride = 0;
};

/// One flag for each of a kernel's values.
using ValueSet = std::vector<bool>;

struct Kernel {
  /// By axis. An axis with extent 1 is not in use.
  std::vector<std::int64_t> extents;
  /// Each of these is swept by one sum, between bounds that it loads. Its extent is only a typical length, and no
  /// position along it exceeds `ragged_end`.
  AxisSet ragged;
  std::int64_t ragged_end = 0;
  /// In topological order.
  std::vector<KernelValue> values;
  std::vector<Access> loads;
  std::vector<Affine> positions;
  std::vector<Store> stores;
  /// Into how many chunks its split reductions divide their input; 0 if it has none.
  std::int64_t chunks = 0;
  /// Whether it overwrites elements that it loads.
  bool in_place = false;

  ValueId size() const { return static_cast<ValueId>(values.size()); }
  AxisSet axes() const;
  /// The axes along which the bounds of ragged ones change.
  AxisSet bounding_axes() const;
  /// The product of the extents. It is a double because nested reductions can exceed any integer.
  double points(AxisSet axes) const;
  double bytes(const Access& access) const { return points(access.at.axes()) * ir::bytes_of(access.dtype); }
  /// Calls `visit(access)` for each store and then each load.
  void for_each_access(auto&& visit) const {
    for (const Store& store : stores) visit(store.to);
    for (const Access& load : loads) visit(load);
  }
};

/// Makes one axis of each pair that is contiguous in every access, and that no reduction or store separates.
void merge_axes(Kernel& kernel);

/// Makes a new axis of the `inner` fastest points of `axis`.
void split_axis(Kernel& kernel, Axis axis, std::int64_t inner);

}  // namespace weft::compiler
