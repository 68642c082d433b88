// weft's work inside a CUDA graph that the application captures.
#include <thread>

#include "application.hpp"

using namespace test;

namespace {

struct Capturing {
  OwnStream stream;
  Device device = weft::cuda(0, stream.handle());
  Tensor x = one_two_three(device);

  std::size_t used_bytes() const {
    weft::synchronize();
    weft::synchronize();  // for the releases that the first one allowed
    return pool_bytes(x, CU_MEMPOOL_ATTR_USED_MEM_CURRENT);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Capturing, "captured work runs at each launch, and not before, even if it has to be compiled") {
  const OwnGraph graph(stream, [&] { x.assign(x * 2 - 0.5); });
  CHECK(x.to_vector<float>() == Floats{1, 2, 3});
  graph.launch(stream);
  graph.launch(stream);
  CHECK(x.to_vector<float>() == Floats{2.5, 6.5, 10.5});
}

TEST_CASE_FIXTURE(Capturing,
                  "a tensor that was made during a capture holds each launch's result, and may outlive the graph") {
  const std::size_t before = used_bytes();
  Tensor y;
  {
    const OwnGraph graph(stream, [&] { y = Tensor(x * 2) * 3; });
    graph.launch(stream);
    CHECK(y.to_vector<float>() == Floats{6, 12, 18});
    x += 1;
    graph.launch(stream);
  }
  CHECK(used_bytes() > before);
  CHECK(y.to_vector<float>() == Floats{12, 18, 24});
  y = Tensor();
  CHECK(comes_true([&] { return used_bytes() == before; }));
}

TEST_CASE_FIXTURE(Capturing,
                  "a graph keeps its temporaries and what was dropped during its capture, until it is destroyed") {
  const std::size_t before = used_bytes();
  {
    Tensor dropped_meanwhile = x * 2;
    Tensor dropped_afterwards;
    const OwnGraph graph(stream, [&] {
      const Tensor row = pad(dropped_meanwhile.reshape({1, 3}), {{0, 20}});
      dropped_meanwhile = Tensor();
      dropped_afterwards = matmul(row, row.T());
      x += dropped_afterwards(0, 0);
    });
    dropped_afterwards = Tensor();
    const OwnStream other;
    weft::synchronize(device);
    for (int turn = 0; turn < 2; ++turn) {
      CHECK(use_everything(device) == 28);
      graph.launch(other);
      weft::synchronize();
    }
    CHECK(x.to_vector<float>() == Floats{113, 114, 115});
    CHECK(used_bytes() > before);
  }
  CHECK(comes_true([&] { return used_bytes() == before; }));
}

TEST_CASE_FIXTURE(Capturing, "a long capture reuses the memory of its temporaries") {
  const auto bytes_for = [&](int steps) {
    const OwnGraph graph(stream, [&] {
      for (int step = 0; step < steps; ++step) x.assign(Tensor(x + 1));
    });
    graph.launch(stream);
    return used_bytes();
  };
  const std::size_t before = used_bytes();
  const std::size_t for_one = bytes_for(1);
  REQUIRE(comes_true([&] { return used_bytes() == before; }));
  CHECK(bytes_for(50) == for_one);
  CHECK(x.to_vector<float>() == Floats{52, 53, 54});
}

TEST_CASE("the memory of graphs is reused without a wait, even if their streams are never seen again") {
  const Tensor anchor = one_two_three();
  weft::synchronize();
  const std::size_t before = pool_bytes(anchor, CU_MEMPOOL_ATTR_USED_MEM_CURRENT);
  for (int turn = 0; turn < 3; ++turn) {
    const OwnStream stream;
    const OwnGraph graph(stream, [&] { weft::empty({1000}, weft::f32, weft::cuda(0, stream.handle())); });
  }
  CHECK(comes_true([&] {
    weft::synchronize(weft::cuda());
    return pool_bytes(anchor, CU_MEMPOOL_ATTR_USED_MEM_CURRENT) == before;
  }));
}

TEST_CASE_FIXTURE(Capturing, "work from before a capture keeps its memory, even if the graph is never launched") {
  Tensor dropped = x * 2;
  const Tensor y = dropped * 3;
  static_cast<void>(OwnGraph(stream, [&] { dropped = Tensor(); }));
  CHECK(use_everything() == 28);
  CHECK(y.to_vector<float>() == Floats{6, 12, 18});
}

TEST_CASE_FIXTURE(Capturing, "a graph keeps a tensor that was imported and dropped during its capture") {
  const Tensor memory = x * 2;
  Producer producer(memory.data<float>());
  {
    const OwnGraph graph(stream, [&] { x += weft::from_dlpack(&producer.managed, stream.handle()); });
    weft::synchronize();
    graph.launch(stream);
    CHECK(x.to_vector<float>() == Floats{3, 6, 9});
    CHECK_FALSE(producer.is_given_back);
  }
  CHECK(comes_true([&] {
    weft::synchronize(device);
    return producer.is_given_back;
  }));
}

TEST_CASE_FIXTURE(Capturing, "what would ruin a capture is refused, and the capture goes on") {
  const Tensor elsewhere = one_two_three();
  const OwnGraph graph(stream, [&] {
    CHECK(error_of([&] { x.to_vector<float>(); }) ==
          "cuda: cannot copy to the host while the stream is being captured into a graph; do that before or after the "
          "capture");
    CHECK_HAS(error_of([&] { one_two_three(device); }), "cannot copy from the host while");
    CHECK_HAS(error_of([&] { weft::synchronize(device); }), "cannot wait while");
    CHECK_HAS(error_of([&] { x.to(weft::cuda()); }), "cannot pass a tensor to another stream while");
    CHECK_HAS(error_of([&] { elsewhere.to(device); }), "cannot take a tensor from another stream while");
    CHECK_HAS(error_of([&] { weft::empty({std::int64_t{1} << 45}, weft::f32, device); }), "out of memory");
    x += 1;
  });
  graph.launch(stream);
  CHECK(x.to_vector<float>() == Floats{2, 3, 4});
}

TEST_CASE_FIXTURE(Capturing, "other streams and threads work during a capture") {
  const OwnStream other;
  const OwnGraph graph(stream, [&] {
    x += 1;
    CHECK(use_everything(weft::cuda(0, other.handle())) == 28);
    std::jthread([] { CHECK(use_everything() == 28); }).join();
    x += 1;
  });
  graph.launch(stream);
  CHECK(x.to_vector<float>() == Floats{3, 4, 5});
}

TEST_CASE_FIXTURE(Capturing, "a bad index in any launch of a graph is reported, and the next launch is sound") {
  const Tensor at = weft::asarray<int>({2, 0}, device);
  Tensor y;
  const OwnGraph graph(stream, [&] { y = take(x, at); });
  for (int turn = 0; turn < 2; ++turn) {
    graph.launch(stream);
    CHECK(y.to_vector<float>() == Floats{3, 1});
    at += 1;
    graph.launch(stream);
    CHECK(error_of([&] { weft::synchronize(device); }) == "index: 3 is out of range for an axis of extent 3");
    at -= 1;
  }
}
