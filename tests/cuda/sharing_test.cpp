// GPU memory that weft shares with the application: its pointers, and DLPack.
#include <array>
#include <functional>
#include <memory>

#include "application.hpp"

using namespace test;

namespace {

/// Three floats from the driver's plain allocator, as `cudaMalloc` would give.
std::shared_ptr<float> own_memory(const OwnStream& stream, const Floats& values) {
  const CurrentContext context;
  CUdeviceptr address = 0;
  succeed(DRIVER(cuMemAlloc)(&address, 12));
  succeed(DRIVER(cuMemcpyHtoDAsync)(address, values.data(), 12, stream.handle()));
  succeed(DRIVER(cuStreamSynchronize)(stream.handle()));
  return {reinterpret_cast<float*>(address), [address](float*) {
            const CurrentContext same;
            DRIVER(cuMemFree)(address);
          }};
}

Floats read(const OwnStream& stream, const void* data) {
  const CurrentContext context;
  Floats values(3);
  succeed(DRIVER(cuMemcpyDtoHAsync)(values.data(), reinterpret_cast<CUdeviceptr>(data), 12, stream.handle()));
  succeed(DRIVER(cuStreamSynchronize)(stream.handle()));
  return values;
}

}  // namespace

TEST_CASE("the application's device pointers are read and written in place, on its stream") {
  const OwnStream stream;
  const std::shared_ptr<float> memory = own_memory(stream, {1, 2, 3});
  const Tensor x = weft::borrow(std::span(memory.get(), 3), weft::cuda(0, stream.handle()));
  CHECK(x.data<float>() == memory.get());
  x(weft::slice(1, 3)) += x(weft::slice(0, 2));
  CHECK(read(stream, memory.get()) == Floats{1, 3, 5});
}

TEST_CASE("a producer gets its memory back only after the work that is queued on it" * doctest::test_suite("shim")) {
  const OwnStream stream;
  const std::shared_ptr<float> memory = own_memory(stream, {1, 2, 3});
  Producer producer(memory.get());
  const Tensor y = weft::from_dlpack(&producer.managed, stream.handle()) * 2;
  CHECK(use_everything() == 28);
  CHECK_FALSE(stream.is_idle());
  CHECK_FALSE(producer.is_given_back);
  CHECK(y.to_vector<float>() == Floats{2, 4, 6});
  CHECK(producer.is_given_back);
  CHECK(producer.context_then == nullptr);
}

TEST_CASE("a deleter that is put off may itself use weft" * doctest::test_suite("shim")) {
  const OwnStream stream;
  const Tensor x = one_two_three(weft::cuda(0, stream.handle()));
  static const auto times = weft::jit([](const weft::Expr& a, const weft::Expr& b) { return a * b; });
  const std::array<std::function<Tensor()>, 2> ways{[&] { return Tensor(x * 2); }, [&] { return times(x, 2); }};
  for (const auto& doubled : ways) {
    Producer producer(x.data<float>());
    producer.managed.deleter = [](DLManagedTensor* self) {
      const Tensor other = one_two_three(weft::cpu());
      CHECK(times(Tensor(other * 3), 5).to_vector<float>() == Floats{15, 30, 45});
      Producer::take_back(self);
    };
    weft::eval(weft::from_dlpack(&producer.managed, stream.handle()) * 2);
    read(stream, x.data<float>());
    REQUIRE_FALSE(producer.is_given_back);
    const Tensor y = doubled();
    CHECK(producer.is_given_back);
    CHECK(y.to_vector<float>() == Floats{2, 4, 6});
  }
}

TEST_CASE("DLPack orders the consumer's stream after the producer's, and the release after the consumer's work") {
  const OwnStream producer;
  const OwnStream consumer;
  const Device from = weft::cuda(0, producer.handle());

  DLManagedTensorVersioned* managed = to_dlpack(Tensor(one_two_three(from) * 2), consumer.handle());
  CHECK(managed->dl_tensor.device.device_type == kDLCUDA);
  CHECK(read(consumer, managed->dl_tensor.data) == Floats{2, 4, 6});

  Floats late(3);
  const CurrentContext context;
  succeed(DRIVER(cuMemcpyDtoHAsync)(late.data(), reinterpret_cast<CUdeviceptr>(managed->dl_tensor.data), 12,
                                    consumer.handle()));
  managed->deleter(managed);
  CHECK(use_everything(from) == 28);
  succeed(DRIVER(cuStreamSynchronize)(consumer.handle()));
  CHECK(late == Floats{2, 4, 6});
}

TEST_CASE("DLPack brings a tensor to the stream that is named, on its own GPU") {
  const OwnStream stream;
  const Tensor x = one_two_three() * 2;
  Tensor there = weft::from_dlpack(to_dlpack(x, stream.handle()), stream.handle());
  CHECK(there.device() == weft::cuda(0, stream.handle()));
  CHECK(there.data<float>() == x.data<float>());
  CHECK(there.to_vector<float>() == Floats{2, 4, 6});
  there = Tensor();
  weft::synchronize();

  const Device last = weft::cuda(weft::cuda_device_count() - 1);
  CHECK(weft::from_dlpack(to_legacy_dlpack(one_two_three(last))).device() == last);
}
