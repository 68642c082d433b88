// The running state of a reduction, and the folding of it across lanes.
#pragma once

#include <vector>

#include "ir/monoid.hpp"

namespace weft::compiler {

/// Variables that start at a reducer's identity, with an independent reduction in each lane.
class Accumulator {
 public:
  /// A `carried` sum of reals keeps about twice the precision of its terms.
  Accumulator(ir::Builder& builder, const ir::Monoid& monoid, const std::vector<DType>& dtypes, int lanes,
              bool carried = false);

  /// Lanes where `mask` is false stay as they are.
  void add(const ir::Tuple& terms, ir::Value mask = {}, ir::Arrival arrival = ir::Arrival::any_order);
  /// Adds `a * b` to a sum of reals, which saves an instruction and a rounding.
  void add_product(ir::Value a, ir::Value b, ir::Value mask);
  ir::Tuple total() const;
  const ir::Monoid& monoid() const { return monoid_; }
  int lanes() const { return lanes_; }

 private:
  ir::Tuple read() const;
  void write(const ir::Tuple& before, const ir::Tuple& after, ir::Value mask);

  ir::Builder* builder_;
  ir::Monoid monoid_;
  DType dtype_;
  int lanes_;
  bool carried_;
  std::vector<int> variables_;
};

/// Combines the halves of each vector until `lanes` are left.
ir::Tuple fold_lanes(const ir::Monoid& monoid, ir::Tuple tuple, int lanes);

}  // namespace weft::compiler
