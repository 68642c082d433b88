// Searching the graphs of several formulas, which may share terms.
#pragma once

#include <unordered_set>
#include <vector>

#include "dsl/term.hpp"

namespace weft::text {

/// The formulas must outlive it.
class TermWalk {
 public:
  /// Whether `test` holds for some term of `formula`. It passes over those that earlier searches have tried in vain.
  bool any_of(const Expr& formula, const auto& test) {
    std::vector<const detail::Term*> waiting{&detail::term_of(formula)};
    while (!waiting.empty()) {
      const detail::Term* term = waiting.back();
      waiting.pop_back();
      if (!seen_.insert(term).second) continue;
      if (test(*term)) {
        seen_ = {};
        return true;
      }
      waiting.insert(waiting.end(), term->operands().begin(), term->operands().end());
    }
    return false;
  }

 private:
  std::unordered_set<const detail::Term*> seen_;
};

}  // namespace weft::text
