// The order of a contraction's products: a depth-first search that tries the greedy choice first.
#include <algorithm>
#include <limits>

#include "dsl/contraction.hpp"
#include "ir/float_mode.hpp"

namespace weft::detail {
namespace {

/// Once it has an order, the search stops after this many steps. That covers every order of five operands.
constexpr int max_steps = 500;

class Search {
 public:
  Search(const LabelSet& output, std::span<const std::int64_t> extents) : output_(output), extents_(extents) {}

  std::vector<Pairing> run(const std::vector<LabelSet>& operands) && {
    for (std::size_t label = 0; label < label_count; ++label) {
      if (extents_[label] != 1) used_.push_back(static_cast<Label>(label));
    }
    visit(operands, 0);
    return std::move(best_);
  }

 private:
  struct Choice {
    Pairing pair;
    LabelSet result;
    /// Of the memory in use.
    double growth;
    double cost;
  };

  double size_of(const LabelSet& labels) const {
    double size = 1;
    for (const Label label : used_) size *= labels[label] ? static_cast<double>(extents_[label]) : 1;
    return size;
  }

  std::vector<Choice> choices(const std::vector<LabelSet>& operands) const {
    std::vector<Choice> all;
    for (std::size_t second = 1; second < operands.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        const LabelSet result = surviving(operands, {first, second}, output_);
        const double growth = size_of(result) - size_of(operands[first]) - size_of(operands[second]);
        all.push_back({{first, second}, result, growth, size_of(operands[first] | operands[second])});
      }
    }
    std::ranges::stable_sort(all, {}, [](const Choice& choice) { return std::pair(choice.growth, choice.cost); });
    return all;
  }

  void visit(const std::vector<LabelSet>& operands, double cost) {
    if (operands.size() == 1) {
      best_ = path_;
      best_cost_ = cost;
    }
    for (const Choice& choice : choices(operands)) {
      if (!best_.empty() && (cost + choice.cost >= best_cost_ || ++steps_ > max_steps)) continue;
      std::vector<LabelSet> rest = operands;
      rest[choice.pair.first] = choice.result;
      rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(choice.pair.second));
      path_.push_back(choice.pair);
      visit(rest, cost + choice.cost);
      path_.pop_back();
    }
  }

  const LabelSet& output_;
  std::span<const std::int64_t> extents_;
  Labels used_;
  std::vector<Pairing> path_;
  std::vector<Pairing> best_;
  double best_cost_ = std::numeric_limits<double>::infinity();
  int steps_ = 0;
};

}  // namespace

LabelSet surviving(std::span<const LabelSet> operands, Pairing pair, const LabelSet& output) {
  LabelSet wanted = output;
  for (std::size_t each = 0; each < operands.size(); ++each) {
    if (each != pair.first && each != pair.second) wanted |= operands[each];
  }
  return wanted & (operands[pair.first] | operands[pair.second]);
}

std::vector<Pairing> choose_order(const std::vector<LabelSet>& operands, const LabelSet& output,
                                  std::span<const std::int64_t> extents) {
  if (operands.size() == 2) return {{0, 1}};
  const DefaultFloatMode mode;
  return Search(output, extents).run(operands);
}

}  // namespace weft::detail
