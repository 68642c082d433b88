// A user's program: it runs a kernel, a product and a sort, and catches an error thrown inside the library.
#include <weft/weft.hpp>

int main() {
  const weft::Tensor x = weft::asarray({1.0F, 2.0F, 3.0F, 4.0F}).reshape({2, 2});
  if (sum(matmul(x, x)).item<float>() != 54) return 1;
  if (sort(-weft::arange(100))(0).item<int>() != -99) return 1;
  try {
    sum(x, 2);
  } catch (const weft::Error&) {
    return 0;
  }
  return 1;
}
