// How CUDA C spells weft's types, constants and operations.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ir/program.hpp"

namespace weft::backends::cuda {

/// Gives each dtype its own name.
inline constexpr std::string_view type_aliases =
    "using i8 = signed char; using i16 = short; using i32 = int; using i64 = long long;\n"
    "using u8 = unsigned char; using u16 = unsigned short; using u32 = unsigned; using u64 = unsigned long long;\n"
    "using f32 = float; using f64 = double;\n";

/// These spare NVRTC the header for f16, which takes half as long again as a small kernel.
inline constexpr std::string_view f16_conversions =
    R"(__device__ f32 from_f16(u16 h) { f32 x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(h)); return x; }
__device__ u16 to_f16(f32 x) { u16 h; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h) : "f"(x)); return h; }
)";

/// The type of a buffer's elements. Booleans are bytes there, since a C++ `bool` may hold only 0 or 1.
std::string_view stored_type(DType dtype);

/// Has exactly these bits and this type, and is safe as the operand of any operator.
std::string literal(DType dtype, ir::Bits bits);

/// One lane of a `Code::apply`, whose last operand has the dtype `from`.
std::string operation(const ir::Instruction& apply, DType from, std::span<const std::string> operands);

/// One of CUDA's vector types, such as `float4`, which a single instruction loads or stores.
class Packet {
 public:
  /// Holds as many of the lanes of `type` as one access can.
  explicit Packet(ir::Type type);

  int lanes() const { return lanes_; }
  std::string type() const;
  /// One lane of the packet called `name`.
  std::string unpack(std::string_view name, int lane) const;
  /// A packet with these lanes.
  std::string pack(std::span<const std::string> values) const;

 private:
  DType dtype_;
  int lanes_;
  /// Narrow lanes share each of the fields x, y, z and w.
  int lanes_per_field_;
};

}  // namespace weft::backends::cuda
