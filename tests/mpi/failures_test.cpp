// What goes wrong on one rank is an error on all of them, after which they can go on.
#include <fmt/core.h>

#include "ranks.hpp"

using namespace test;
using namespace weft;
using mpi::Communicator, mpi::Reduction;

namespace {

void check_still_works(Communicator& world) { CHECK(world.all_reduce(1).item<int>() == ranks()); }

std::string on_last(std::string_view operation, std::string_view message) {
  return fmt::format("{}: on rank {}: {}", operation, last_rank(), message);
}

}  // namespace

TEST_CASE("ranks that disagree are told how") {
  if (ranks() == 1) return;
  Communicator world(MPI_COMM_WORLD);
  const auto differ = [](std::string_view operation, std::string_view first, std::string_view last) {
    return fmt::format("{}: rank 0 has {}, but rank {} has {}", operation, first, last_rank(), last);
  };
  const int odd = is_last() ? 1 : 0;
  const Tensor x = iota(f32, {3, 3});
  const Tensor turned = is_last() ? iota(f32, {4, 3}) : iota(f32, {3, 4});
  const Tensor cast = iota(is_last() ? i32 : f32, {3, 3});

  CHECK(ERROR_OF(world.all_reduce(turned)) == differ("all_reduce", "f32 (3, 4)", "f32 (4, 3)"));
  CHECK(ERROR_OF(world.broadcast(turned)) == differ("broadcast", "f32 (3, 4)", "f32 (4, 3)"));
  CHECK(ERROR_OF(world.split(turned)) == differ("split", "f32 (3, 4)", "f32 (4, 3)"));
  CHECK(ERROR_OF(world.all_gather(turned)) ==
        differ("all_gather", "f32 with the other extents (4,)", "f32 with the other extents (3,)"));
  CHECK(ERROR_OF(world.all_gather(cast)) ==
        differ("all_gather", "f32 with the other extents (3,)", "i32 with the other extents (3,)"));
  CHECK(ERROR_OF(world.all_reduce({x, cast})) == differ("all_reduce", "f32 (3, 3) as item 1", "i32 (3, 3) as item 1"));
  CHECK(ERROR_OF(world.all_reduce(Formulas(1 + odd, x))) == differ("all_reduce", "1 tensor", "2 tensors"));
  CHECK(ERROR_OF(world.all_reduce(x, is_last() ? Reduction::max : Reduction::sum)) ==
        differ("all_reduce", "the reduction sum", "the reduction max"));
  CHECK(ERROR_OF(world.broadcast(x, odd)) == differ("broadcast", "root 0", "root 1"));
  CHECK(ERROR_OF(world.all_gather(x, odd)) == differ("all_gather", "axis 0", "axis 1"));
  CHECK(ERROR_OF(world.split(x, odd)) == differ("split", "axis 0", "axis 1"));
  CHECK(ERROR_OF(world.all_gather(x, is_last() ? -1 : 1)) == "no error");
  CHECK(ERROR_OF(is_last() ? world.all_gather(x) : world.broadcast(x)) ==
        differ(is_last() ? "all_gather" : "broadcast", "a call of broadcast", "a call of all_gather"));
  CHECK(ERROR_OF(Communicator(MPI_COMM_WORLD, {.chunk_bytes = 100 + odd})) ==
        differ("Communicator", "chunk_bytes 100", "chunk_bytes 101"));
  check_still_works(world);
}

TEST_CASE("one rank's bad argument") {
  Communicator world(MPI_COMM_WORLD);
  const Tensor x = iota(f32, {3});
  CHECK(ERROR_OF(world.broadcast(x, is_last() ? -1 : 0)) ==
        on_last("broadcast", fmt::format("the root must be from 0 to {}, not -1", last_rank())));
  CHECK(ERROR_OF(world.all_gather(is_last() ? x(0) : x)) ==
        on_last("all_gather", "axis 0 is out of range for shape ()"));
  CHECK(ERROR_OF(world.split(x, is_last() ? -2 : 0)) == on_last("split", "axis -2 is out of range for shape (3,)"));
  CHECK(ERROR_OF(world.all_reduce(x, static_cast<Reduction>(is_last() ? 9 : 0))) ==
        on_last("all_reduce", "9 is not a Reduction"));
  CHECK(ERROR_OF(world.all_reduce(is_last() ? Tensor() : x)).starts_with(on_last("all_reduce", "")));
  CHECK(ERROR_OF(world.all_reduce(astype(x, c64), Reduction::max)).starts_with("all_reduce: on rank 0: max: "));
  CHECK(ERROR_OF(Communicator(MPI_COMM_WORLD, {.chunk_bytes = is_last() ? 0 : 64})) ==
        on_last("Communicator", "chunk_bytes must be from 64 to 1073741824, not 0"));
  CHECK(ERROR_OF(Communicator(MPI_COMM_NULL)) == "Communicator: this rank was given MPI_COMM_NULL");
  CHECK(ERROR_OF(world.part(-1)) == "part: the extent -1 is negative");
  check_still_works(world);
}

