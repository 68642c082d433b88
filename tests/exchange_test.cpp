// What weft offers to libraries that send tensors elsewhere. tests/mpi has such a library's use of it.
#include <weft/exchange.hpp>

#include "support.hpp"

using namespace test;
using namespace weft;

TEST_CASE("a copy between devices goes into a tensor that exists") {
  const Tensor x = iota(i16, {2, 3});
  const Expr earlier = x + 1;
  exchange::copy(x(1), asarray<std::int16_t>({7, 8, 9}));
  CHECK(show(x) == "i16 [[0, 1, 2], [7, 8, 9]]");
  CHECK(ERROR_OF(eval(earlier)) != "no error");
  CHECK(exchange::address_of(x(1)) == exchange::address_of(x) + 6);
}

TEST_CASE("a copy between devices refuses what is not a run of bytes to write") {
  const Tensor x = iota(f32, {4});
  const float fixed[4]{};
  CHECK(ERROR_OF(exchange::copy(x, iota(f32, {5}))) == "copy: the destination is f32 (4,), and the source f32 (5,)");
  CHECK(ERROR_OF(exchange::copy(x, iota(i32, {4}))) == "copy: the destination is f32 (4,), and the source i32 (4,)");
  CHECK(ERROR_OF(exchange::copy(flip(x), iota(f32, {4}))) == "copy: both tensors must be contiguous");
  CHECK(ERROR_OF(exchange::copy(borrow(fixed, {4}), x)) == "copy: the destination is read-only");
  CHECK(ERROR_OF(exchange::copy(x(slice(0, 3)), x(slice(1, 4)))) == "copy: the tensors overlap");
  CHECK(ERROR_OF(exchange::allocate(8, Device::Kind::cpu, cpu())) == "allocate: takes a GPU, not cpu");
}
