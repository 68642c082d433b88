// Conversions between dtypes, in loop programs.
#pragma once

#include "ir/builder.hpp"
#include "ir/features.hpp"

namespace weft::ir {

/// `astype`, between dtypes that registers hold.
Value cast(Value x, DType to);

/// `x` as an f32 whose last bit is set if anything was lost, so that rounding it to 16 bits is as good as rounding `x`.
Value round_to_odd(Value x);

// Between an f32 and the bits of an f16 or a bf16. Ties round to even.
Value from_half(Value bits, DType half, const Features& features);
Value to_half(Value x, DType half, const Features& features);
/// A u32 whose upper half is the bf16 nearest to the f32 `x`. It is quicker if any NaN in `x` has a lower half of 0.
Value rounded_for_bf16(Value x, bool has_short_nans);

}  // namespace weft::ir
