// DLPack in both directions, and the C interface. tests/interop/ tries them against NumPy and PyTorch.
#include "dsl/dlpack.hpp"

#include <weft/weft.h>

#include <array>
#include <cstring>
#include <memory>
#include <random>

#include <weft/exchange.hpp>

#include "support.hpp"

namespace test {
namespace {

using namespace weft;

/// A producer of a 2 by 3 matrix on the CPU, which counts the calls of its deleter.
struct Producer {
  std::array<float, 7> data{-1, 0, 1, 2, 3, 4, 5};
  std::array<std::int64_t, 2> shape{2, 3};
  int deletions = 0;
  DLManagedTensorVersioned managed{
      .version = {1, 0},
      .manager_ctx = this,
      .deleter = [](DLManagedTensorVersioned* self) { ++static_cast<Producer*>(self->manager_ctx)->deletions; },
      .flags = 0,
      .dl_tensor = {data.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape.data(), nullptr, sizeof(float)}};
};

TEST_CASE("an imported tensor is the producer's memory, which is given back once, after its last use") {
  Producer producer;
  {
    Expr formula;
    {
      const Tensor x = from_dlpack(&producer.managed);
      CHECK(show(x) == "f32 [[0, 1, 2], [3, 4, 5]]");
      x(1) += 10;
      formula = x(all, 0) * 2;
    }
    CHECK(producer.data[6] == 15);
    CHECK(producer.deletions == 0);
    CHECK(show(formula) == "f32 [0, 26]");
  }
  CHECK(producer.deletions == 1);

  producer.managed.deleter = nullptr;
  CHECK(from_dlpack(&producer.managed).size() == 6);
}

TEST_CASE("read-only stays read-only through DLPack") {
  Producer producer;
  producer.managed.flags = dlpack::read_only_flag;
  const Tensor x = from_dlpack(to_dlpack(from_dlpack(&producer.managed)));
  CHECK(ERROR_OF(x += 1).find("read-only") != std::string::npos);
  CHECK_REFUSED(to_legacy_dlpack, x);
}

TEST_CASE("a DLPack tensor that weft cannot use is refused, and still given back") {
  const auto error_with = [](const std::function<void(DLManagedTensorVersioned&)>& change) {
    Producer producer;
    change(producer.managed);
    std::string error = ERROR_OF(from_dlpack(&producer.managed));
    CHECK(producer.deletions == 1);
    return error;
  };
  CHECK(error_with([](auto& m) { m.version = {2, 1}; }) == "from_dlpack: weft reads version 1 of DLPack, not 2.1");
  CHECK(error_with([](auto& m) { m.dl_tensor.dtype.lanes = 4; }) ==
        "from_dlpack: there is no dtype for code 2 with 32 bits and 4 lanes");
  CHECK(error_with([](auto& m) { m.dl_tensor.device.device_type = kDLMetal; }) ==
        "from_dlpack: device type 8 is neither the CPU nor CUDA");
  CHECK(error_with([](auto& m) { m.dl_tensor.device = {kDLCUDA, 99}; }).starts_with("cuda: "));
  CHECK(error_with([](auto& m) { m.dl_tensor.ndim = 17; }) == "from_dlpack: a tensor has 0 to 16 axes, not 17");
  CHECK(error_with([](auto& m) { m.dl_tensor.ndim = -1; }) == "from_dlpack: a tensor has 0 to 16 axes, not -1");
  CHECK(error_with([](auto& m) { m.dl_tensor.shape = nullptr; }) == "from_dlpack: the shape is null");
  CHECK(error_with([](auto& m) { m.dl_tensor.shape[0] = -2; }).starts_with("borrow: "));
  CHECK(error_with([](auto& m) { m.dl_tensor.data = nullptr; }).starts_with("borrow: the pointer is null"));
  CHECK(error_with([](auto& m) { m.dl_tensor.byte_offset = 1; }).starts_with("borrow: address"));
  CHECK_REFUSED(from_dlpack, static_cast<DLManagedTensor*>(nullptr));
}

TEST_CASE("an exported tensor outlives its handles") {
  DLManagedTensor* managed = to_legacy_dlpack(iota(i16, {2, 3}).T());
  CHECK(show(iota(i16, {2})) == "i16 [0, 1]");
  CHECK(managed->dl_tensor.device.device_type == (on_cpu() ? kDLCPU : kDLCUDA));
  CHECK(show(from_dlpack(managed)) == "i16 [[0, 3], [1, 4], [2, 5]]");
}

TEST_CASE("any view of any dtype comes back from DLPack as the same view") {
  std::mt19937 random(1);
  for (int each = 0; each < 300; ++each) {
    Shape shape;
    for (auto rank = random() % 5; rank > 0; --rank) shape.push_back(static_cast<std::int64_t>(random() % 5));
    Tensor x = empty(shape, static_cast<DType>(each % 15), device());
    for (int axis = 0; axis < x.ndim(); ++axis) x = x(slice(none, none, std::array{-2, -1, 1, 3}[random() % 4])).T();

    const Tensor back = each % 2 == 0 ? from_dlpack(to_dlpack(x)) : from_dlpack(to_legacy_dlpack(x));
    CHECK((back.dtype() == x.dtype() && back.device() == x.device()));
    CHECK((back.shape() == x.shape() && back.strides() == x.strides()));
    CHECK(exchange::address_of(back) == (x.size() == 0 ? nullptr : exchange::address_of(x)));
  }
}

TEST_CASE("the C interface evaluates into new storage or in place, and gives back all that it takes") {
  const std::array names{"x"};
  const std::unique_ptr<weft_formula, decltype(&weft_formula_free)> twice(weft_formula_new("2 * x", names.data(), 1),
                                                                          weft_formula_free);
  Producer in;
  Producer out;
  const std::array arguments{&in.managed, &in.managed};
  const auto call = [&](std::size_t count, DLManagedTensorVersioned* destination) {
    return weft_formula_call(twice.get(), arguments.data(), count, destination, nullptr);
  };
  CHECK(show(from_dlpack(call(1, nullptr))) == "f32 [[0, 2, 4], [6, 8, 10]]");
  CHECK(from_dlpack(call(1, &out.managed)).data<float>() == &out.data[1]);
  CHECK(out.data[6] == 10);
  CHECK((in.deletions == 2 && out.deletions == 1));

  CHECK(show(from_dlpack(call(1, &in.managed))) == "f32 [[0, 2, 4], [6, 8, 10]]");
  CHECK(in.deletions == 3);
  CHECK(call(2, nullptr) == nullptr);
  CHECK(in.deletions == 4);
  in.managed.version.major = 2;
  CHECK(call(1, &out.managed) == nullptr);
  CHECK(std::string(weft_error()).starts_with("from_dlpack: weft reads version 1"));
  CHECK(weft_formula_call(nullptr, nullptr, 0, &out.managed, nullptr) == nullptr);
  CHECK(weft_formula_call(twice.get(), nullptr, 1, &out.managed, nullptr) == nullptr);
  CHECK((in.deletions == 5 && out.deletions == 4));

  CHECK(weft_formula_new("2 * y", names.data(), 1) == nullptr);
  CHECK(std::strstr(weft_error(), ":1:5: ") != nullptr);
  CHECK(weft_formula_new(nullptr, nullptr, 0) == nullptr);
  CHECK(weft_formula_new("x", nullptr, 1) == nullptr);
}

}  // namespace
}  // namespace test
