// What weft asks of cuBLASLt, as its stand-in sees it.
#include <dlfcn.h>

#include <weft/weft.hpp>

#include "shim/cublaslt_probe.hpp"
#include "support.hpp"

using namespace weft;

namespace {

Tensor filled(const Shape& shape, float value) { return eval(full(shape, value, f32)).to(cuda()); }

shim::CublasLtProbe& probe() {
  void* library = dlopen(("libcublasLt.so." + std::to_string(CUDA_VERSION / 1000)).c_str(), RTLD_NOW);
  REQUIRE(library != nullptr);
  return *static_cast<shim::CublasLtProbe*>(dlsym(library, "shim_cublaslt_probe"));
}

}  // namespace

TEST_CASE("a warm product asks for no heuristic, whatever its factors and addresses" * doctest::test_suite("shim")) {
  const int heuristics = probe().heuristics;
  const int products = probe().products;
  for (const float each : {1.F, 2.F, 3.F}) {
    const Tensor a = filled({2, 3, 20, 20}, 1);
    const Tensor result = each * matmul(a, a) + 2 * a + filled({20}, each);
    CHECK(result.to_vector<float>().back() == 21 * each + 2);
  }
  CHECK(probe().heuristics == heuristics + 1);
  CHECK(probe().products == products + 3);
}

TEST_CASE("a batch that one stride cannot cover loops over its shorter axis" * doctest::test_suite("shim")) {
  const int products = probe().products;
  eval(matmul(filled({2, 1, 20, 20}, 1), filled({1, 5, 20, 20}, 1)));
  CHECK(probe().products == products + 2);
}

TEST_CASE("an epilogue that has no algorithm becomes a kernel" * doctest::test_suite("shim")) {
  const Tensor a = filled({23, 23}, 1);
  const Tensor bias = filled({23}, 2);
  probe().refuses_epilogues = true;
  const Stats before = stats();
  const Tensor result = matmul(a, a) + bias;
  probe().refuses_epilogues = false;
  CHECK((stats() - before).launches == 1);
  CHECK(result.to_vector<float>().back() == 25);
}
