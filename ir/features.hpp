// What a device's emitter takes as it is, and so need not be expanded.
#pragma once

namespace weft::ir {

struct Features {
  /// Whether operations marked `Lowering::maths` are quickest left to the device's own library.
  bool maths_library = false;
  /// Whether `multiply_add` rounds only once.
  bool fused_multiply_add = false;
  /// Operations marked `Lowering::rounding`.
  bool rounding = false;
  /// `from_f16` and `to_f16`.
  bool f16_conversions = false;
  /// Whether `divide_integers` is as quick as a division of reals.
  bool integer_division = false;
  /// `to_bf16`, `fma_f16` and `fma_bf16`.
  bool half_arithmetic = false;
  /// `largest` and `smallest`.
  bool extremes = false;
  /// Whether subnormal operands cost no more than others.
  bool quick_subnormals = false;
  /// Whether a comparison's result can mask the next operation at no cost.
  bool mask_registers = false;
  /// Whether arithmetic gives only the NaN of an operand, or one whose low bits are 0.
  bool passes_nans = false;
};

}  // namespace weft::ir
