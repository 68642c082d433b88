// How CUDA C spells weft's types, constants and operations.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/program.hpp"

namespace weft::backends::cuda {

/// Gives each dtype its own name.
inline constexpr std::string_view type_aliases =
    "using i8 = signed char; using i16 = short; using i32 = int; using i64 = long long;\n"
    "using u8 = unsigned char; using u16 = unsigned short; using u32 = unsigned; using u64 = unsigned long long;\n"
    "using f32 = float; using f64 = double;\n";

/// Whether the instruction is a call of `NAMEx2` for each two lanes, whose 16-bit results share a `u32`.
bool works_in_pairs(const ir::Instruction& instruction);

/// A line for each function of PTX that the program calls. They spare NVRTC the headers for 16-bit reals, which take
/// half as long again as a small kernel.
std::string definitions(const ir::Program& program);

/// The type of a buffer's elements. Booleans are bytes there, since a C++ `bool` may hold only 0 or 1.
std::string_view stored_type(DType dtype);

/// Has exactly these bits and this type, and is safe as the operand of any operator.
std::string literal(DType dtype, ir::Bits bits);

/// One lane of a `Code::apply`, whose last operand has the dtype `from`.
std::string operation(const ir::Instruction& apply, DType from, std::span<const std::string> operands);

/// Narrow lanes that share a `u32`. It remembers the words that it took apart, so that they need not be put together.
class Words {
 public:
  std::vector<std::string> split(const std::string& word, DType dtype);
  std::string join(std::span<const std::string> lanes, DType dtype) const;

 private:
  std::map<std::vector<std::string>, std::string> wholes_;
};

/// One of CUDA's vector types, such as `float4`, which a single instruction loads or stores.
class Packet {
 public:
  /// Holds as many of the lanes of `type` as one access can.
  explicit Packet(ir::Type type);

  int lanes() const { return lanes_; }
  std::string type() const;
  /// The lanes of the packet called `name`.
  std::vector<std::string> unpack(std::string_view name, Words& words) const;
  /// A packet with the first of these lanes.
  std::string pack(std::span<const std::string> values, const Words& words) const;

 private:
  DType dtype_;
  int lanes_;
  /// Narrow lanes share each of the fields x, y, z and w.
  int lanes_per_field_;
};

}  // namespace weft::backends::cuda
