// What the real compiler makes of the kernels that have to run at the memory's speed.
#include <string>

#include <weft/weft.hpp>

#include "support.hpp"

using namespace test;
using weft::Expr, weft::keepdims, weft::Tensor;

namespace {

Tensor on_gpu(const weft::Shape& shape) { return weft::empty(shape, weft::f32, weft::cuda()); }

/// `arrays` is how many the kernel reads.
void check_streams_at_full_width(const Expr& formula, int arrays) {
  const std::string source = weft::source(formula);
  INFO(source);
  REQUIRE(occurrences(source, "__global__") == 1);
  const auto [result, log, ptx] = compile_for_hopper(source);
  CHECK(occurrences(ptx, "ld.global.nc.v4") >= arrays);
  CHECK(occurrences(ptx, "ld.global.nc.v4") == occurrences(ptx, "ld.global"));
  CHECK(occurrences(ptx, "st.global.v4") >= 1);
  CHECK(occurrences(ptx, "st.global.v4") == occurrences(ptx, "st.global"));
  CHECK_HAS(log, " 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads");
}

}  // namespace

TEST_CASE("axpby moves 16 bytes at a time") {
  check_streams_at_full_width(2.5 * on_gpu({1 << 22}) + 0.5 * on_gpu({1 << 22}), 2);
}

TEST_CASE("softmax moves 16 bytes at a time, and spills nothing") {
  for (const int columns : {128, 1000, 4096, 32768}) {
    CAPTURE(columns);
    const Tensor x = on_gpu({(1 << 22) / columns, columns});
    const Expr e = exp(x - max(x, 1, keepdims));
    check_streams_at_full_width(e / sum(e, 1, keepdims), 1);
  }
}

TEST_CASE("layer norm moves 16 bytes at a time, and spills nothing") {
  for (const int columns : {768, 4096}) {
    CAPTURE(columns);
    const Tensor x = on_gpu({1024, columns});
    const Expr normal = (x - mean(x, 1, keepdims)) / sqrt(var(x, 1, keepdims) + 1e-5);
    check_streams_at_full_width(normal * on_gpu({columns}) + on_gpu({columns}), 3);
  }
}
