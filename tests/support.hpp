// What all tests share: the device under test, tiny literal tensors, and results as text.
#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <functional>
#include <initializer_list>
#include <limits>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include <weft/weft.hpp>

namespace test {

/// `WEFT_TEST_DEVICE`, by default the CPU. Each test is written once, and runs there.
inline std::string_view device_name() {
  const char* name = std::getenv("WEFT_TEST_DEVICE");
  return name ? name : "cpu";
}
inline weft::Device device() { return weft::parse_device(device_name()); }

inline bool on_cpu() { return device_name() == "cpu"; }
/// Whether the host stands in for a GPU, which is too slow for large inputs.
inline bool emulated() { return std::getenv("WEFT_TEST_EMULATED") != nullptr; }

#ifdef WEFT_SANITIZED
inline constexpr bool sanitized = true;
#else
inline constexpr bool sanitized = false;
#endif

/// Holds every value of every dtype exactly.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double inf = std::numeric_limits<double>::infinity();

/// Calls `body` with a zero of the C++ type behind `dtype`, which is not complex.
auto with_type(weft::DType dtype, auto body) {
  switch (dtype) {
    case weft::bool_: return body(bool{});
    case weft::i8: return body(std::int8_t{});
    case weft::i16: return body(std::int16_t{});
    case weft::i32: return body(std::int32_t{});
    case weft::i64: return body(std::int64_t{});
    case weft::u8: return body(std::uint8_t{});
    case weft::u16: return body(std::uint16_t{});
    case weft::u32: return body(std::uint32_t{});
    case weft::u64: return body(std::uint64_t{});
    case weft::f16: return body(weft::float16{});
    case weft::bf16: return body(weft::bfloat16{});
    case weft::f32: return body(float{});
    default: return body(double{});
  }
}

// Row-major tensors on the device under test. Making one runs no kernel.
weft::Tensor tensor(weft::DType dtype, const std::vector<Number>& values);
weft::Tensor matrix(weft::DType dtype, std::initializer_list<std::initializer_list<Number>> rows);
/// Element `i`, in row-major order, is `value(i)`.
weft::Tensor tabulate(weft::DType dtype, const weft::Shape& shape, const std::function<Number(std::int64_t)>& value);
/// 0, 1, 2, ...
weft::Tensor iota(weft::DType dtype, const weft::Shape& shape);
/// Uniform in [-1, 1), with full mantissas, and the same in every run.
weft::Tensor noise(weft::DType dtype, const weft::Shape& shape, unsigned seed = 0);

/// The elements in row-major order.
std::vector<Number> values(const weft::Tensor& x);

/// The shortest text that reads back as the same value, so that equal text means equal bits, NaN payloads aside.
std::string show(weft::DType dtype, Number value);
/// Dtype, shape and values at once: `f32 [[1, 2], [-0, nan]]`, `i64 7`, or `bool (0, 3)` if there are no elements.
/// A complex tensor is shown as its parts: `f32 [1, 2] + i f32 [0, -1]`.
std::string show(const weft::Tensor& x);

/// Whether `show` would give the same text, for tensors too large to print.
bool identical(const weft::Tensor& a, const weft::Tensor& b);

/// A formula, and what `show` should give for it.
struct Example {
  weft::Expr formula;
  std::string expected;
  std::source_location place = std::source_location::current();
};
/// Evaluates them all together, which takes far fewer kernels than one by one.
void check_examples(const std::vector<Example>& examples);

/// What weft compiled and ran during `action`.
weft::Stats cost_of(const std::function<void()>& action);

/// The library calls and launches in `cost`, such as "1 call, 2 kernels".
std::string work_in(const weft::Stats& cost);

/// The message of the `weft::Error` that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

struct Seeds {
  /// Tests start far apart, so that they try different formulas.
  std::uint64_t first;
  std::uint64_t count;
  std::uint64_t count_if_emulated = 0;
};

/// `WEFT_TEST_SEED` and `WEFT_TEST_CASES` replace the first and the count.
void for_each_seed(const Seeds& seeds, const std::function<void(std::uint64_t)>& body);

/// Runs `body` under each instruction set that this CPU has, or once on another device.
void for_each_isa(const std::function<void()>& body);

/// Sets the number of CPU threads until it goes out of scope.
class Threads {
 public:
  explicit Threads(int count) { weft::set_threads(count); }
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  ~Threads() { weft::set_threads(previous_); }

 private:
  int previous_ = weft::threads();
};

/// A new empty folder, removed with all its contents when this goes out of scope.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// Runs `probe.cpp` in a new process, with `environment` (`NAME=value ...`) added, and gives what it printed.
std::string run_probe(std::string_view scenario, std::string_view environment = "");

}  // namespace test

#define ERROR_OF(...) ::test::error_of([&] { static_cast<void>(__VA_ARGS__); })
#define COST_OF(...) ::test::cost_of([&] { static_cast<void>(__VA_ARGS__); })
#define WORK_OF(...) ::test::work_in(COST_OF(__VA_ARGS__))
/// Checks that calling `function` throws an error that names it.
#define CHECK_REFUSED(function, ...) \
  CHECK(ERROR_OF(function(__VA_ARGS__)).substr(0, sizeof(#function)) == #function ":")
