// A .npy file is a magic string, a version, the length of a header, that header as a Python dict, and the elements.
#include "dsl/files/npy.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include <weft/factories.hpp>

#include "dsl/checks.hpp"
#include "ir/dtype.hpp"
#include "ir/shape.hpp"

namespace weft::files {
namespace {

/// The header of the largest shape takes some 400 bytes, but writers pad it to align the data.
constexpr std::uint32_t max_header_bytes = 1 << 20;
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr char foreign_order = native_order == '<' ? '>' : '<';

/// NumPy has no bf16. Two raw bytes are what it writes for the bfloat16 of ml_dtypes, which JAX uses.
std::string type_code(DType dtype) {
  // The first letter of each of weft's other names is NumPy's for that kind.
  return fmt::format("{}{}", dtype == bf16 ? 'V' : to_string(dtype).front(), size_of(dtype));
}

DType dtype_of_code(std::string_view code) {
  for (std::size_t i = 0; i < ir::dtype_table.size(); ++i) {
    if (const auto dtype = static_cast<DType>(i); type_code(dtype) == code) return dtype;
  }
  switch (code.empty() ? '\0' : code.front()) {
    case 'O': fail("the array holds pickled Python objects, which weft never loads; save it with a numeric dtype");
    case 'S':
    case 'U': fail("the array holds text, and weft has only numbers");
    case 'M':
    case 'm': fail("the array holds dates or durations; save it as int64");
    default: fail("weft has no dtype for NumPy's {}", quote(code));
  }
}

struct Header {
  DType dtype;
  bool swapped;
  bool fortran_order;
  Shape shape;
};

/// Reads as much of Python's syntax as headers use.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortran_order;
    std::optional<Shape> shape;
    items("{", "}", [&] {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        if (accept("[")) fail("the array has named fields; save each field as an array of its own");
        descr = string();
      } else if (key == "fortran_order") {
        fortran_order = accept("True");
        if (!*fortran_order) expect("False");
      } else if (key == "shape") {
        shape = Shape();
        items("(", ")", [&] { add_extent(*shape); });
      } else {
        fail("the header has an unknown key, {}", quote(key));
      }
    });
    if (!descr || !fortran_order || !shape) fail("the header lacks one of descr, fortran_order and shape");
    const bool has_order = descr->find_first_of("<>|=") == 0;
    return {dtype_of_code(descr->substr(has_order)), descr->starts_with(foreign_order), *fortran_order, *shape};
  }

 private:
  [[noreturn]] void refuse(std::string_view expected) const {
    fail("the header is damaged: expected {} at {}", expected, quote(rest_));
  }

  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(quote(token));
  }

  void items(std::string_view open, std::string_view close, const auto& item) {
    expect(open);
    while (!accept(close)) {
      item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view string() {
    const char mark = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    const std::size_t length = rest_.find(mark);
    if (mark == '\0' || length == std::string_view::npos) refuse("a string");
    return std::exchange(rest_, rest_.substr(length + 1)).substr(0, length);
  }

  void add_extent(Shape& shape) {
    skip_space();
    std::int64_t extent = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
    if (error != std::errc() || extent < 0) refuse("an extent");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2's long
    if (shape.size() == max_rank) fail("the array has more than {} axes", max_rank);
    shape.push_back(extent);
  }

  std::string_view rest_;
};

std::string take(Source& source, std::size_t count) {
  if (count > source.remaining()) fail("the file is truncated: it ends inside its header");
  std::string text(count, '\0');
  source.read(std::as_writable_bytes(std::span(text)));
  return text;
}

Header read_header(Source& source) {
  if (take(source, npy_magic.size()) != npy_magic) fail("this does not start as a .npy file does");
  const std::string version = take(source, 2);
  const int major = static_cast<std::uint8_t>(version[0]), minor = static_cast<std::uint8_t>(version[1]);
  if (major < 1 || major > 3 || minor != 0) fail("the format's version is {}.{}, not 1.0, 2.0 or 3.0", major, minor);
  std::uint32_t length = 0;
  for (int shift = 0; const char byte : take(source, major == 1 ? 2 : 4)) {
    length |= std::uint32_t{static_cast<std::uint8_t>(byte)} << std::exchange(shift, shift + 8);
  }
  if (length > max_header_bytes) fail("the header takes {} bytes, and the limit is {}", length, max_header_bytes);
  return HeaderParser(take(source, length)).parse();
}

template <class Word>
void swap_each(std::span<std::byte> bytes, const auto& swapped) {
  for (Word& word : std::span(reinterpret_cast<Word*>(bytes.data()), bytes.size() / sizeof(Word))) word = swapped(word);
}

void swap_bytes(std::span<std::byte> bytes, std::size_t width) {
  if (width == 2) swap_each<std::uint16_t>(bytes, [](auto word) { return __builtin_bswap16(word); });
  if (width == 4) swap_each<std::uint32_t>(bytes, [](auto word) { return __builtin_bswap32(word); });
  if (width == 8) swap_each<std::uint64_t>(bytes, [](auto word) { return __builtin_bswap64(word); });
}

}  // namespace

Tensor read_npy(Source& source, const LoadOptions& options) {
  auto [dtype, swapped, fortran_order, shape] = read_header(source);
  detail::check_shape("the array is too large", shape);
  const std::uint64_t bytes = ir::size_of(shape) * size_of(dtype);
  if (bytes > source.remaining()) {
    fail("the file is truncated: shape {} of {} takes {} bytes, and {} are there", shape, dtype, bytes,
         source.remaining());
  }
  check_size(fmt::format("shape {} of {}", shape, dtype), static_cast<double>(bytes), options);

  if (fortran_order) std::reverse(&shape[0], &shape[0] + shape.size());
  const Tensor array = empty(shape, dtype);
  source.read(bytes_of(array));
  if (swapped) swap_bytes(bytes_of(array), size_of(ir::part_of(dtype)));
  return fortran_order ? array.to(options.device).T() : array.to(options.device);
}

std::string npy_header(const Tensor& tensor) {
  constexpr std::size_t alignment = 64, before_dict = npy_magic.size() + 4;
  const std::string dict =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                  size_of(tensor.dtype()) == 1 ? '|' : native_order, type_code(tensor.dtype()), tensor.shape());
  const std::size_t length = ir::round_up(before_dict + dict.size() + 1, alignment) - before_dict;
  const std::string version_and_length{1, 0, static_cast<char>(length), static_cast<char>(length >> 8)};
  return fmt::format("{}{}{:{}}\n", npy_magic, version_and_length, dict, length - 1);
}

}  // namespace weft::files
