// On a GPU, what a warp would touch with a stride passes through shared memory, which the block copies in order.
#pragma once

#include <map>

#include "jit/cursor.hpp"

namespace weft::compiler {

class SharedTiles {
 public:
  SharedTiles(const Kernel& kernel, const Schedule& schedule, ir::Builder& builder, Arguments& arguments,
              Cursor& cursor);

  // Before and after the work of the tile.
  void fill();
  void drain();

  /// What the load gives at the cursor, if it has an array.
  ir::Value read(std::size_t load);
  bool takes(std::size_t store) const { return find(true, store) != nullptr; }
  void write(std::size_t store, ir::Value value);

 private:
  struct Array {
    SharedTile tile;
    const Access& access;
    int local;
  };
  /// One thread's part in one step of a copy.
  struct Move {
    ir::Address memory;
    ir::Value element;
  };

  const Array* find(bool is_store, std::size_t number) const;
  ir::Value element_at_cursor(const Array& array);
  std::vector<Move> moves(const Array& array);
  ir::Value start(Axis axis) { return cursor_.range_of(axis).begin; }
  ir::Value remaining(Axis axis);

  const Schedule& schedule_;
  ir::Builder& builder_;
  Arguments& arguments_;
  Cursor& cursor_;
  std::vector<Array> arrays_;
  /// By array and element, so that later sweeps share what the first computed from it.
  std::map<std::pair<int, ir::ValueId>, ir::Value> reads_;
};

}  // namespace weft::compiler
