// The back end's modules, products and compiler, below the DSL.
#include "backends/cuda/compiler.hpp"
#include "programs.hpp"

using namespace test;
using backends::MatrixLayout;
using backends::cuda::Compiler;

namespace {

/// Stores each position at its own index, each with a kernel that is loaded for that one launch.
struct Positions {
  static Program store_position() {
    Draft b;
    const Value position = b.argument(i32);
    b.store({b.output(i32), position}, position);
    return b.program();
  }

  void fill(Bits from, Bits to, Stream stream) const {
    for (Bits i = from; i < to; ++i) gpu().load(program, binary)->launch({}, std::array{i, result.argument()}, stream);
  }

  Program program = store_position();
  backends::Binary binary = gpu().compile(program);
  Buffer<int> result = Buffer<int>(200, -1);
};

}  // namespace

TEST_CASE_FIXTURE(Positions, "kernels may be destroyed while their launches are queued") {
  fill(0, 200, nullptr);
  CHECK(result.values() == iota<int>(200));
}

TEST_CASE_FIXTURE(Positions, "a graph keeps its kernels loaded, and unloading others does not ruin its capture") {
  const OwnStream captured;
  const OwnStream other;
  const OwnGraph graph(captured, [&] {
    fill(0, 100, captured.handle());
    fill(100, 200, other.handle());
  });
  gpu().synchronize(captured.handle());
  fill(100, 200, other.handle());
  graph.launch(other);
  gpu().synchronize(other.handle());
  CHECK(result.values() == iota<int>(200));
}

TEST_CASE_TEMPLATE("products take every layout and alignment", T, float, double) {
  constexpr int m = 3;
  constexpr int n = 5;
  constexpr int k = 70;
  constexpr int leading = 72;
  std::vector<T> values(leading * leading);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<T>(i % 13) - 6;
  const Buffer<T> operands(values);

  // One bit each: A or B is transposed, and A, B or C starts one element past an aligned address.
  for (int variant = 0; variant < 32; ++variant) {
    CAPTURE(variant);
    const auto bit = [&](int i) { return variant >> i & 1; };
    const MatrixLayout a{bit(0) == 1, leading, bit(2) == 0};
    const MatrixLayout b{bit(1) == 1, leading, bit(3) == 0};
    const auto element = [&](const MatrixLayout& layout, int row, int column) {
      return values[(layout.aligned ? 0 : 1) + (layout.transposed ? column * leading + row : row * leading + column)];
    };
    std::vector<T> expected(m * 8 + 4, 99);
    const Buffer<T> result(expected);
    for (int i = 0; i < m * n; ++i) {
      T& sum = expected[4 + bit(4) + i / n * 8 + i % n] = 0;
      for (int l = 0; l < k; ++l) sum += element(a, i / n, l) * element(b, l, i % n);
    }
    gpu()
        .prepare(backends::Gemm{.dtype = dtype_of<T>,
                                .result = dtype_of<T>,
                                .m = m,
                                .n = n,
                                .k = k,
                                .a = a,
                                .b = b,
                                .d = {false, 8, bit(4) == 0}},
                 {})
        ->run(std::array{operands.argument(bit(2)), operands.argument(bit(3)), result.argument(4 + bit(4)),
                         ir::encode_real(f32, 1), ir::Bits{0}},
              nullptr);
    CHECK(result.values() == expected);
  }
}

TEST_CASE("the compiler says why it cannot work") {
  CHECK(error_of([] { Compiler(35, CUDA_VERSION); }) == "cuda: this GPU (sm_35) is older than any that NVRTC supports");
  CHECK_HAS(error_of([] { Compiler(90, 11080); }), "cuda: the NVIDIA driver supports CUDA 11, but weft was built for");
  const std::string source = "extern \"C\" __global__ void __launch_bounds__(32) kernel(int* out) { *out = missing; }";
  CHECK_HAS(error_of([&] { Compiler(90, CUDA_VERSION).compile(source); }), "identifier \"missing\" is undefined");
}

TEST_CASE("each architecture has its own identity") {
  CHECK(Compiler(90, CUDA_VERSION).identity() == Compiler(90, CUDA_VERSION).identity());
  CHECK(Compiler(90, CUDA_VERSION).identity() != Compiler(80, CUDA_VERSION).identity());
}
