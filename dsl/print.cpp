// Printing takes three steps: read the elements that will show, spell them all to one width, and lay out the words.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <ostream>
#include <utility>

#include <weft/print.hpp>

#include "dsl/digits.hpp"
#include "dsl/recording.hpp"
#include "ir/float_mode.hpp"

namespace weft {
namespace {

using detail::Digits;
using Words = std::vector<std::string>;

constexpr std::int64_t max_shown = 1 << 24;
/// Stands for the positions that are left out of an axis.
constexpr std::int64_t gap = -1;

/// For each axis, the positions that show.
using Outline = std::vector<std::vector<std::int64_t>>;

Outline outline_of(const Tensor& x, const PrintOptions& options) {
  if (std::min<std::int64_t>({options.precision, options.threshold, options.edgeitems, options.linewidth}) < 0) {
    fail("print: precision {}, threshold {}, edgeitems {} and linewidth {} must not be negative", options.precision,
         options.threshold, options.edgeitems, options.linewidth);
  }
  const std::int64_t edge = options.edgeitems;
  Outline outline;
  std::int64_t shown = 1;
  for (const std::int64_t extent : x.size() == 0 ? Shape{0} : x.shape()) {
    const bool elided = x.size() > options.threshold && extent > 2 * edge;
    shown *= elided ? std::max<std::int64_t>(2 * edge, 1) : extent;
    if (shown > max_shown) fail("print: shape {} would show more than {} elements", x.shape(), max_shown);
    std::vector<std::int64_t>& positions = outline.emplace_back();
    for (std::int64_t at = 0; at < (elided ? edge : extent); ++at) positions.push_back(at);
    if (!elided) continue;
    positions.push_back(gap);
    for (std::int64_t at = extent - edge; at < extent; ++at) positions.push_back(at);
  }
  return outline;
}

/// The elements that show, in row-major order, as real and imaginary parts. No kernel runs.
std::array<std::vector<ir::Bits>, 2> read_parts(const Tensor& x, const Outline& outline) {
  detail::Tracing::forbid("print");
  const bool whole = std::ranges::none_of(outline, [](const auto& axis) { return std::ranges::count(axis, gap) > 0; });
  const Tensor source = whole && x.is_contiguous() ? x.to(cpu()) : x;
  const detail::Array& array = detail::array_of(source);

  std::vector<std::int64_t> offsets{0};
  for (std::size_t axis = 0; axis < outline.size(); ++axis) {
    for (const std::int64_t outer : std::exchange(offsets, {})) {
      for (const std::int64_t at : outline[axis]) {
        if (at != gap) offsets.push_back(outer + at * array.strides[axis]);
      }
    }
  }
  backends::Backend& backend = backends::backend_for(array.device);
  const int bytes = ir::bytes_of(ir::part_of(array.dtype));
  std::array<std::vector<ir::Bits>, 2> parts;
  for (int part = 0; part < (ir::is_complex(array.dtype) ? 2 : 1); ++part) {
    for (const std::int64_t offset : offsets) {
      backend.copy({reinterpret_cast<std::byte*>(&parts[part].emplace_back()), cpu()},
                   {array.data + offset * ir::bytes_of(array.dtype) + part * bytes, array.device}, bytes);
    }
  }
  return parts;
}

std::string exact_text(DType dtype, ir::Bits bits) {
  if (dtype == bool_) return bits != 0 ? "True" : "False";
  return ir::format_value(dtype, bits);
}

bool needs_exponents(DType dtype, const std::vector<double>& values, const PrintOptions& options) {
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    least = std::min(least, std::abs(value));
    most = std::max(most, std::abs(value));
  }
  return most >= detail::first_with_exponent(dtype, 1e8) ||
         (!options.suppress && (least < detail::rounded(dtype, 1e-4) || detail::rounded(dtype, most / least) > 1000));
}

/// The points line up. Imaginary parts have a sign in front, and a `j` behind.
Words real_words(DType dtype, const std::vector<ir::Bits>& elements, const PrintOptions& options, bool imaginary) {
  std::vector<double> values;
  for (const ir::Bits bits : elements) values.push_back(ir::decode_real(dtype, bits));
  const bool exponents = needs_exponents(dtype, values, options);
  const auto sign = [&](double value) -> std::string {
    return std::signbit(value) && !std::isnan(value) ? "-" : imaginary ? "+" : "";
  };
  const auto digits = [&](double value, int most, int least) {
    return exponents ? detail::scientific(dtype, std::abs(value), most, least)
                     : detail::positional(dtype, std::abs(value), most);
  };

  int before = 0;
  int after = 0;
  int exponent_width = 3;
  int width = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) {
      width = std::max<int>(width, sign(value).size() + 3);
      continue;
    }
    const Digits each = digits(value, options.precision, 0);
    before = std::max<int>(before, sign(value).size() + each.whole.size());
    after = std::max<int>(after, each.fraction.size());
    if (std::abs(each.exponent) >= 100) exponent_width = 4;
  }
  const int tail = 1 + after + (exponents ? 1 + exponent_width : 0);
  width = std::max(width, before + tail);

  Words words;
  const std::string_view unit = imaginary ? "j" : "";
  for (const double value : values) {
    if (!std::isfinite(value)) {
      words.push_back(fmt::format("{:>{}}{}", sign(value) + (std::isnan(value) ? "nan" : "inf"), width, unit));
      continue;
    }
    const Digits each = digits(value, exponents ? after : options.precision, after);
    const std::string rest =
        exponents ? fmt::format(".{}e{:+0{}}", each.fraction, each.exponent, exponent_width) : '.' + each.fraction;
    words.push_back(
        fmt::format("{:>{}}{}{}{:{}}", sign(value) + each.whole, width - tail, rest, unit, "", tail - rest.size()));
  }
  return words;
}

