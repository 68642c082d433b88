// Schedules that a user forces, and those that tuning finds.
#include "oracle/products.hpp"

namespace test {
namespace {

using namespace weft;

bool has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

std::string refusal(std::string_view schedule, const Expr& formula) {
  const ScheduleScope scope(parse_schedule(schedule));
  std::string error;
  CHECK(COST_OF(error = ERROR_OF(eval(formula))).compiled == 0);
  return error;
}

TEST_CASE("a schedule is read from text, and written back") {
  CHECK(parse_schedule("lanes=8, stream=0") == Schedule{.lanes = 8, .stream = false});
  CHECK(to_string(Schedule{.axis = 1, .stage = true, .block_y = 4}) == "axis=1,stage=1,block_y=4");
  CHECK(parse_schedule("") == Schedule());
  CHECK(ERROR_OF(parse_schedule("stream=2")) == "schedule: stream takes 0 or 1, not \"2\"");
  CHECK(ERROR_OF(parse_schedule("lanes")) == "schedule: lanes takes an integer, not \"\"");
  CHECK(ERROR_OF(parse_schedule("width=4")).starts_with("schedule: \"width\" is not axis, lanes"));
}

TEST_CASE("a forced schedule lasts for its scope") {
  const Tensor x = whole_numbers(f32, {64, 1024});
  const auto total = jit([](const Expr& y) { return sum(y * 0.375, 1); });
  const Tensor expected = total(x);
  const std::string usual = total.explain(x);
  {
    const ScheduleScope scope(on_cpu() ? Schedule{.lanes = 2, .unroll = 8} : Schedule{.lanes = 2, .block_x = 64});
    CHECK(has(total.explain(x), on_cpu() ? "8 x 2 lanes" : "64 threads, 2 lanes"));
    const Stats cost = COST_OF(CHECK(identical(total(x), expected)));
    CHECK(cost.compiled + cost.disk_hits == 1);
  }
  CHECK(total.explain(x) == usual);
}

TEST_CASE("a schedule may be for one step") {
  const Tensor x = zeros({1 << 22}, f32, device());
  const ScheduleScope scope({.lanes = 2}, 2);
  const std::string plan = explain(sum(x));
  CHECK(plan.find("chosen  lanes=2") > plan.find("2. kernel"));
  CHECK(has(plan, "chosen  lanes=2"));
}

TEST_CASE("each violation of a limit has its own message, and compiles nothing") {
  const Tensor x = zeros({64, 1024}, f32, device());
  CHECK(refusal("axis=5", sum(x, 1)) == "schedule: the kernel has no loop i5");
  CHECK(has(refusal("lanes=3", x + 1), "lanes=3 is not a power of two from 1 to"));
  const Csr s(x(slice(0, 4), slice(0, 4)) + 1);
  CHECK(refusal("axis=0", matmul(s, x(0, slice(0, 4)))) ==
        "schedule: i0 runs over sparse rows, which cannot share a vector");
  if (on_cpu()) {
    CHECK(refusal("unroll=16", x + 1) == "schedule: unroll=16 is not a power of two from 1 to 8");
    CHECK(refusal("tiles=0", x + 1) == "schedule: tiles=0 is not from 1 to 65536");
    CHECK(refusal("block_x=32", x + 1) == "schedule: block_x and block_y are for a GPU");
    return;
  }
  CHECK(refusal("tiles=2", x + 1) == "schedule: tiles and stream are for a CPU");
  CHECK(refusal("block_x=2048", x + 1) == "schedule: block_x=2048 is not a power of two from 1 to 1024");
  CHECK(refusal("block_x=512,block_y=4", sum(x, 1)) == "schedule: a block of 512 by 4 has more than 1024 threads");
  CHECK(refusal("block_x=16", x + 1) == "schedule: a block of 16 by 1 is not whole warps of 32");
  CHECK(refusal("block_y=2", x + 1) == "schedule: the kernel has no second loop for block_y=2");
  CHECK(refusal("lanes=8", x + 1) == "schedule: 8 lanes of 4 bytes exceed the widest access, of 16");
  CHECK(has(refusal("lanes=4", x(0, slice(1, none)) + 1), "need accesses along i0 that are contiguous and aligned"));
  const Tensor halves = zeros({64, 256}, f16, device());
  CHECK(refusal("axis=0,block_x=32,block_y=32", sum(halves.astype(f64), 0).astype(f16)) ==
        "schedule: a block of 32 by 32 needs 65536 bytes of shared memory, and has 49152");
}

TEST_CASE("any valid schedule gives the same values") {
  int valid = 0;
  const int cases = emulated() ? 40 : 200;
  for (int seed = 0; seed < cases; ++seed) {
    Random random(seed);
    const std::int64_t limit = emulated() ? 70 : 300;
    const Shape shape{random_extent(random, limit) + 1, random_extent(random, limit) + 1};
    const DType dtype = random.one_of({f32, f32, f64, i16});
    const Tensor x = random_operand(random, dtype, shape, random_layout(random, shape, false)).tensor;
    const Tensor y = whole_numbers(dtype, {shape[1], shape[0]});
    const Expr kept = abs(x) * 3 - x * x + 1;
    const Expr formula =
        random.one_of<Expr>({x * y.T() + x(0), sum(x, 0), argmax(x, 1), sum(x * x), kept - max(kept, 1, keepdims),
                             min(sum(abs(x(all, newaxis) - x(slice(0, 5))), 2), 1)});
    Schedule schedule;
    const auto maybe = [&]<class T>(std::optional<T>& choice, std::initializer_list<T> values) {
      if (random.percent(50)) choice = random.one_of(values);
    };
    maybe(schedule.axis, {0, 1});
    if (on_cpu()) {
      maybe(schedule.lanes, {1, 2, 4, 8, 16, 32, 64});
      maybe(schedule.unroll, {1, 2, 4, 8});
      maybe(schedule.tiles, {1, 3, 1000});
      maybe(schedule.stream, {false, true});
      maybe(schedule.stage, {false, true});
    } else {
      maybe(schedule.lanes, {1, 1, 2});
      maybe(schedule.block_x, {4, 32, 64, 256});
      maybe(schedule.block_y, {1, 2, 8});
      maybe(schedule.unroll, {1, 2, 4});
      maybe(schedule.stage, {true});
    }
    INFO("seed ", seed, ": ", to_string(schedule));
    Tensor forced;
    const std::string error = error_of([&] {
      const ScheduleScope scope(schedule);
      forced = formula;
    });
    if (error.starts_with("schedule: ")) continue;
    ++valid;
    REQUIRE(error == "no error");
    CHECK(difference(forced, known(formula)) == "");
  }
  CHECK(valid > cases / 4);
}

TEST_CASE("tuning times each kernel once, and writes nothing" * doctest::skip(emulated())) {
  const Tensor x = whole_numbers(f32, {37, 41});
  const Known expected = known(2 * flip(x, 0) + 1);
  std::vector<TuningProgress> reports;
  {
    const TuningScope tuning([&](const TuningProgress& progress) { reports.push_back(progress); });
    const Tensor view = flip(x, 0);
    view += view;
    const std::size_t first = reports.size();
    view -= -1;
    REQUIRE(first > 1);
    CHECK(reports[first - 1].tried == reports.front().candidates);
    CHECK(reports.front().kernel == "add f32(37, 41)");
    const std::size_t both = reports.size();
    view -= 0;
    CHECK(reports.size() == both);
  }
  CHECK(difference(flip(x, 0), expected) == "");
}

}  // namespace
}  // namespace test
