// Loads are plain values, so only their operands tie them to a place.
#include "ir/reorder.hpp"

#include <algorithm>
#include <numeric>

namespace weft::ir {

void load_first(Program& program, std::span<const int> buffers) {
  if (buffers.empty()) return;
  std::vector<Instruction>& code = program.code;
  std::vector<bool> can_move(code.size());
  for (std::size_t id = 0; id < code.size(); ++id) {
    const Instruction& it = code[id];
    can_move[id] = !has_effect(it.code) && it.code != Code::read && it.code != Code::shuffle &&
                   std::ranges::all_of(it.operands, [&](ValueId each) { return each == no_value || can_move[each]; });
  }
  std::vector<bool> moves(code.size());
  for (std::size_t id = code.size(); id-- > 0;) {
    const Instruction& it = code[id];
    if (it.code == Code::load && can_move[id] && std::ranges::count(buffers, static_cast<int>(it.immediate)) != 0)
      moves[id] = true;
    for (const ValueId operand : it.operands) {
      if (moves[id] && operand != no_value) moves[operand] = true;
    }
  }

  std::vector<ValueId> order(code.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](ValueId id) { return moves[id]; });
  std::vector<ValueId> position(code.size());
  std::vector<Instruction> reordered;
  for (const ValueId id : order) {
    position[id] = static_cast<ValueId>(reordered.size());
    for (ValueId& operand : reordered.emplace_back(code[id]).operands) {
      if (operand != no_value) operand = position[operand];
    }
  }
  code = std::move(reordered);
}

}  // namespace weft::ir
