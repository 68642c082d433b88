// That each instruction of a loop program keeps its meaning in CUDA C.
#include <fmt/core.h>

#include <bit>
#include <limits>

#include "backends/cuda/emit.hpp"
#include "programs.hpp"

using namespace test;

namespace {

/// Stores each of `values` as a constant, and checks what the kernel writes, and what the real compiler reads.
template <class T, class Word>
void check_constants(const std::vector<T>& values) {
  Draft b;
  const int out = b.output(dtype_of<T>);
  std::vector<Word> expected;
  for (const T value : values) {
    const Value at = b.index(std::ssize(expected));
    expected.push_back(std::bit_cast<Word>(value));
    b.store({out, at}, b.constant({dtype_of<T>}, expected.back()));
  }
  const Program program = b.program();
  const Buffer<Word> result(values.size());
  run(program, {result.argument()});
  CHECK(result.values() == expected);

  const std::string ptx = compile_for_hopper(weft::backends::cuda::emit(program)).ptx;
  for (const Word bits : expected) {
    const int as_integer = occurrences(ptx, fmt::format(" {};", static_cast<std::make_signed_t<Word>>(bits)));
    const int as_real = occurrences(ptx, fmt::format("{:0{}X};", bits, 2 * sizeof bits));
    CHECK_MESSAGE(as_integer + as_real > 0, bits, " is not in ", ptx);
  }
}

template <class T>
std::vector<T> hard_reals() {
  using Limits = std::numeric_limits<T>;
  return {T{1} / 3,
          -T{0},
          T{16777216},
          T{1e20F},
          Limits::max(),
          Limits::min(),
          -Limits::min(),
          Limits::denorm_min(),
          Limits::infinity(),
          -Limits::infinity(),
          -Limits::quiet_NaN()};
}

/// Threads 0 to 30 each copy `lanes` elements, and the last is masked off.
Program masked_copy(DType dtype, int lanes) {
  Draft b;
  const Value first = b.thread(0) * lanes;
  const Value mask = b.thread(0) < 31;
  const Value loaded = b.load({b.input(dtype), first, {}, mask, Hint::aligned}, lanes);
  b.store({b.output(dtype), first, {}, mask, Hint::aligned}, loaded);
  return b.program();
}

}  // namespace

TEST_CASE("constants keep their bits") {
  std::vector<float> floats = hard_reals<float>();
  floats.push_back(7.038531e-26F);  // its shortest digits give another float if they are read through a double
  check_constants<float, std::uint32_t>(floats);
  check_constants<double, std::uint64_t>(hard_reals<double>());
  check_constants<std::int32_t, std::uint32_t>({-1, INT32_MIN, INT32_MAX});
  check_constants<std::int64_t, std::uint64_t>({-1, INT64_MIN, INT64_MAX, std::int64_t{1} << 32});
}

TEST_CASE_TEMPLATE("integers wrap", T, std::int32_t, std::int64_t) {
  constexpr T min = std::numeric_limits<T>::min();
  constexpr T max = std::numeric_limits<T>::max();
  Draft b;
  const Value low = b.argument(dtype_of<T>);
  const Value high = b.argument(dtype_of<T>);
  const int out = b.output(dtype_of<T>);
  int at = 0;
  for (const Value each : {high + 1, low - 1, high * high, -low, abs(low), abs(low + 1), high << 1, low >> 1, ~low}) {
    b.store({out, b.index(at++)}, each);
  }
  const Buffer<T> result(at);
  run(b.program(), {lowest(dtype_of<T>), highest(dtype_of<T>), result.argument()});
  CHECK(result.values() == std::vector<T>{min, max, 1, min, min, max, -2, min / 2, max});
}

TEST_CASE("only multiply_add rounds once") {
  Draft b;
  const Value x = b.argument(f32);
  const int out = b.output(f32);
  b.store({out, b.index(0)}, x * x - 1.0);
  b.store({out, b.index(1)}, multiply_add(x, x, -1.0));
  const Buffer<float> result(2);
  run(b.program(), {encode_real(f32, 1 + 0x1p-13), result.argument()});
  CHECK(result.values() == std::vector{0x1p-12F, 0x1p-12F + 0x1p-26F});
}