/// All of one width.
Words words_for(const Tensor& x, const Outline& outline, const PrintOptions& options) {
  const DType dtype = ir::part_of(x.dtype());
  const auto [first, imaginary] = read_parts(x, outline);
  Words words;
  if (ir::is_real(dtype)) {
    words = real_words(dtype, first, options, false);
    for (std::size_t i = 0; const std::string& word : real_words(dtype, imaginary, options, true)) words[i++] += word;
    return words;
  }
  std::size_t width = dtype == bool_ && x.ndim() > 0 ? std::size("False") - 1 : 0;
  for (const ir::Bits bits : first) width = std::max(width, words.emplace_back(exact_text(dtype, bits)).size());
  for (std::string& word : words) word.insert(0, width - word.size(), ' ');
  return words;
}

/// Nests words in brackets, and wraps the lines.
class Layout {
 public:
  Layout(const Tensor& x, const PrintOptions& options, std::string_view prefix, std::string_view comma)
      : outline_(outline_of(x, options)), words_(words_for(x, outline_, options)), comma_(comma), text_(prefix) {
    // There must be room for the closing brackets, and for the parenthesis that matches the prefix's.
    const std::int64_t width = options.linewidth - x.ndim() - (prefix.empty() ? 0 : 1);
    if (outline_.empty()) {
      text_ += words_.front();
    } else {
      write(0, prefix.size() + 1, width);
    }
  }

  std::string text() && { return std::move(text_); }

 private:
  std::size_t column() const { return text_.size() - (text_.rfind('\n') + 1); }

  void write(std::size_t axis, std::size_t indent, std::int64_t width) {
    const std::size_t inner_axes = outline_.size() - axis - 1;
    text_ += '[';
    for (const std::int64_t& at : outline_[axis]) {
      const std::string_view word = at == gap ? "..." : inner_axes == 0 ? std::string_view(words_[next_++]) : "";
      if (&at != outline_[axis].data()) {
        text_ += comma_;
        if (inner_axes == 0 && std::cmp_less_equal(column() + 1 + word.size(), width)) {
          text_ += ' ';
        } else {
          text_.erase(text_.find_last_not_of(' ') + 1);
          text_.append(std::max<std::size_t>(inner_axes, 1), '\n').append(indent, ' ');
        }
      }
      text_ += word;
      if (word.empty()) write(axis + 1, indent + 1, width);
    }
    text_ += ']';
  }

  Outline outline_;
  Words words_;
  std::size_t next_ = 0;
  std::string_view comma_;
  std::string text_;
};

std::string scalar_text(const Tensor& x) {
  const DefaultFloatEnvironment environment;
  if (x.size() != 1) fail("print: shape {} has {} elements, not 1", x.shape(), x.size());
  const DType dtype = ir::part_of(x.dtype());
  const auto [first, imaginary] = read_parts(x, {});
  if (!ir::is_real(dtype)) return exact_text(dtype, first.front());
  const double real = ir::decode_real(dtype, first.front());
  return imaginary.empty() ? detail::real_text(dtype, real)
                           : detail::complex_text(dtype, real, ir::decode_real(dtype, imaginary.front()));
}

}  // namespace

std::string to_string(const Tensor& x, const PrintOptions& options) {
  const DefaultFloatEnvironment environment;
  return x.ndim() == 0 ? scalar_text(x) : Layout(x, options, "", "").text();
}

std::string repr(const Tensor& x, const PrintOptions& options) {
  const DefaultFloatEnvironment environment;
  constexpr std::string_view prefix = "array(";
  const std::string text = Layout(x, options, prefix, ",").text();
  const DType dtype = x.dtype();
  std::string extras;
  if (x.size() > options.threshold || (x.size() == 0 && x.ndim() > 1)) extras = fmt::format("shape={}", x.shape());
  if (x.size() == 0 || (dtype != bool_ && dtype != i64 && dtype != f64 && dtype != c128)) {
    extras += fmt::format("{}dtype={}", extras.empty() ? "" : ", ", numpy_name(dtype));
  }
  if (extras.empty()) return text + ')';
  const std::size_t last_line = text.size() - (text.rfind('\n') + 1) + std::size(", )") - 1 + extras.size();
  if (std::cmp_less_equal(last_line, options.linewidth)) return fmt::format("{}, {})", text, extras);
  return fmt::format("{},\n{:{}}{})", text, "", prefix.size(), extras);
}

std::string scalar_repr(const Tensor& x) {
  const std::string text = scalar_text(x);
  if (x.dtype() == bool_) return fmt::format("np.{}_", text);
  return fmt::format("np.{}{}", numpy_name(x.dtype()), text.starts_with('(') ? text : '(' + text + ')');
}

std::ostream& operator<<(std::ostream& stream, const Tensor& x) { return stream << to_string(x); }

std::string_view numpy_name(DType dtype) {
  constexpr std::array<std::string_view, ir::dtype_table.size()> names{
      "bool",   "int8",    "int16",    "int32",   "int64",   "uint8",     "uint16",    "uint32",
      "uint64", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"};
  return names[static_cast<std::size_t>(dtype)];
}

}  // namespace weft
