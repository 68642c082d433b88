// What a reduction does, in loop programs: an identity and a way to combine, over a tuple of values.
#pragma once

#include <vector>

#include "ir/expand.hpp"
#include "ir/graph.hpp"

namespace weft::ir {

using Tuple = std::vector<Value>;

/// Whether the second tuple is known to come later in the input than the first, which settles ties cheaply.
enum class Arrival : bool { any_order, in_order };

class Monoid {
 public:
  /// `combiner` is for `Reducer::custom`.
  Monoid(Reducer reducer, const Combiner* combiner, Expander& expander)
      : reducer_(reducer), combiner_(combiner), expander_(&expander) {}

  Reducer reducer() const { return reducer_; }
  Value identity(Builder& builder, int member, DType dtype) const;
  Tuple combine(const Tuple& a, const Tuple& b, Arrival arrival = Arrival::any_order) const;

 private:
  Tuple run_combiner(const Tuple& a, const Tuple& b) const;

  Reducer reducer_;
  const Combiner* combiner_;
  Expander* expander_;
};

}  // namespace weft::ir