TEST_CASE("aligned vectors move in the widest accesses there are") {
  struct Case {
    DType dtype;
    int lanes;
    int accesses;
  };
  for (const Case each : {Case{f32, 2, 1},
                          {f32, 4, 1},
                          {f32, 16, 4},
                          {i32, 2, 1},
                          {i32, 4, 1},
                          {f64, 4, 2},
                          {i64, 2, 1},
                          {bool_, 2, 1},
                          {bool_, 4, 1},
                          {bool_, 8, 1},
                          {bool_, 16, 1}}) {
    INFO(each.lanes, " lanes of ", std::string(to_string(each.dtype)));
    const Program program = masked_copy(each.dtype, each.lanes);
    const std::string ptx = compile_for_hopper(weft::backends::cuda::emit(program)).ptx;
    CHECK(occurrences(ptx, "ld.global") == each.accesses);
    CHECK(occurrences(ptx, "st.global") == each.accesses);

    std::vector<std::uint8_t> bytes(31 * each.lanes * size_of(each.dtype));
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = i % 3 * 32;
    const Buffer<std::uint8_t> in(bytes);
    const Buffer<std::uint8_t> out(bytes.size(), 7);
    run(program, {in.argument(), out.argument()});
    for (std::uint8_t& byte : bytes) byte = each.dtype == bool_ ? byte != 0 : byte;
    CHECK(out.values() == bytes);
  }
}

TEST_CASE("lanes follow their stride and their mask") {
  Draft b;
  const Value lane = b.ramp(i32, 4);
  const Value loaded = b.load({b.input(f64), b.index(4), b.argument(i32), lane < 3}, 4);
  const int out = b.output(f64);
  b.store({out, b.index(0), b.index(2), lane > 0}, loaded + 1.0);
  b.store({out, b.index(8)}, b.extract(loaded, 1, 2));
  const Buffer<double> in({10, 11, 12, 13, 14});
  const Buffer<double> result(10, -1);
  run(b.program(), {in.argument(), encode_integer(i32, -2), result.argument()});
  CHECK(result.values() == std::vector<double>{-1, -1, 13, -1, 11, -1, 1, -1, 12, 10});
}

TEST_CASE("arguments of every size arrive in order") {
  Draft b;
  const std::vector<Value> scalars{b.argument(bool_), b.argument(f64), b.argument(i32),  b.argument(bool_),
                                   b.argument(f32),   b.argument(i64), b.argument(bool_)};
  const int out = b.output(f64);
  const Value last = b.argument(i32);
  for (int i = 0; i < 7; ++i) b.store({out, b.index(i)}, convert(scalars[i], f64));
  b.store({out, b.index(7)}, convert(last, f64));
  const Buffer<double> result(8);
  run(b.program(), {1, encode_real(f64, 0.1), encode_integer(i32, -3), 0, encode_real(f32, 2.5),
                    encode_integer(i64, -5'000'000'000), 1, result.argument(), 9});
  CHECK(result.values() == std::vector<double>{1, 0.1, -3, 0, 2.5, -5e9, 1, 9});
}

TEST_CASE("every tile runs once, however long the grid") {
  Draft b;
  const Value position = (b.tile(0) * b.argument(i32) + b.tile(1)) * 3 + b.tile(2);
  b.store({b.output(i32), position, {}, b.thread(0) < 1}, position);
  const Program program = b.program({32, 1}, 3);
  for (const std::int64_t middle : {1, 7, 70'000}) {
    const Buffer<int> result(2 * middle * 3, -1);
    run(program, {static_cast<Bits>(middle), result.argument()}, {{2, middle, 3}});
    CHECK(result.values() == iota<int>(2 * middle * 3));
  }
  CHECK(error_of([&] { run(program, {1, 0}, {{INT64_MAX, INT64_MAX, 0}}); }) == "no error");
  CHECK(error_of([&] { run(program, {1, 0}, {{1, 65'536, 32'768}}); }) ==
        "cuda: a launch may have 2147483647 blocks, but this one needs a grid of (1, 65536, 32768)");
}

TEST_CASE("a block sums through loops, shuffles and shared memory") {
  Draft b;
  const Value x = b.thread(0);
  const Value y = b.thread(1);
  const int in = b.input(i64);
  const int total = b.add_local({Local::Scope::variable, i64, 1});
  const int row_totals = b.add_local({Local::Scope::block, i64, 16});
  b.write(total, {}, b.constant({i64}, 0));
  b.loop(b.index(0), b.index(24), 8,
         [&](Value i) { b.write(total, {}, b.read(total, {}, 1) + b.load({in, y * 24 + i + x}, 1)); });
  Value sum = b.read(total, {}, 1);
  for (const int distance : {4, 2, 1}) sum = sum + b.shuffle(sum, x ^ distance);
  b.write(row_totals, y, sum);
  b.barrier();
  b.store({b.output(i64), y}, b.read(row_totals, 15 - y, 1));

  const Buffer<std::int64_t> values(iota<std::int64_t>(16 * 24));
  const Buffer<std::int64_t> result(16);
  run(b.program({8, 16}), {values.argument(), result.argument()});
  std::vector<std::int64_t> expected;
  for (int row = 15; row >= 0; --row) expected.push_back(row * 24 * 24 + 23 * 24 / 2);
  CHECK(result.values() == expected);
}
