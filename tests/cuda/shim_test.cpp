// That the shim catches what it claims to. It answers by ending the process, so each mistake is made in a new one.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "backends/cuda/compiler.hpp"
#include "programs.hpp"

using namespace test;

namespace {

/// Launches CUDA C that weft would never emit, as blocks of 64 threads on 64 integers.
void launch(std::string_view body, Bits data, unsigned blocks = 1, unsigned threads = 64, std::size_t bytes = 8) {
  const CurrentContext context;
  const backends::Binary binary =
      backends::cuda::Compiler(90, CUDA_VERSION)
          .compile(fmt::format("extern \"C\" __global__ void __launch_bounds__(64) kernel(int* data) {{\n"
                               "const int x = threadIdx.x;\n{}\n}}",
                               body));
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  succeed(DRIVER(cuModuleLoadData)(&module, binary.data()));
  succeed(DRIVER(cuModuleGetFunction)(&function, module, "kernel"));
  std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, &data, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                             CU_LAUNCH_PARAM_END};
  succeed(DRIVER(cuLaunchKernel)(function, blocks, 1, 1, threads, 1, 1, 0, nullptr, nullptr, extra.data()));
}

std::vector<int> result_of(std::string_view body, unsigned blocks = 1) {
  const Buffer<int> data(64);
  launch(body, data.argument(), blocks);
  return data.values();
}

/// Runs what weft emits for one masked, aligned vector, on buffers that start at the elements given.
void copy_vector(DType dtype, int lanes, int from, int to) {
  Draft b;
  const Value mask = b.thread(0) < 1;
  const Value loaded = b.load({b.input(dtype), b.index(0), {}, mask, Hint::aligned}, lanes);
  b.store({b.output(dtype), b.index(0), {}, mask, Hint::aligned}, loaded);
  const Buffer<std::uint8_t> in(40);
  const Buffer<std::uint8_t> out(40);
  run(b.program(), {in.argument(from * bytes_of(dtype)), out.argument(to * bytes_of(dtype))});
}

constexpr std::string_view fill = "data[x] = 1;";

}  // namespace

#define CHECK_FAULT(message, ...) CHECK_HAS(in_new_process([] { __VA_ARGS__; }), "CUDA shim: " message)

TEST_SUITE_BEGIN("shim");

TEST_CASE("the shim catches stray accesses") {
  CHECK(in_new_process([] { result_of(fill); }) == "exit 0");
  CHECK_FAULT("a store of 4 bytes is outside", result_of("data[x + 1] = 0;"));
  CHECK_FAULT("a load of 4 bytes is outside", result_of("data[x] = data[x - 1];"));
  CHECK_FAULT("an index is outside its array", result_of("int kept[63]; kept[x] = 0;"));
  CHECK_FAULT("an index is outside its array", result_of("__shared__ int a[63]; a[x] = 0;"));
  CHECK_FAULT("a signed multiplication overflows", result_of("data[x] = x * 100000000;"));
}

TEST_CASE("the shim checks vectors whole") {
  CHECK(in_new_process([] { copy_vector(f32, 4, 4, 4); }) == "exit 0");
  CHECK_FAULT("a load of 16 bytes is misaligned", copy_vector(f32, 4, 2, 0));
  CHECK_FAULT("a store of 16 bytes is misaligned", copy_vector(f32, 4, 0, 2));
  CHECK_FAULT("a store of 16 bytes is misaligned", copy_vector(f64, 2, 0, 1));
  CHECK_FAULT("a load of 4 bytes is misaligned", copy_vector(bool_, 4, 1, 0));
  CHECK_FAULT("a store of 2 bytes is misaligned", copy_vector(bool_, 2, 0, 1));
  CHECK_FAULT("a load of 16 bytes is outside", copy_vector(f32, 4, 8, 0));
  CHECK_FAULT("a store of 16 bytes is outside", copy_vector(f32, 4, 0, 8));
}

