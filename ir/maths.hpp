// Maths functions of f32 and f64, in loop programs.
#pragma once

#include <span>

#include <weft/accuracy.hpp>

#include "ir/builder.hpp"
#include "ir/features.hpp"

namespace weft::ir::maths {

/// An operation marked `Lowering::maths` or `Lowering::composite`, over its whole range.
Value apply(Op op, std::span<const Value> operands, Accuracy accuracy, const Features& features);

}  // namespace weft::ir::maths
