// Lays the items of a list end to end, so that they travel as one.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <weft/tensor.hpp>

namespace weft::mpi {

/// Where the items of one dtype lie in a vector. Each starts as well aligned as a tensor of its own would.
class Bundle {
 public:
  /// One for each dtype in `list`, which must outlive them, in the order in which they first appear.
  static std::vector<Bundle> all_of(std::span<const Expr> list);

  DType dtype() const { return dtype_; }
  std::int64_t size() const { return size_; }

  /// Evaluates the items into a new vector.
  Tensor pack(const Device& device) const;
  /// Puts views of `vector`, whose dtype may be another, in the items' places among `results`.
  void unpack(const Tensor& vector, std::span<Tensor> results) const;

 private:
  struct Item {
    std::size_t position;
    std::int64_t start;
  };

  Bundle(std::span<const Expr> list, DType dtype) : list_(list), dtype_(dtype) {}
  Tensor view(const Tensor& vector, const Item& item) const;

  std::span<const Expr> list_;
  DType dtype_;
  std::vector<Item> items_;
  std::int64_t size_ = 0;
};

/// The one device of the items. Those that read no tensor go along with the rest.
Device device_of(std::span<const Expr> list);

/// The sum of two counts of elements, or, where that could overflow, one that is still too many for a tensor.
std::int64_t add_counts(std::int64_t a, std::int64_t b);

}  // namespace weft::mpi
