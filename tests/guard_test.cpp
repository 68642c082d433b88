// Kernels touch only the elements of their views. Each view here lies against pages that fault.
#include <fmt/core.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "support.hpp"

namespace test {
namespace {

using namespace weft;

enum class Layout : std::uint8_t { dense, reversed, transposed, spaced, fenced_rows, repeated_row, repeated_column };
constexpr std::array layouts{Layout::dense,       Layout::reversed,     Layout::transposed,     Layout::spaced,
                             Layout::fenced_rows, Layout::repeated_row, Layout::repeated_column};
/// Where the view lies in its pages. At their end, an odd length leaves it aligned only to its elements.
enum class Edge : std::uint8_t { start, end };

/// A borrowed matrix between two guard pages. With `fenced_rows`, every row is.
class Guarded {
 public:
  Guarded(const Tensor& values, Layout layout, Edge edge) : element_(size_of(values.dtype())) {
    const std::int64_t page = sysconf(_SC_PAGESIZE);
    const std::int64_t rows = values.shape(0);
    const std::int64_t columns = values.shape(1);
    const auto whole_pages = [&](std::int64_t elements) { return (elements * element_ + page - 1) / page * page; };
    const std::array<Strides, layouts.size()> all_strides{Strides{columns, 1},
                                                          {-columns, -1},
                                                          {1, rows},
                                                          {2 * columns + 1, -2},
                                                          {(whole_pages(columns) + page) / element_, 1},
                                                          {0, 1},
                                                          {-1, 0}};
    const Strides& strides = all_strides[static_cast<std::size_t>(layout)];

    const std::int64_t stretches = layout == Layout::fenced_rows ? rows : 1;
    const std::int64_t down = strides[0] * (rows - stretches);
    const std::int64_t across = strides[1] * (columns - 1);
    const std::int64_t span = std::abs(down) + std::abs(across) + 1;
    const std::int64_t room = whole_pages(span);
    bytes_ = stretches * (room + page) + page;
    start_ = static_cast<char*>(mmap(nullptr, bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    REQUIRE(start_ != MAP_FAILED);
    for (std::int64_t each = 0; each < stretches; ++each) {
      const std::span stretch = open_.emplace_back(start_ + page + each * (room + page), room);
      mprotect(stretch.data(), room, PROT_READ | PROT_WRITE);
      std::ranges::fill(stretch, filler);
    }
    first_ = open_[0].data() + (edge == Edge::end ? room - span * element_ : 0) -
             (std::min<std::int64_t>(down, 0) + std::min<std::int64_t>(across, 0)) * element_;
    tensor = borrow(static_cast<void*>(first_), values.shape(), values.dtype(), strides);

    const Tensor dense = values.copy();
    const char* next = reinterpret_cast<const char*>(first_byte(dense));
    for_each_element([&](char* element) { std::copy_n(std::exchange(next, next + element_), element_, element); });
  }
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;
  ~Guarded() { munmap(start_, bytes_); }

  /// A row-major copy, made without a kernel.
  std::string elements() const {
    std::string bytes;
    for_each_element([&](const char* element) { bytes.append(element, element_); });
    return bytes;
  }

  /// Whether the bytes around the elements are as they were. It wipes the elements.
  bool is_alone() {
    for_each_element([&](char* element) { std::fill_n(element, element_, filler); });
    return std::ranges::all_of(open_, [](std::span<char> stretch) {
      return std::string_view(stretch.data(), stretch.size()).find_first_not_of(filler) == std::string_view::npos;
    });
  }

  Tensor tensor;

 private:
  static constexpr char filler = 0x5b;

  static const void* first_byte(const Tensor& x) {
    return with_type(x.dtype(), [&]<class T>(T) -> const void* { return x.data<const T>(); });
  }

  void for_each_element(const auto& visit) const {
    const std::int64_t rows = tensor.shape(0), columns = tensor.shape(1);
    const std::int64_t down = tensor.strides()[0] * element_, across = tensor.strides()[1] * element_;
    for (std::int64_t i = 0; i < rows; ++i) {
      for (std::int64_t j = 0; j < columns; ++j) visit(first_ + i * down + j * across);
    }
  }

  std::int64_t element_;
  char* start_ = nullptr;
  std::size_t bytes_ = 0;
  std::vector<std::span<char>> open_;
  char* first_ = nullptr;
};

Tensor dense_copy(const Guarded& view) {
  const std::string bytes = view.elements();
  return borrow(static_cast<const void*>(bytes.data()), view.tensor.shape(), view.tensor.dtype()).copy();
}

struct Job {
  const char* name;
  /// Gives a matrix, and is exact on small whole numbers.
  Expr (*formula)(const Tensor& x);
};

const std::array jobs{
    Job{"map", [](const Tensor& x) { return where(x > 1, x, x + x); }},
    Job{"widening", [](const Tensor& x) { return astype(x, f64) * x(slice(0, 1)); }},
    Job{"narrowing", [](const Tensor& x) { return x == flip(x, 1); }},
    Job{"transpose", [](const Tensor& x) { return x.T() + 1; }},
    Job{"total", [](const Tensor& x) { return sum(astype(x, i32), {}, keepdims); }},
    Job{"rows", [](const Tensor& x) { return max(x, 1, keepdims) - x; }},
    Job{"columns", [](const Tensor& x) { return argmin(x, 0, keepdims); }},
    Job{"pad", [](const Tensor& x) { return pad(roll(x, 1, 1), {1, 2}) + 1; }},
    Job{"gather", [](const Tensor& x) { return take(x, -1 - arange(x.shape(1)), 1); }},
    Job{"scan", [](const Tensor& x) { return cumulative_sum(x); }},
    Job{"sort", [](const Tensor& x) { return sort(x); }},
    Job{"product", [](const Tensor& x) { return matmul(astype(x, f32).T(), astype(x, f32)); }},
};

/// Under every instruction set and at both edges, reads `values` in one layout and writes the result in another.
void check_guarded(const Job& job, const Tensor& values, Layout read, Layout written, const Schedule& schedule = {}) {
  INFO(fmt::format("{} of {}{}, from layout {} to {}", job.name, to_string(values.dtype()), to_string(values.shape()),
                   static_cast<int>(read), static_cast<int>(written)));
  const Tensor expected = job.formula(dense_copy(Guarded(values, read, Edge::start)));
  const Tensor blank = full_like(expected, true);
  for (const Edge edge : {Edge::start, Edge::end}) {
    const Guarded input(values, read, edge);
    const Guarded wanted(expected, Layout::dense, edge);
    const std::string expected_bytes = wanted.elements();
    Guarded output(blank, written, edge);
    for_each_isa([&] {
      const ScheduleScope scope(schedule);
      output.tensor.assign(job.formula(input.tensor));
      CHECK((output.elements() == expected_bytes));
      CHECK(output.is_alone());
    });
  }
}

Tensor small_numbers(DType dtype, const Shape& shape, int seed) {
  return astype(random_integers(0, 4, shape, seed), dtype);
}

TEST_CASE("misaligned, reversed and repeating views stay between guard pages" * doctest::skip(!on_cpu())) {
  constexpr std::array dtypes{u8, i16, f16, bf16, i32, f32, f32, f64};
  constexpr std::array extents{1, 2, 3, 5, 7, 15, 17, 31, 33, 64, 67, 131};
  // The two counts have no common factor, so any run of as many seeds as their product has every pair.
  for_each_seed({.first = 0, .count = jobs.size() * layouts.size()}, [&](std::uint64_t seed) {
    INFO("WEFT_TEST_SEED=", seed);
    std::mt19937_64 engine(seed);
    const auto pick = [&](const auto& among) { return among[engine() % std::size(among)]; };
    const Shape shape{pick(extents), pick(extents)};
    const Tensor values = small_numbers(pick(dtypes), shape, static_cast<int>(seed));
    // A destination cannot repeat its elements.
    check_guarded(jobs[seed % jobs.size()], values, layouts[seed % layouts.size()], pick(std::span(layouts).first(5)));
  });
}

TEST_CASE("so do threads, streaming stores and the BLAS" * doctest::skip(!on_cpu())) {
  const Threads threads(3);
  const Tensor values = small_numbers(f32, {301, 259}, 1);
  for (const Layout layout : {Layout::dense, Layout::fenced_rows, Layout::transposed}) {
    check_guarded(jobs.back(), values, layout, layout);
  }
  for (const Layout layout : {Layout::dense, Layout::fenced_rows})
    check_guarded(jobs[0], values, layout, layout, {.tiles = 8, .stream = true});
}

TEST_CASE("so do blocks that are transposed for the smallest tiles" * doctest::skip(!on_cpu())) {
  for (const DType dtype : {f32, f64}) {
    check_guarded(jobs[1], small_numbers(dtype, {16, 67}, 2), Layout::fenced_rows, Layout::dense,
                  {.axis = 0, .tiles = 1000});
  }
}

void run_on_stack(std::size_t bytes, std::function<void()> body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, start, &body) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

TEST_CASE("kernels with large arrays fit in the stack that is documented" * doctest::skip(!on_cpu() || sanitized)) {
  const Tensor wide = small_numbers(f64, {300, 520}, 3);
  const Tensor tall = small_numbers(f32, {250, 512}, 4);
  const Expr kept = floor(exp(tall));
  const Expr kept_next = floor(exp(kept / max(kept, 0)) * 8);
  const Expr product = floor(exp(matmul(tall.T()(all, slice(0, 8)), wide.astype(f32)(slice(0, 8))) / 64));
  const std::vector<Expr> formulas{wide.T() * 2 + flip(wide, 0).T() * wide(0, slice(0, 300)),
                                   kept_next / sum(kept_next, 0), product / sum(product, 1, keepdims)};
  for (const Expr& formula : formulas) {
    const Tensor expected = [&] {
      const ScheduleScope plainly({.stage = false});
      return eval(formula);
    }();
    // It is compiled here, on a larger stack.
    CHECK(identical(formula, expected));
    for (const int count : {1, 3}) {
      const Threads threads(count);
      Tensor result;
      run_on_stack(128 << 10, [&] { result = formula; });
      CHECK(identical(result, expected));
    }
  }
}

}  // namespace
}  // namespace test
