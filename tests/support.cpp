// The helpers that all tests share.
#include "support.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <random>
#include <span>
#include <stdexcept>

namespace test {
namespace {

using weft::DType, weft::Shape, weft::Tensor;

std::string nest(DType dtype, std::span<const std::int64_t> extents, std::span<const Number> elements) {
  if (extents.empty()) return show(dtype, elements.front());
  const std::size_t each = elements.size() / extents.front();
  std::string text = "[";
  for (std::size_t first = 0; first < elements.size(); first += each) {
    text += (first == 0 ? "" : ", ") + nest(dtype, extents.subspan(1), elements.subspan(first, each));
  }
  return text + "]";
}

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text ? std::stoull(text) : otherwise;
}

}  // namespace

Tensor tensor(DType dtype, const std::vector<Number>& values) {
  return with_type(dtype,
                   [&]<class T>(T) { return weft::asarray(std::vector<T>(values.begin(), values.end()), device()); });
}

Tensor matrix(DType dtype, std::initializer_list<std::initializer_list<Number>> rows) {
  std::vector<Number> elements;
  for (const auto& row : rows) elements.insert(elements.end(), row);
  return tensor(dtype, elements).reshape({rows.size(), rows.begin()->size()});
}

Tensor tabulate(DType dtype, const Shape& shape, const std::function<Number(std::int64_t)>& value) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  std::vector<Number> elements(count);
  for (std::int64_t i = 0; i < count; ++i) elements[i] = value(i);
  return tensor(dtype, elements).reshape(shape);
}

Tensor iota(DType dtype, const Shape& shape) {
  return tabulate(dtype, shape, [](std::int64_t i) { return i; });
}

Tensor noise(DType dtype, const Shape& shape, unsigned seed) {
  std::mt19937_64 engine(seed);
  return tabulate(dtype, shape, [&](std::int64_t) { return static_cast<std::int64_t>(engine()) * 0x1p-63L; });
}

std::vector<Number> values(const Tensor& x) {
  return with_type(x.dtype(), [&]<class T>(T) {
    const std::vector<T> elements = x.to_vector<T>();
    return std::vector<Number>(elements.begin(), elements.end());
  });
}

std::string show(DType dtype, Number value) {
  if (std::isnan(value)) return "nan";
  return with_type(dtype, [&]<class T>(T) {
    return fmt::format("{}", static_cast<std::conditional_t<std::is_class_v<T>, float, T>>(value));
  });
}

std::string show(const Tensor& x) {
  if (x.dtype() == weft::c64 || x.dtype() == weft::c128) return fmt::format("{} + i {}", show(real(x)), show(imag(x)));
  const std::string body = x.size() == 0 ? to_string(x.shape()) : nest(x.dtype(), x.shape(), values(x));
  return fmt::format("{} {}", to_string(x.dtype()), body);
}

bool identical(const Tensor& a, const Tensor& b) {
  if (a.dtype() == weft::c64 || a.dtype() == weft::c128)
    return a.dtype() == b.dtype() && identical(real(a), real(b)) && identical(imag(a), imag(b));
  const auto same = [](Number x, Number y) {
    return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
  };
  return a.dtype() == b.dtype() && a.shape() == b.shape() && std::ranges::equal(values(a), values(b), same);
}

void check_examples(const std::vector<Example>& examples) {
  std::vector<weft::Expr> formulas;
  for (const Example& example : examples) formulas.push_back(example.formula);
  const std::vector<Tensor> results = eval(formulas);
  for (std::size_t i = 0; i < results.size(); ++i) {
    INFO("the example at line ", examples[i].place.line());
    CHECK(show(results[i]) == examples[i].expected);
  }
}

weft::Stats cost_of(const std::function<void()>& action) {
  const weft::Stats before = weft::stats();
  action();
  return weft::stats() - before;
}

std::string work_in(const weft::Stats& cost) {
  std::string text;
  for (const auto& [count, noun] : {std::pair(cost.library_calls, "call"), std::pair(cost.launches, "kernel")}) {
    if (count != 0) text += fmt::format("{}{} {}{}", text.empty() ? "" : ", ", count, noun, count == 1 ? "" : "s");
  }
  return text;
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const weft::Error& error) {
    return error.what();
  }
  return "no error";
}

void for_each_seed(const Seeds& seeds, const std::function<void(std::uint64_t)>& body) {
  const std::uint64_t first = setting("WEFT_TEST_SEED", seeds.first);
  const std::uint64_t count = setting("WEFT_TEST_CASES", emulated() ? seeds.count_if_emulated : seeds.count);
  for (std::uint64_t seed = first; seed < first + count; ++seed) body(seed);
}

void for_each_isa(const std::function<void()>& body) {
  using weft::Isa;
  if (!on_cpu()) return body();
  const struct Restore {
    ~Restore() { weft::set_isa(previous); }
    Isa previous = weft::isa();
  } restore;
  for (const auto& entry : {std::pair(Isa::sse2, "sse2"),
                            {Isa::sse4, "sse4"},
                            {Isa::avx, "avx"},
                            {Isa::avx2, "avx2"},
                            {Isa::avx512, "avx512"}}) {
    INFO("WEFT_ISA=", std::string(entry.second));
    if (ERROR_OF(weft::set_isa(entry.first)) == "no error") body();
  }
}

TemporaryFolder::TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "weft-test-XXXXXX") {
  if (!mkdtemp(path_.data())) throw std::runtime_error("cannot create " + path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string run_probe(std::string_view scenario, std::string_view environment) {
  // The probe is found beside this program, so that a build still works after it is copied to a machine with a GPU.
  const std::filesystem::path probe = std::filesystem::read_symlink("/proc/self/exe").replace_filename("weft_probe");
  const std::string command =
      fmt::format("env {} '{}' {} {} 2>&1", environment, probe.string(), scenario, device_name());
  std::FILE* pipe = popen(command.c_str(), "r");
  if (!pipe) throw std::runtime_error("cannot run " + command);
  std::string output;
  for (int byte = std::fgetc(pipe); byte != EOF; byte = std::fgetc(pipe)) output += static_cast<char>(byte);
  if (pclose(pipe) != 0) throw std::runtime_error(fmt::format("{} failed: {}", command, output));
  return output;
}

}  // namespace test
