// Loop programs: what the lowering makes, and each back end emits.
//
// A program runs once for each tile of a grid, in any order. On a GPU a block of threads runs each tile. There are
// no branches, and the loops around a barrier or a shuffle have the same bounds for all threads of a block.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "ir/dtype.hpp"
#include "ir/hash.hpp"
#include "ir/op.hpp"

namespace weft::ir {

/// A scalar, or a vector of a power of two of them. A vector may be wider than a register.
struct Type {
  DType dtype = bool_;
  std::uint16_t lanes = 1;

  friend bool operator==(Type, Type) = default;
};

/// The position in `Program::code` of the instruction that defines a value.
using ValueId = std::int32_t;
inline constexpr ValueId no_value = -1;

/// Operands are listed in brackets, and `n` is the instruction's immediate.
enum class Code : std::uint8_t {
  constant,    ///< the bits `n`, in every lane
  scalar,      ///< parameter `n`
  address,     ///< where buffer parameter `n` points, as an i64
  tile,        ///< this tile's coordinate along grid dimension `n`
  thread,      ///< this thread's coordinate in its block: x if `n` is 0, else y
  apply,       ///< [a, b, c] `op`, lane by lane; the operands have as many lanes as the result
  splat,       ///< [scalar] in every lane
  ramp,        ///< 0, 1, 2, ... across the lanes
  extract,     ///< [vector] its lanes from `n` on
  interleave,  ///< [a, b] their lanes in turn, and so twice as many
  pick,        ///< [a, b] the lanes that `Program::picks[n]` lists, counting through a and then b; -1 takes any
  any,         ///< [mask] whether it holds in some lane
  shuffle,     ///< [value, x] as thread x holds it, among the min(threads.x, 32) consecutive threads around this one

  // Lane `l` is element `index + l * stride` of buffer parameter `n`, and no stride means 1. A vector in
  // place of the stride, which is for loads only, holds each lane's own offset from `index`. A mask has one lane, or as
  // many as the value. Memory is not touched where it is false, and such lanes load as zero. A bool takes a byte, and
  // any byte but 0 loads as true.
  load,      ///< [index, stride?, mask?]
  store,     ///< [index, stride?, mask?, value]
  prefetch,  ///< [index] a hint, which may be out of bounds

  // The lanes are consecutive elements of local `n`. A variable takes no index, and is accessed whole.
  read,     ///< [index?]
  write,    ///< [index?, value]
  barrier,  ///< waits for the block, and orders its accesses to memory

  loop,  ///< [begin, end] opens a loop with step `n` that runs while its index, the value, is below `end`
  end,   ///< closes the innermost loop, and with it the scope of the values defined there
};

/// What the lowering has proved or asks for, beyond an instruction's meaning.
enum class Hint : std::uint8_t {
  none,
  index,      ///< integer arithmetic that cannot overflow
  aligned,    ///< an access with no stride, at a multiple of the size of the whole vector or of 64 bytes
  racy,       ///< a store of i64 that other threads may make too, where any of their values will do
  streaming,  ///< an aligned, unmasked store that should bypass the caches
  once,       ///< a loop of at most one step, which is a branch
  rare,       ///< the same, and seldom taken
};

struct Instruction {
  Code code = Code::constant;
  Op op = Op::copy;
  Hint hint = Hint::none;
  /// Of the result, or of the value that is stored or written.
  Type type{};
  std::array<ValueId, 4> operands{no_value, no_value, no_value, no_value};
  std::uint64_t immediate = 0;

  friend bool operator==(const Instruction&, const Instruction&) = default;
};

struct Parameter {
  enum class Role : std::uint8_t { scalar, input, output };

  Role role;
  DType dtype;
};

/// Uninitialised memory of the kernel's own.
struct Local {
  enum class Scope : std::uint8_t {
    variable,  ///< only accessed whole, so it can live in registers
    thread,    ///< an array for each thread
    block,     ///< one array for the block: shared memory
  };

  Scope scope;
  DType dtype;
  std::int32_t length;
};

struct BlockShape {
  int x = 1;
  int y = 1;
  /// If above 1, the hardware runs it as a cluster of this many blocks. They divide x evenly, and likewise each shared
  /// array, of which a thread may write only its own block's part. Then y is 1.
  int cluster = 1;
};

struct Program {
  std::vector<Parameter> parameters;
  std::vector<Local> locals;
  std::vector<Instruction> code;
  std::vector<std::vector<int>> picks;
  /// The dtype of indices, strides, loop bounds, and tile and thread coordinates.
  DType index_type = i64;
  int grid_rank = 0;
  BlockShape threads;
  /// Whether an output may be the very memory of an input. Otherwise nothing else reaches what an output writes.
  bool in_place = false;
};

/// Whether the instruction does anything besides defining a value.
constexpr bool has_effect(Code code) {
  return code == Code::store || code == Code::prefetch || code == Code::write || code == Code::barrier ||
         code == Code::loop || code == Code::end;
}

/// Covers everything that can change the generated code.
void hash_into(Hasher& hasher, const Program& program);

/// Throws unless operands are in scope and well typed. The emitters rely on it.
void verify(const Program& program);

std::string to_string(const Program& program);

}  // namespace weft::ir
