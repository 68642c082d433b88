// What the collectives give. The suite "device" also runs on CUDA.
#include <fmt/core.h>

#include <cstring>
#include <random>

#include <weft/exchange.hpp>

#include "ranks.hpp"

using namespace test;
using namespace weft;
using mpi::Communicator, mpi::Reduction;

namespace {

/// Every rank can work out what any rank has.
std::vector<Tensor> of_each_rank(int count, const std::function<Tensor(int)>& make) {
  std::vector<Tensor> each;
  for (int rank = 0; rank < count; ++rank) each.push_back(make(rank));
  return each;
}

bool same_bytes(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && a.shape() == b.shape() && a.is_contiguous() && b.is_contiguous() &&
         (a.size() == 0 ||
          std::memcmp(exchange::address_of(a), exchange::address_of(b), a.size() * size_of(a.dtype())) == 0);
}

/// Small whole numbers, whose sums are exact in any order, laid out in one of four ways.
Tensor drawn(DType dtype, const Shape& shape, unsigned seed, int layout) {
  std::mt19937 random(seed);
  const auto part = [&](DType real) {
    return tabulate(real, shape, [&](std::int64_t) { return random() % 2 * (random() % 100); });
  };
  Tensor x = dtype == c64 || dtype == c128 ? eval(astype(make_complex(part(f32), part(f32)), dtype)) : part(dtype);
  if (layout == 1) return flip(x);
  if (layout == 2) return x.T().copy().T();
  if (layout == 3 && x.size() != 0) return broadcast_to(x.reshape({-1})(-1), shape);
  return x;
}

}  // namespace

TEST_CASE("each collective, on strided tensors and in several chunks" * doctest::test_suite("device")) {
  Communicator world(MPI_COMM_WORLD, {.chunk_bytes = 128});
  const int n = ranks();
  const auto table = [](const Shape& shape, const std::function<test::Number(std::int64_t)>& value) {
    return placed(tabulate(f32, shape, value));
  };
  const Tensor x = table({2, 37}, [](std::int64_t i) { return i + 100 * rank(); });
  spy = {};

  const Tensor total = world.all_reduce(x);
  CHECK(total.device() == own_device());
  CHECK(identical(total, table({2, 37}, [&](std::int64_t i) { return n * i + 50 * n * (n - 1); })));
  CHECK(identical(x, table({2, 37}, [](std::int64_t i) { return i + 100 * rank(); })));
  CHECK(identical(world.all_reduce(x.T(), Reduction::max),
                  table({37, 2}, [](std::int64_t i) { return i / 2 + i % 2 * 37 + 100 * last_rank(); })));
  CHECK(
      identical(world.broadcast(x, last_rank()), table({2, 37}, [](std::int64_t i) { return i + 100 * last_rank(); })));
  CHECK(identical(world.all_gather(x), table({2 * n, 37}, [](std::int64_t i) { return i % 74 + i / 74 * 100; })));
  CHECK(show(world.all_reduce(x(0, 1))) == fmt::format("f32 {}", n + 50 * n * (n - 1)));
  CHECK(show(world.all_reduce(x(slice(0, 0)))) == "f32 (0, 37)");

  CHECK(spy.most_bytes <= 128);
  CHECK((spy.gpu_addresses > 0) == pretends_cuda_aware());
}

TEST_CASE("a rank may keep its GPU from MPI, or have none" * doctest::test_suite("device")) {
  Communicator world(MPI_COMM_WORLD, {.cuda_aware = false});
  const Tensor x = asarray<std::uint8_t>({200, 100, 255}, is_last() ? own_device() : cpu());
  spy = {};
  const Tensor total = world.all_reduce(x);
  CHECK(total.device() == x.device());
  CHECK(show(total) == fmt::format("u64 [{}, {}, {}]", 200 * ranks(), 100 * ranks(), 255 * ranks()));
  CHECK(spy.gpu_addresses == 0);
}

