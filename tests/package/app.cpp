// A user's program. It needs all three of weft's shared objects, and catches an error thrown inside one.
#include <cstdio>

#include <weft/weft.hpp>

int main() {
  const weft::Tensor x = weft::asarray({1.0F, 2.0F, 3.0F, 4.0F}).reshape({2, 2});
  const weft::Tensor large = weft::ones({200, 200}, weft::f32);
  std::printf("%g %g %d\n", sum(x * x).item<float>(), matmul(large, large)(0, 0).item<float>(),
              sort(-weft::arange(1000))(0).item<int>());
  std::puts(weft::system_info().compiler.c_str());
  try {
    weft::cuda();
  } catch (const weft::Error& error) {
    std::puts(error.what());
  }
}
