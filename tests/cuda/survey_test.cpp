// What the planner and the real compiler make of the benchmark's workloads. It prints the tables of docs/gpu.md.
#include "survey.hpp"

#include <fmt/core.h>

#include <cmath>
#include <functional>

#include "benchmarks/formulas.hpp"
#include "support.hpp"

using namespace test;
using namespace weft;
namespace f = bench::formulas;

namespace {

constexpr std::int64_t large = 1 << 27;
constexpr std::int64_t tiny = 1 << 10;

enum class Limit : bool { memory, arithmetic };

struct Case {
  std::string name;
  /// The bytes that each load should take, or 0 for one element.
  int width;
  std::vector<Expr> formulas;
  double input_bytes;
  Limit limit;

  double least_bytes() const {
    double bytes = input_bytes;
    for (const Expr& each : formulas) bytes += static_cast<double>(each.size() * size_of(each.dtype()));
    return bytes;
  }
};

class Cases {
 public:
  explicit Cases(DType dtype) : dtype_(dtype) {}

  /// Nothing is run, so it needs no memory: only an address far from the others.
  Tensor operator()(const Shape& shape, std::optional<DType> dtype = {}) {
    address_ += std::uintptr_t{1} << 33U;
    const Tensor input = borrow(reinterpret_cast<void*>(address_), shape, dtype.value_or(dtype_), row_major, cuda());
    input_bytes_ += static_cast<double>(input.size() * size_of(input.dtype()));
    return input;
  }
  void add(const std::string& name, int width, const Expr& formula, Limit limit = Limit::memory) {
    add(name, width, std::tuple(formula), limit);
  }
  template <class... Results>
  void add(const std::string& name, int width, const std::tuple<Results...>& results, Limit limit = Limit::memory) {
    const auto formulas = std::apply([](const auto&... each) { return std::vector<Expr>{each...}; }, results);
    all.push_back({name, width, formulas, std::exchange(input_bytes_, 0), limit});
  }

  std::vector<Case> all;