TEST_CASE("NaN on any rank reaches every minimum and maximum") {
  Communicator world(MPI_COMM_WORLD);
  for (const DType dtype : {f16, bf16, f32, f64}) {
    const Tensor x = tabulate(dtype, {ranks(), 40}, [](std::int64_t i) { return i / 40 == rank() ? test::nan : 1; });
    for (const Reduction reduction : {Reduction::min, Reduction::max}) {
      CHECK(all(isnan(world.all_reduce(x, reduction))).item<bool>());
    }
  }
}

TEST_CASE("narrow dtypes are summed in wide ones") {
  Communicator world(MPI_COMM_WORLD);
  const int n = ranks();
  CHECK(show(world.all_reduce(tensor(i8, {-128, 127}))) == fmt::format("i64 [{}, {}]", -128 * n, 127 * n));
  CHECK(show(world.all_reduce(tensor(bool_, {1, rank() == 0 ? 1.0 : 0.0}))) == fmt::format("i64 [{}, 1]", n));
  CHECK(show(world.all_reduce(tensor(i32, {test::Number(rank())}), Reduction::mean)) ==
        fmt::format("f64 [{}]", (n - 1) / 2.0));
  CHECK(world.all_reduce(tensor(f16, {60'000}), Reduction::mean).item<float>() == 60'000);
  CHECK(world.all_reduce(tensor(u64, {is_last() ? 0x1p63L : 1}), Reduction::max).item<std::uint64_t>() == 1ULL << 63U);
  // In bf16, 256 + 1 is 256, and 259 rounds to 260.
  CHECK(world.all_reduce(tensor(bf16, {rank() == 0 ? 256.0 : 1.0})).item<float>() == bfloat16(255 + n));
}

TEST_CASE("every rank gets the same bits, whatever its settings") {
  Communicator world(MPI_COMM_WORLD, {.chunk_bytes = 1000});
  const auto terms = of_each_rank(ranks(), [](int rank) { return noise(f32, {3001}, rank); });
  const AccuracyScope scope(is_last() ? Accuracy::fast : Accuracy::standard);
  const Tensor own = world.all_reduce(terms[rank()], Reduction::mean);
  const Tensor first = own.copy();
  MPI_Bcast(first.data<float>(), 3001, MPI_FLOAT, 0, MPI_COMM_WORLD);
  CHECK(same_bytes(own, first));
  CHECK(max(abs(own - mean(astype(stack(terms), f64), 0))).item<double>() < 2e-7);
}

TEST_CASE("a split is even, and a gather undoes it") {
  Communicator world(MPI_COMM_WORLD);
  const Tensor x = iota(i32, {2, 7, 3});
  const std::vector<std::vector<int>> starts{{0, 7}, {0, 4, 7}, {0, 3, 5, 7}, {0, 2, 4, 6, 7}};
  const Tensor piece = world.split(x, -2);
  if (last_rank() < std::ssize(starts)) {
    CHECK(piece.data<int>() == x.data<int>() + 3 * starts[last_rank()][rank()]);
    CHECK(piece.shape() == Shape{2, starts[last_rank()][rank() + 1] - starts[last_rank()][rank()], 3});
  }
  for (int axis = 0; axis < 3; ++axis) CHECK(same_bytes(world.all_gather(world.split(x, axis), axis), x));
  CHECK(show(world.all_gather(world.split(arange(3) * 2))) == "i64 [0, 2, 4]");
  if (is_last()) CHECK(world.part(INT64_MAX).stop == INT64_MAX);
}

TEST_CASE("a broadcast evaluates only the root's formula") {
  Communicator world(MPI_COMM_WORLD);
  const Expr formula = take(tensor(f32, {5, 6}), tensor(i32, {is_last() ? 1.0 : 9.0}));
  CHECK(show(world.broadcast(formula, last_rank())) == "f32 [6]");
}

TEST_CASE("a list travels in as few messages as one tensor") {
  Communicator world(MPI_COMM_WORLD);
  std::vector<Tensor> list;
  for (int i = 0; i < 50; ++i) list.push_back(iota(f32, {i % 7, 3}));
  spy = {};
  const std::vector<Tensor> totals = world.all_reduce(list);
  CHECK(spy.transfers == 2);
  for (int i = 0; i < 50; ++i) {
    CHECK(same_bytes(totals.at(i), list[i] * ranks()));
    CHECK(reinterpret_cast<std::uintptr_t>(totals[i].data<float>()) % 64 == 0);
  }
  CHECK(world.broadcast(list).size() == 50);
  CHECK(spy.transfers == 3);
  CHECK(world.all_reduce(Formulas()).empty());
  CHECK(show(world.all_reduce({list[1], 1, 0.5}).at(1)) == fmt::format("i64 {}", ranks()));
}

TEST_CASE("random collectives give what one process would") {
  // Some of the ranks, in another order: with four, groups of three and one.
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank() / 3, -rank(), &group);
  const char* cases = std::getenv("WEFT_TEST_CASES");
  for (unsigned seed = 0; seed < (cases == nullptr ? 45U : std::stoul(cases)); ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    Communicator ranks(seed % 2 == 0 ? MPI_COMM_WORLD : group, {.chunk_bytes = 64 + below(300)});
    const auto dtype = static_cast<DType>(seed % 15);
    Shape shape;
    for (int axes = below(4); axes > 0; --axes) shape.push_back(below(12));
    const int layout = below(4);
    const auto terms = of_each_rank(ranks.size(), [&](int rank) { return drawn(dtype, shape, seed + rank, layout); });
    const Tensor& own = terms[ranks.rank()];

    const int kind = (static_cast<int>(seed / 15) + static_cast<int>(dtype)) % (dtype >= c64 ? 2 : 4);
    const Expr rows = stack(terms);
    const Tensor expected = kind == 0   ? sum(rows, 0)
                            : kind == 1 ? mean(rows, 0)
                            : kind == 2 ? min(rows, 0)
                                        : max(rows, 0);
    CHECK(same_bytes(ranks.all_reduce(own, static_cast<Reduction>(kind)), expected));
    CHECK(same_bytes(ranks.all_reduce({true, own, 2.5F, own}, static_cast<Reduction>(kind)).back(), expected));

    const int root = below(ranks.size());
    CHECK(same_bytes(ranks.broadcast({own, 1, own}, root).back(), terms[root].copy()));

    if (shape.empty()) continue;
    const int axis = below(static_cast<int>(shape.size()));
    const auto pieces = of_each_rank(ranks.size(), [&](int rank) {
      shape[axis] = below(6);
      return drawn(dtype, shape, seed + rank, layout);
    });
    CHECK(same_bytes(ranks.all_gather(pieces[ranks.rank()], axis), concat(pieces, axis)));
  }
  MPI_Comm_free(&group);
}

// It takes 5 GB on each rank.
TEST_CASE("counts past 2^31" * doctest::skip()) {
  Communicator world(MPI_COMM_WORLD);
  const std::int64_t count = (std::int64_t{1} << 31) + 1001;
  const auto pattern = [&](int rank) { return astype((arange(count) + rank) % 251, u8); };
  const auto equal = [](const Tensor& x, const Expr& expected) { return all(x == expected).item<bool>(); };
  CHECK(equal(world.broadcast(pattern(rank()), last_rank()), pattern(last_rank())));
  CHECK(equal(world.all_gather(world.split(pattern(0))), pattern(0)));
  CHECK(equal(world.all_gather(pattern(0)(slice(0, is_last() ? count : 0))), pattern(0)));
  Expr largest = pattern(0);
  for (int rank = 1; rank < ranks(); ++rank) largest = maximum(largest, pattern(rank));
  CHECK(equal(world.all_reduce(pattern(rank()), Reduction::max), largest));
  CHECK(equal(world.all_reduce(eval(pattern(rank())), Reduction::max), largest));
}