TEST_CASE("one rank's formula fails" * doctest::test_suite("device")) {
  Communicator world(MPI_COMM_WORLD);
  const Expr x = take(placed(tensor(f32, {5, 6})), placed(tensor(i32, {0, is_last() ? 7.0 : 1.0})));
  const std::string_view message = "index: 7 is out of range for an axis of extent 2";
  CHECK(ERROR_OF(world.all_reduce(x)) == on_last("all_reduce", message));
  CHECK(ERROR_OF(world.broadcast(x, last_rank())) == on_last("broadcast", message));
  CHECK(ERROR_OF(world.all_gather(x)) == on_last("all_gather", message));
  check_still_works(world);
}

TEST_CASE("a result that is too large") {
  Communicator world(MPI_COMM_WORLD);
  CHECK(ERROR_OF(world.all_gather(full({is_last() ? std::int64_t{1} << 57 : 1}, 0)))
            .starts_with("all_gather: on rank 0: "));
  check_still_works(world);
}

TEST_CASE("an error of MPI's, amid the chunks") {
  Communicator world(MPI_COMM_WORLD, {.chunk_bytes = 64});
  spy.fails_transfer = is_last();
  CHECK(ERROR_OF(world.all_reduce(arange(100))).starts_with(on_last("all_reduce", "mpi: ")));
  check_still_works(world);
}

#ifndef WEFT_SANITIZED
TEST_CASE("one rank runs out of memory, at each allocation in turn") {
  Communicator world(MPI_COMM_WORLD, {.chunk_bytes = 64});
  const Tensor x = iota(f32, {5, 4});
  const Expr turned = x.T();
  const Formulas list{turned, 1};
  const std::vector<std::function<void()>> calls{[&] { static_cast<void>(world.all_reduce(x)); },
                                                 [&] { static_cast<void>(world.all_reduce(list)); },
                                                 [&] { static_cast<void>(world.broadcast(list, last_rank())); },
                                                 [&] { static_cast<void>(world.all_gather(turned, 1)); },
                                                 [&] { static_cast<void>(world.split(x)); },
                                                 [] { Communicator(MPI_COMM_WORLD, {}); }};
  for (const auto& call : calls) {
    CAPTURE(&call - calls.data());
    call();
    int errors = 0;
    for (int allocation = 0;; ++allocation) {
      spy.allocations_left = is_last() ? allocation : -1;
      const std::string error = error_of(call);
      const bool has_run_out = std::exchange(spy.allocations_left, -1) < 0;
      std::array<int, 2> last{has_run_out, error != "no error"};
      MPI_Bcast(last.data(), 2, MPI_INT, last_rank(), MPI_COMM_WORLD);
      // The standard library does without some allocations, and then no rank has an error.
      CHECK_MESSAGE(error.ends_with(fmt::format(": on rank {}: std::bad_alloc", last_rank())) == (last[1] != 0), error);
      errors += last[1];
      if (last[0] == 0) break;
    }
    CHECK(errors > 0);
  }
  check_still_works(world);
}
#endif

TEST_CASE("a rank that leaves early does not wait, and is not waited for") {
  if (ranks() == 1) return;
  std::optional<Communicator> world(MPI_COMM_WORLD);
  if (is_last()) world.reset();
  MPI_Barrier(MPI_COMM_WORLD);
  for (int attempt = 0; attempt < 2 && world; ++attempt) {
    CHECK(ERROR_OF(world->all_reduce(1)).starts_with(fmt::format("all_reduce: rank {} has left", last_rank())));
  }
}

TEST_CASE("alone: a rank calls MPI_Finalize early" * doctest::skip()) {
  Communicator first(MPI_COMM_WORLD);
  Communicator second(MPI_COMM_WORLD);
  for (Communicator* world : {&second, &first}) {
    if (!is_last())
      CHECK(ERROR_OF(world->broadcast(1)).starts_with(fmt::format("broadcast: rank {} has left", last_rank())));
  }
  MPI_Finalize();
  CHECK(ERROR_OF(first.all_reduce(1)) == "mpi: MPI_Finalize has been called");
  CHECK(ERROR_OF(Communicator(MPI_COMM_WORLD)) == "Communicator: MPI_Finalize has been called");
}
