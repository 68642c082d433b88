// Transposes a few rows in registers, so that each vector holds one element of every row, and back.
#pragma once

#include <functional>
#include <vector>

#include "ir/builder.hpp"

namespace weft::compiler {

/// `side` rows of `length` contiguous elements, where a vector has `side` lanes.
struct Block {
  /// One vector of memory. It starts at `column` of `row`, and only its first `lanes` may be touched.
  struct Run {
    int row;
    int column;
    int lanes;
  };

  int side;
  int length;
  /// Whether each row starts where the one before it ends. A run may then go on into the next rows.
  bool is_dense;

  int runs() const;
  int shuffles() const;

  /// The columns, from the runs.
  std::vector<ir::Value> load(const std::function<ir::Value(Run)>& fetch) const;
  void store(std::vector<ir::Value> columns, const std::function<void(Run, ir::Value)>& put) const;
};

}  // namespace weft::compiler