 private:
  DType dtype_;
  std::uintptr_t address_ = 0;
  double input_bytes_ = 0;
};

// The side of the large squares is odd, so their rows are not aligned.
std::vector<Case> workloads(std::int64_t n, DType dtype) {
  const auto side = static_cast<std::int64_t>(std::sqrt(n));
  const std::int64_t columns = std::min<std::int64_t>(side, 1024);
  const std::int64_t long_row = std::min<std::int64_t>(n, 1 << 17);
  const Shape flat{n}, matrix{n / columns, columns}, row{columns}, square{side, side}, points{side, 3};
  Cases x(dtype);
  x.add("axpby", 16, f::axpby(x(flat), x(flat)));
  x.add("tanh", 16, tanh(x(flat)));
  if (dtype == f32) x.add("tanh_f64", 16, tanh(x(flat, f64)));
  if (dtype == f32) x.add("tanh_c64", 0, tanh(x(flat, c64)), Limit::arithmetic);
  x.add("bias_gelu", 16, f::bias_gelu(x(matrix), x(row)));
  x.add("black_scholes", 16, f::black_scholes(x(flat), x(flat), x(flat)),
        dtype == f32 ? Limit::memory : Limit::arithmetic);
  x.add("adam", 16, f::adam(x(flat), x(flat), x(flat), x(flat)));
  x.add("add_transposed", 0, f::add_transposed(x(square), x(square)));
  x.add("stencil", 0, f::stencil(x(square)));
  x.add("l1_distance", 16, f::l1_distance(x(flat), x(flat)));
  x.add("swish_grad_bias", 16, f::swish_grad_bias(x(matrix), x(matrix), x(matrix)));
  x.add("column_var", dtype == f32 ? 16 : 8, f::column_var(x(matrix)));
  x.add("row_argmax", 16, f::row_argmax(x(matrix)));
  x.add("row_logsumexp", 16, f::row_logsumexp(x(matrix)));
  x.add("softmax", 16, f::softmax(x(matrix)));
  x.add("softmax_short", 16, f::softmax(x({n / 10, 10})));
  x.add("softmax_long", 16, f::softmax(x({n / long_row, long_row})));
  x.add("layer_norm", 16, f::layer_norm(x(matrix), x(row), x(row)));
  x.add("kmeans_assign", 16, f::kmeans_assign(x({n / 256, 16}), x({64, 16})), Limit::arithmetic);
  x.add("gauss_kernel_sum", 0, f::gauss_kernel_sum(x(points), x(points), x({side})), Limit::arithmetic);
  x.add("affine_relu", 16,
        f::affine_relu(x({std::max<std::int64_t>(n / columns / 16, 4), columns}), x({columns, columns}), x(row)),
        Limit::arithmetic);
  return x.all;
}

std::vector<Case> odd_shapes() {
  Cases x(f32);
  for (const int length : {3, 33, 100, 1001, 5000, 32000, 50257})
    x.add(fmt::format("softmax, rows of {}", length), length % 4 == 0 ? 16 : 0,
          f::softmax(x({large / length, length})));
  x.add("softmax, columns of 1024", 16, softmax(x({1024, large / 1024}), 0));
  x.add("layer norm, rows of 768", 16, f::layer_norm(x({large / 768, 768}), x({768}), x({768})));
  x.add("sum of 1001 columns", 0, sum(x({large / 1001, 1001}), 0));
  x.add("bias, rows of 3", 0, x({large / 3, 3}) + x({3}));
  x.add("axpby of odd length", 16, f::axpby(x({large + 1}), x({large + 1})));
  x.add("channels last", 16, moveaxis(x({large / 64 / 3136, 64, 3136}), 1, 2) + 1);
  return x.all;
}

void check_large(const std::string& title, const std::vector<Case>& cases) {
  fmt::print(
      "\n| {} | Kernels | Moved | Load | Store | Registers | Shared | Resident | Blocks | In flight | Instructions | "
      "NVRTC |\n",
      title);
  for (const Case& each : cases) {
    const Survey it(each.formulas);
    const double moved = it.bytes_moved / each.least_bytes();
    const double per_byte = it.instructions.value_or(0) / it.bytes_moved;
    const double in_flight = each.input_bytes / it.blocks / it.block_threads * it.resident_threads() / 1024;
    const bool is_counted = it.instructions && each.name != "affine_relu";
    fmt::print("| {} | {} | {:.2f} | {} | {} | {} | {} | {} | {} | {} | {} | {:.0f} |\n", each.name, it.kernels, moved,
               it.load_width, it.store_width, it.registers, it.shared_bytes, it.resident_threads(), it.blocks,
               is_counted ? fmt::format("{:.0f}", in_flight) : "", is_counted ? fmt::format("{:.1f}", per_byte) : "",
               it.compile_ms);
    INFO(title, " ", each.name, "\n", it.plan);
    CHECK(it.spilled_bytes == 0);
    CHECK(!it.has_wide_indices);
    CHECK(!it.reads_again);
    CHECK(it.load_width >= each.width);
    CHECK(it.resident_threads() >= 512);
    CHECK(it.blocks >= 4 * 132);
    if (each.limit == Limit::arithmetic) continue;
    CHECK(moved < 1.04);
    if (!it.instructions) continue;
    CHECK(in_flight >= 24);
    CHECK(per_byte < 11);
  }
}

}  // namespace

TEST_SUITE("shim") {
  TEST_CASE("large workloads move each byte once, with no spills and with instructions to spare") {
    for (const DType dtype : {f32, f16, bf16}) check_large(std::string(to_string(dtype)), workloads(large, dtype));
    check_large("f32", odd_shapes());
  }

  TEST_CASE("no thread strides through a transposed operand or short rows, and a complex result is stored whole") {
    Cases x(f32);
    CHECK_HAS(explain(f::add_transposed(x({5001, 5001}), x({5001, 5001}))), "through shared memory");
    CHECK_HAS(explain(f::softmax(x({100'000, 10}))), "through shared memory");
    CHECK(Survey({tanh(x({large}, c64))}).store_width == 8);
  }

  TEST_CASE("indices take 64 bits only where 32 might not do") {
    Cases x(f16);
    CHECK(!Survey({x({INT32_MAX - (1 << 16)}) + 1}).has_wide_indices);
    CHECK(Survey({x({INT32_MAX}) + 1}).has_wide_indices);
  }

  TEST_CASE("tiny workloads are one kernel") {
    fmt::print("\n| tiny | Registers | Blocks | NVRTC |\n");
    for (const Case& each : workloads(tiny, f32)) {
      const Survey it(each.formulas);
      fmt::print("| {} | {} | {} | {:.0f} |\n", each.name, it.registers, it.blocks, it.compile_ms);
      INFO(it.plan);
      CHECK(it.kernels == 1);
      CHECK(it.spilled_bytes == 0);
    }
  }
}
