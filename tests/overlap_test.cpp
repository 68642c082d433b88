// Which views share memory, against a count of the elements that each one touches.
#include <algorithm>
#include <set>

#include "oracle/random.hpp"
#include "oracle/reference.hpp"

namespace test {
namespace {

using namespace weft;

TEST_CASE("a destination is refused exactly if two of its elements share an address") {
  const Tensor storage = empty({400}, i32, device());
  int refused = 0;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    Random random(seed);
    Shape shape;
    Strides strides;
    for (std::int64_t axis = random.between(1, 3); axis > 0; --axis) {
      shape.push_back(random.between(1, 4));
      strides.push_back(random.between(-9, 9));
    }
    const std::vector<std::int64_t> positions = reference::positions(shape, strides, 0);
    const bool repeats = std::set(positions.begin(), positions.end()).size() < positions.size();
    // Where nothing is wrong, a second destination that overlaps itself stops the call before it compiles anything.
    const std::string error = ERROR_OF(
        assign({{borrow(storage.data<int>() + 200, shape, strides, device()), 0}, {broadcast_to(storage(0), {5}), 0}}));
    INFO(to_string(shape), " by ", to_string(strides));
    CHECK(error.find(repeats ? to_string(strides) : "shape (5,)") != std::string::npos);
    refused += repeats;
  }
  CHECK(refused > 40);
}

TEST_CASE("a formula goes stale exactly if an element that it reads is overwritten") {
  int stale = 0;
  int fresh = 0;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    Random random(seed);
    const Tensor storage = empty({6, 10}, i32, device());
    const auto draw = [&] {
      const Tensor regrouped = storage.reshape({random.one_of<int>({3, 4, 5, 6, 12}), -1});
      return regrouped.index(random_subscripts(random, regrouped.shape()));
    };
    const auto positions = [&](const Tensor& view) {
      return reference::positions(view.shape(), view.strides(), view.data<int>() - storage.data<int>());
    };
    const Tensor read = draw();
    const Tensor written = draw();
    const std::vector<std::int64_t> all_read = positions(read);
    const bool shares = std::ranges::find_first_of(all_read, positions(written)) != all_read.end();

    const Expr formula = read;
    written.assign(0);
    INFO("seed ", seed);
    CHECK((ERROR_OF(explain(formula)) != "no error") == shares);
    ++(shares ? stale : fresh);
  }
  CHECK(std::min(stale, fresh) > 100);
}

}  // namespace
}  // namespace test
