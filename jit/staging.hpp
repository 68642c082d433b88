// On a CPU, a tile first transposes what it would read by columns into a local array, in square blocks of vectors.
#pragma once

#include <map>

#include "jit/cursor.hpp"

namespace weft::compiler {

struct Range {
  ir::Value begin;
  ir::Value end;
};

class Staging {
 public:
  Staging(const Kernel& kernel, ir::Builder& builder, Arguments& arguments, Cursor& cursor)
      : kernel_(kernel), builder_(builder), arguments_(arguments), cursor_(cursor) {}

  /// The cursor is at this tile's only point of each of the load's other axes.
  void fill(const Staged& staged, Range rows, Range columns);
  /// What the load gives at the cursor, if it is staged.
  ir::Value read(std::size_t load) const;

 private:
  struct Array {
    Staged staged;
    int local;
    /// The positions of its first element.
    ir::Value row, column;

    ir::Value index(ir::Value at_row, ir::Value at_column) const;
  };

  void copy_block(const Array& array, ir::Value row, ir::Value column);

  const Kernel& kernel_;
  ir::Builder& builder_;
  Arguments& arguments_;
  Cursor& cursor_;
  std::map<std::size_t, Array> arrays_;
};

}  // namespace weft::compiler
