// The oracle's idea of each dtype: which numbers it holds, and how others become one of them.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "support.hpp"

namespace test::reference {

using weft::DType;

/// All but the complex ones.
inline constexpr std::array dtypes{weft::bool_, weft::i8,  weft::i16, weft::i32,  weft::i64, weft::u8, weft::u16,
                                   weft::u32,   weft::u64, weft::f16, weft::bf16, weft::f32, weft::f64};

inline bool is_signed(DType dtype) { return dtype >= weft::i8 && dtype <= weft::i64; }
inline bool is_unsigned(DType dtype) { return dtype >= weft::u8 && dtype <= weft::u64; }
inline bool is_integer(DType dtype) { return is_signed(dtype) || is_unsigned(dtype); }
inline bool is_half(DType dtype) { return dtype == weft::f16 || dtype == weft::bf16; }
inline bool is_real(DType dtype) { return dtype >= weft::f16 && dtype <= weft::f64; }

/// In bits.
int width(DType dtype);
/// The finite ends of the range.
Number lowest(DType dtype);
Number largest(DType dtype);
/// The least positive real that has full precision.
Number smallest(DType dtype);
/// The gap between `x` and the next real away from zero.
Number spacing(DType dtype, Number x);
inline Number epsilon(DType dtype) { return spacing(dtype, 1); }

/// The dtype in which two meet.
DType promote(DType a, DType b);

/// An integer in two's complement.
std::uint64_t bits_of(Number integer);
/// The low bits of an integer, as `dtype`.
Number wrap(DType dtype, std::uint64_t bits);
/// The nearest real, and at a tie the even one.
Number round_to(DType dtype, Number x);
Number next_after(DType dtype, Number from, Number towards);
Number cast(Number x, DType from, DType to);

/// A few dozen values at which operations on `dtype` change their behaviour.
std::vector<Number> edges(DType dtype);

}  // namespace test::reference