TEST_CASE("the shim catches threads that do not keep together") {
  CHECK_FAULT("the warps of a block diverge", result_of("if (x < 32) __syncthreads();"));
  CHECK_FAULT("the lanes of a warp diverge", result_of("if (x % 2) __syncthreads();\nelse __syncthreads();"));
  CHECK_FAULT("the lanes of a warp diverge", result_of("if (x != 5) data[x] = __shfl_sync(~0u, x, 0, 32);"));
  CHECK_FAULT("threads read and write the same", result_of("__shared__ int a[64]; a[x] = x; data[x] = a[x ^ 1];"));
  CHECK_FAULT("threads read and write the same",
              result_of("__shared__ int a[64]; a[x] = x; __syncthreads(); data[x] = a[0]; a[x] = 0;"));
}

TEST_CASE("the shim catches bad launches") {
  CHECK_FAULT("kernel takes 8 bytes of arguments, and is given 4", launch(fill, 0, 1, 64, 4));
  CHECK_FAULT("a block exceeds its launch bounds", launch(fill, 0, 1, 128));
  CHECK_FAULT("a grid must have 1 to", launch(fill, 0, 1U << 31U));
  CHECK_FAULT("no context is current", gpu(), DRIVER(cuStreamSynchronize)(nullptr));
  CHECK_FAULT("the stream does not belong", backends::cuda::backend(1).synchronize(OwnStream().handle()));
}

TEST_CASE("the shim catches misuse of device memory") {
  CHECK_HAS(in_new_process([] { gpu().release(Buffer<int>(1).address(), 4, nullptr); }), "is already released");
  CHECK_FAULT("a store of 4 bytes is outside", const Bits stale = Buffer<int>(64).argument(); launch(fill, stale));
  CHECK_FAULT("a store of 4 bytes is outside", launch(fill, Bits(backends::cuda::backend(1).allocate(256, nullptr))));
  CHECK_FAULT("a store of 4 bytes is outside", const OwnStream unordered;
              launch(fill, Bits(gpu().allocate(256, unordered.handle()))); gpu().synchronize(nullptr));
  CHECK(in_new_process([] { *static_cast<volatile std::byte*>(Buffer<int>(1).address()) = {}; }) == "signal 11");
}

TEST_CASE("the shim catches what would ruin a capture") {
  CHECK_FAULT("a call that is unsafe during a capture", const OwnStream stream; const OwnStream other;
              OwnGraph(stream, [&] { other.is_idle(); }));
  CHECK_FAULT("only launches and copies", gpu(); const OwnStream stream;
              OwnGraph(stream, backends::cuda::synchronize_all));
}

TEST_CASE("the shim holds products to the alignment that they promised") {
  CHECK_FAULT("a matrix is less aligned", const Buffer<float> x(8);
              const backends::MatrixLayout aligned{false, 1, true};
              gpu()
                  .prepare(backends::Gemm{.m = 1, .n = 1, .k = 1, .a = aligned, .b = aligned, .d = aligned}, {})
                  ->run(std::array{x.argument(1), x.argument(), x.argument(4), Bits{0}, Bits{0}}, {}));
}

TEST_CASE("the shim poisons memory that was never written") {
  CHECK(result_of("__shared__ int a[64]; data[x] = a[x]; a[x] = 0;", 2) == std::vector(64, -1));
  std::byte* fresh = gpu().allocate(4, nullptr);
  int value = 0;
  gpu().copy({reinterpret_cast<std::byte*>(&value), {}}, {fresh, {Device::Kind::cuda}}, 4);
  gpu().release(fresh, 4, nullptr);
  CHECK(value == -1);
}

TEST_CASE("the shim varies the order of blocks and threads") {
  std::set<int> last_blocks;
  std::set<int> last_threads;
  for (int i = 0; i < 8; ++i) {
    const std::vector<int> last = result_of("data[0] = blockIdx.x; data[1] = x;", 16);
    last_blocks.insert(last[0]);
    last_threads.insert(last[1]);
  }
  CHECK(last_blocks.size() > 2);
  CHECK(last_threads.size() > 2);
}

TEST_SUITE_END();
