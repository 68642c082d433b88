// Folding a reduction across the threads of a GPU's block.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "ir/monoid.hpp"

namespace weft::compiler {

/// This thread's number in its block.
ir::Value flat_thread(ir::Builder& builder, ir::BlockShape block);

/// All the threads must take part, and all get the same bits.
class BlockFolder {
 public:
  BlockFolder(ir::Builder& builder, ir::BlockShape block) : builder_(builder), block_(block) {}

  ir::Tuple along_x(const ir::Monoid& monoid, ir::Tuple tuple);
  ir::Tuple along_y(const ir::Monoid& monoid, ir::Tuple tuple);

 private:
  ir::Value lane() const;
  ir::Tuple held_by(const ir::Tuple& tuple, ir::Value source) const;
  ir::Tuple among_lanes(const ir::Monoid& monoid, ir::Tuple tuple, int width) const;
  /// Writes the tuple at `place`, of `places`, if `is_writer` holds or is missing, and combines those at `sources`.
  ir::Tuple exchange(const ir::Monoid& monoid, const ir::Tuple& tuple, int places, ir::Value place, ir::Value is_writer,
                     const std::vector<ir::Value>& sources);
  int shared_array(std::size_t member, DType dtype, int length);

  ir::Builder& builder_;
  ir::BlockShape block_;
  std::map<std::tuple<std::size_t, DType, int>, int> arrays_;
};

}  // namespace weft::compiler
