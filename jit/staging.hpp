// The local arrays through which a CPU transposes what it would otherwise read or write by columns.
#pragma once

#include <functional>
#include <vector>

#include "ir/expand.hpp"
#include "jit/cursor.hpp"

namespace weft::compiler {

class Staging {
 public:
  /// One run of a load.
  using Fetch = std::function<ir::Value(std::size_t load)>;

  Staging(const Kernel& kernel, ir::Builder& builder, Arguments& arguments, Cursor& cursor, ir::Expander& expander)
      : kernel_(kernel), builder_(builder), arguments_(arguments), cursor_(cursor), expander_(expander) {}

  /// Makes an array and, unless it is a store's, fills it from `formula`. The ranges count from the cursor, at which
  /// all the other axes of the access are open.
  void open(const Staged& staged, Range rows, Range columns, const std::function<ir::Value(const Fetch&)>& formula);
  std::size_t size() const { return arrays_.size(); }
  /// Drops the later arrays, and makes their stores.
  void close_from(std::size_t first);

  /// The value at the cursor, if an open array has it.
  ir::Value read(ValueId id) const;
  bool absorbs(ValueId id) const;
  bool takes(std::size_t store) const;
  void write(std::size_t store, ir::Value value);

 private:
  struct Array {
    const Staged* staged;
    int local;
    int pitch;
    Range rows, columns;

    ir::Value index(ir::Value row, ir::Value column) const;
  };

  void for_each_block(const Array& array, const std::function<void(ir::Value row, ir::Value column)>& visit) const;
  ir::Value column_stride(const Staged& staged) const;
  ir::Address address(const Staged& staged, int buffer, ir::Value row, ir::Value column, Block::Run run) const;
  ir::Value index_at_cursor(const Array& array) const;
  void drain(const Array& array);

  const Kernel& kernel_;
  ir::Builder& builder_;
  Arguments& arguments_;
  Cursor& cursor_;
  ir::Expander& expander_;
  std::vector<Array> arrays_;
};

}  // namespace weft::compiler
