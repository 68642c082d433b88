// Writes a matrix as CSV that reads back as the same values.
#include <algorithm>
#include <charconv>

#include "dsl/files/csv.hpp"
#include "dsl/files/csv_cell.hpp"
#include "ir/dtype.hpp"

namespace weft {
namespace {

class Writer {
 public:
  Writer(const files::Replacement& file, const CsvStyle& style) : file_(file), style_(style) {}

  void add_header() {
    // Quotes around them all tell names such as 2024 from values.
    const bool has_number =
        std::ranges::any_of(style_.names, [](const std::string& name) { return files::Readings(name).is_number(); });
    for (const std::string& name : style_.names) {
      const bool plain = !has_number && !name.empty() && name.find_first_of(",;\t |\"\r\n#") == std::string::npos &&
                         name.find(style_.delimiter) == std::string::npos;
      if (!plain) text_ += '"';
      for (const char letter : name) text_.append(letter == '"' ? 2 : 1, letter);
      if (!plain) text_ += '"';
      text_ += &name == &style_.names.back() ? '\n' : style_.delimiter;
    }
  }

  template <class Number>
  void add_rows(const Expr& x, std::int64_t width) {
    const Tensor host = files::on_host(x.astype(dtype_of<Number>));
    // With no delimiter in the file, a decimal comma would be taken for one.
    const bool quoted = width == 1 && style_.decimal == ',' && std::floating_point<Number>;
    for (std::int64_t column = 0; const Number value : std::span(host.data<const Number>(), host.size())) {
      std::array<char, 32> digits;
      char* end = std::to_chars(digits.begin(), digits.end(), value).ptr;
      if constexpr (std::floating_point<Number>) end = mark_as_real(digits.begin(), end);
      if (quoted) text_ += '"';
      text_.append(digits.begin(), end);
      if (quoted) text_ += '"';
      if (++column == width) column = 0;
      text_ += column == 0 ? '\n' : style_.delimiter;
      if (text_.size() >= 1 << 16) flush();
    }
    flush();
  }

 private:
  /// A whole real gets `.0`, as in Python, and NaN loses its sign.
  char* mark_as_real(char* start, char* end) const {
    const std::string_view text(start, end);
    if (text.ends_with("nan")) return std::copy_n("nan", 3, start);
    if (text.find_first_of(".ef") == std::string_view::npos) end = std::copy_n(".0", 2, end);
    std::replace(start, end, '.', style_.decimal);
    return end;
  }

  void flush() {
    file_.write(std::as_bytes(std::span(text_)));
    text_.clear();
  }

  const files::Replacement& file_;
  const CsvStyle& style_;
  std::string text_;
};

}  // namespace

void save_csv(const std::string& path, const Expr& x, const CsvStyle& style) {
  files::about("save: " + path, [&] {
    const DType dtype = x.dtype();
    const std::int64_t width = x.ndim() == 2 ? x.shape(1) : 1;
    if (x.ndim() > 2) fail("CSV holds a matrix, and not shape {}; reshape it, or use .npy", x.shape());
    if (ir::is_complex(dtype)) fail("CSV holds real numbers, and not {}; save the parts, or use .npy", dtype);
    if (!style.names.empty() && std::ssize(style.names) != width) {
      fail("there are {} names for {} columns", style.names.size(), width);
    }
    files::check_marks(style.delimiter, style.decimal);
    if (style.delimiter == style.decimal) fail("a decimal comma needs another delimiter, such as a semicolon");

    files::Replacement file(path);
    Writer writer(file, style);
    writer.add_header();
    if (dtype == f64) {
      writer.add_rows<double>(x, width);
    } else if (ir::is_real(dtype)) {
      writer.add_rows<float>(x, width);
    } else if (dtype == u64) {
      writer.add_rows<std::uint64_t>(x, width);
    } else {
      writer.add_rows<std::int64_t>(x, width);
    }
    file.commit();
  });
}

}  // namespace weft
