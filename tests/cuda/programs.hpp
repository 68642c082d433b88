// Runs hand-built loop programs straight on the back end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include "backends/cuda/cuda.hpp"
#include "ir/builder.hpp"
#include "support.hpp"

namespace test {

using namespace weft;
using namespace weft::ir;
using backends::Grid;

inline backends::Backend& gpu() { return backends::cuda::backend(0); }

/// A copy of some values in the memory of GPU 0.
template <class T>
class Buffer {
 public:
  explicit Buffer(std::vector<T> values) : size_(values.size()), address_(gpu().allocate(bytes(), nullptr)) {
    gpu().copy(place(), on_host(values), bytes());
  }
  explicit Buffer(std::size_t size, T value = {}) : Buffer(std::vector<T>(size, value)) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { gpu().release(address_, bytes(), nullptr); }

  std::byte* address(std::ptrdiff_t element = 0) const { return address_ + element * std::ptrdiff_t{sizeof(T)}; }
  Bits argument(std::ptrdiff_t element = 0) const { return reinterpret_cast<Bits>(address(element)); }

  std::vector<T> values() const {
    std::vector<T> values(size_);
    gpu().copy(on_host(values), place(), bytes());
    return values;
  }

 private:
  std::size_t bytes() const { return size_ * sizeof(T); }
  backends::Place place() const { return {address_, {Device::Kind::cuda}}; }
  static backends::Place on_host(std::vector<T>& values) { return {reinterpret_cast<std::byte*>(values.data()), {}}; }

  std::size_t size_;
  std::byte* address_;
};

/// 0, 1, 2, ...
template <class T>
std::vector<T> iota(std::size_t size) {
  std::vector<T> values(size);
  std::iota(values.begin(), values.end(), T{});
  return values;
}

/// A builder with 32-bit indices, and shorter ways to add parameters.
struct Draft : Builder {
  Draft() : Builder(i32) {}

  int input(DType dtype) { return add_parameter({Parameter::Role::input, dtype}); }
  int output(DType dtype) { return add_parameter({Parameter::Role::output, dtype}); }
  Value argument(DType dtype) { return scalar(add_parameter({Parameter::Role::scalar, dtype})); }

  Program program(BlockShape threads = {32, 1}, int grid_rank = 0) {
    Program program = std::move(*this).finish();
    program.threads = threads;
    program.grid_rank = grid_rank;
    verify(program);
    return program;
  }
};

inline std::unique_ptr<backends::Executable> load(const Program& program) {
  return gpu().load(program, gpu().compile(program));
}

inline void run(const Program& program, const std::vector<Bits>& arguments, const Grid& grid = {}) {
  load(program)->launch(grid, arguments, nullptr);
  gpu().synchronize(nullptr);
}

}  // namespace test
