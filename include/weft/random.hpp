// Random numbers. Each element is a function of the seed and its own row-major position (Threefry-2x32-20), so they
// fuse, store nothing, and come out the same on every device and for any number of threads.
//
// A seed is an integer: a number, or a tensor or `jit` parameter with one element. Equal seeds give equal streams.
#pragma once

#include <cstdint>
#include <optional>

#include <weft/tensor.hpp>

namespace weft {

/// In [0, 1), on an even grid as fine as the dtype's precision.
WEFT_API Expr random_uniform(const Shape& shape, const Expr& seed, DType dtype = f64,
                             std::optional<Device> device = {});
/// Mean 0 and variance 1. Devices agree to within the accuracy of their `log` and `cos`.
WEFT_API Expr random_normal(const Shape& shape, const Expr& seed, DType dtype = f64, std::optional<Device> device = {});
/// From `low` up to, but not including, `high`.
WEFT_API Expr random_integers(std::int64_t low, std::int64_t high, const Shape& shape, const Expr& seed,
                              DType dtype = i64, std::optional<Device> device = {});

}  // namespace weft
