// The error of a function in units in the last place, as the tests and weft_ulp_sweep both measure it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "catalogue.hpp"

namespace ulp {

/// How far `result` lies from `exact`, in steps between the values of `dtype` near `exact`, or near `floor` if that is
/// larger. Infinite if only one is NaN, or if there is no floor and their signs differ. An infinity counts as the step
/// after the largest finite value.
double error(weft::DType dtype, double result, Exact exact, double floor = 0);

struct Worst {
  double error = 0;
  double a = 0, b = 0;
};

/// A function's operands in one dtype, and its exact values there.
class Sample {
 public:
  /// `b` is as long as `a`.
  Sample(const Function& function, weft::DType dtype, std::vector<double> a, std::vector<double> b,
         const weft::Device& device);
  /// `count` operands, the same in every run: special values, the neighbours of edges, and random ones of many kinds.
  static Sample seeded(const Function& function, weft::DType dtype, std::size_t count, const weft::Device& device);
  /// The first operand takes every value of a 16-bit dtype, and the second is random.
  static Sample every_half(const Function& function, weft::DType dtype, const weft::Device& device);

  const Function& function() const { return *function_; }
  weft::Expr formula() const { return function_->formula(a_on_device_, b_on_device_); }
  /// `results` is the value of `formula`.
  Worst worst(const weft::Tensor& results) const;
  /// Such as `f32 atan2(1, 2) is off by 0.6 ULP`.
  std::string describe(const Worst& worst) const;

 private:
  const Function* function_;
  weft::DType dtype_;
  std::vector<double> a_, b_;
  std::vector<Exact> exact_;
  weft::Tensor a_on_device_, b_on_device_;
};

/// Calls `body` with each instruction set that this CPU has in force, or just once for another device.
void for_each_isa(const weft::Device& device, const std::function<void()>& body);

}  // namespace ulp
