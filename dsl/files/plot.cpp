// Charts in a terminal, drawn in Braille patterns: each character has 2 x 4 dots.
#include <algorithm>
#include <cmath>

#include "dsl/files/file.hpp"
#include "dsl/files/image.hpp"

namespace weft {
namespace {

using files::Colour, files::Range, files::Screen;

constexpr int dots_across = 2, dots_down = 4;
constexpr int most_columns = 120, most_rows = 20;

/// Colours that show on both dark and light screens; and marks, which tell series apart where there is no colour.
struct Pen {
  Colour colour;
  std::string_view mark;
};
constexpr std::array<Pen, 6> pens{{{{0, 135, 255, 255}, "*"},
                                   {{255, 135, 0, 255}, "o"},
                                   {{0, 175, 95, 255}, "+"},
                                   {{215, 0, 95, 255}, "x"},
                                   {{175, 95, 255, 255}, "#"},
                                   {{0, 175, 175, 255}, "@"}}};

struct Tick {
  long double value;
  std::string label;
};

/// A range of values, and the round ones in it. It is held in long double, which takes any difference of doubles, and
/// any power of ten below one.
class Axis {
 public:
  Axis() = default;

  /// With at most `most` steps between ticks, of `finest` or more. The range grows to a tick that it nearly reaches.
  Axis(Range range, int most, long double finest = 0) : low_(range.low), high_(range.high) {
    if (low_ == high_) return;
    const long double least = std::max((high_ - low_) / most, finest);
    exponent_ = static_cast<int>(std::floor(std::log10(least)));
    const long double unit = std::pow(10.0L, exponent_);
    const int multiple = least <= unit ? 1 : least <= 2 * unit ? 2 : least <= 5 * unit ? 5 : 10;
    step_ = multiple * unit;
    exponent_ += multiple == 10;
    constexpr long double nearly = 0.25;
    low_ = std::min(low_, std::ceil(low_ / step_ - nearly) * step_);
    high_ = std::max(high_, std::floor(high_ / step_ + nearly) * step_);
  }

  /// Grows so that each tick lies in the middle of a row, and gives the rows that it then takes.
  int align_to_rows(int most) {
    if (step_ == 0) return 3;
    const long double row = step_ / std::max(std::floor((most - 1) * step_ / (high_ - low_) + slack), 1.0L);
    const long double bottom = std::round(low_ / row), top = std::round(high_ / row);
    low_ = (bottom - 0.5L) * row;
    high_ = (top + 0.5L) * row;
    return std::clamp(static_cast<int>(top - bottom) + 1, 1, most);
  }

  /// Which of `count` equal parts `value` lies in.
  int part_of(long double value, int count) const {
    const long double place = step_ == 0 ? 0.5L : (value - low_) / (high_ - low_);
    return std::clamp(static_cast<int>(place * count), 0, count - 1);
  }

  std::vector<Tick> ticks() const {
    if (step_ == 0) return {{low_, fmt::format("{:.6g}", low_)}};
    const int magnitude = static_cast<int>(std::floor(std::log10(std::max(-low_, high_))));
    const bool fixed = magnitude < 7 && magnitude > -5;
    const long double first = std::ceil(low_ / step_ - slack), last = std::floor(high_ / step_ + slack);
    std::vector<Tick> ticks;
    for (int i = 0; i <= last - first; ++i) {
      const long double value = (first + i) * step_;
      ticks.push_back({value, fixed        ? fmt::format("{:.{}f}", value, std::max(-exponent_, 0))
                              : value == 0 ? "0"
                                           : fmt::format("{:.{}e}", value, std::max(magnitude - exponent_, 0))});
    }
    return ticks;
  }

 private:
  /// Keeps a quotient that should be whole from being rounded the wrong way.
  static constexpr long double slack = 1e-9;

  long double low_ = 0, high_ = 0, step_ = 0;
  /// Of the step's leading digit.
  int exponent_ = 0;
};

struct Dot {
  int x, y;
};

/// Dot (0, 0) is at the bottom left, and so is character (0, 0).
class Canvas {
 public:
  Canvas(int columns, int rows) : columns_(columns), cells_(static_cast<std::size_t>(columns) * rows) {}

  void line(Dot from, Dot to, std::size_t pen) {
    const int steps = std::max({std::abs(to.x - from.x), std::abs(to.y - from.y), 1});
    for (int i = 0; i <= steps; ++i) {
      const auto between = [&](int a, int b) { return (2 * (a * (steps - i) + b * i) + steps) / (2 * steps); };
      set({between(from.x, to.x), between(from.y, to.y)}, pen);
    }
  }

  void put_row(Screen& screen, int row, bool as_marks) const {
    for (const auto [dots, pen] : std::span(cells_).subspan(static_cast<std::size_t>(row) * columns_, columns_)) {
      // U+2800 and the eight dots, in UTF-8.
      const std::string pattern{'\xe2', static_cast<char>(0xa0 | dots >> 6), static_cast<char>(0x80 | (dots & 63))};
      if (dots == 0) {
        screen.put(" ");
      } else {
        screen.put(as_marks ? pens[pen].mark : pattern, pens[pen].colour);
      }
    }
  }

 private:
  struct Cell {
    std::uint8_t dots = 0;
    std::uint8_t pen = 0;
  };

  void set(Dot dot, std::size_t pen) {
    constexpr std::uint8_t bits[dots_down][dots_across] = {{0x40, 0x80}, {0x04, 0x20}, {0x02, 0x10}, {0x01, 0x08}};
    Cell& cell = cells_[dot.y / dots_down * columns_ + dot.x / dots_across];
    cell.dots |= bits[dot.y % dots_down][dot.x % dots_across];
    cell.pen = pen;
  }

  int columns_;
  std::vector<Cell> cells_;
};

class Chart {
 public:
  /// `y` has a row for each of `x`, and a column for each series.
  Chart(std::vector<double> x, std::vector<double> y, const Terminal& terminal)
      : x_(std::move(x)), y_(std::move(y)), series_(y_.size() / x_.size()), terminal_(terminal) {
    const std::optional<Range> across = files::range_of(x_), up = files::range_of(y_);
    if (!across || !up) fail("no value is finite");
    // Below the chart come the axis, its labels, a key and the prompt.
    const int room = std::clamp(terminal.rows, 8, most_rows + 4) - 4;
    up_ = Axis(*up, std::max(room / 2, 3));
    rows_ = up_.align_to_rows(room);
    labels_.resize(rows_);
    for (const auto& [value, label] : up_.ticks()) {
      labels_[up_.part_of(value, rows_)] = label;
      margin_ = std::max(margin_, static_cast<int>(label.size()));
    }
    columns_ = std::max(std::clamp(terminal.columns, 0, most_columns) - margin_ - 2, 8);
    const bool whole = std::ranges::all_of(x_, [](double value) { return value == std::floor(value); });
    across_ = Axis(*across, std::max(columns_ / 8, 3), whole ? 1 : 0);
  }

  std::string draw(Marks marks) const {
    const Canvas canvas = trace(marks);
    const bool as_marks = series_ > 1 && terminal_.colours == Terminal::Colours::off;
    Screen screen(terminal_);
    for (int row = rows_ - 1; row >= 0; --row) {
      screen.put(fmt::format("{:>{}} {}", labels_[row], margin_, labels_[row].empty() ? "│" : "┤"));
      canvas.put_row(screen, row, as_marks);
      screen.end_line();
    }
    put_axis(screen);
    if (series_ > 1) put_key(screen, as_marks);
    return screen.text();
  }

 private:
  Canvas trace(Marks marks) const {
    Canvas canvas(columns_, rows_);
    std::vector<std::optional<Dot>> previous(series_);
    for (std::size_t i = 0; i < x_.size(); ++i) {
      for (std::size_t series = 0; series < series_; ++series) {
        const double y = y_[i * series_ + series];
        std::optional<Dot> dot;
        if (std::isfinite(x_[i]) && std::isfinite(y)) {
          dot = {across_.part_of(x_[i], columns_ * dots_across), up_.part_of(y, rows_ * dots_down)};
          canvas.line(previous[series].value_or(*dot), *dot, series % pens.size());
        }
        if (marks == Marks::lines) previous[series] = dot;
      }
    }
    return canvas;
  }

  /// A label is centred on its tick where there is room, and left out where it would touch the one before.
  void put_axis(Screen& screen) const {
    const int left = margin_ + 2;
    std::vector<bool> has_tick(columns_);
    std::string labels;
    for (const auto& [value, label] : across_.ticks()) {
      const int column = across_.part_of(value, columns_);
      const int length = static_cast<int>(label.size());
      const int start = std::min(left + column - length / 2, left + columns_ - length);
      if (start <= std::ssize(labels)) continue;
      labels.append(start - labels.size(), ' ').append(label);
      has_tick[column] = true;
    }
    screen.put(fmt::format("{:{}} └", "", margin_));
    for (const bool tick : has_tick) screen.put(tick ? "┬" : "─");
    screen.end_line();
    screen.put(labels);
    screen.end_line();
  }

  void put_key(Screen& screen, bool as_marks) const {
    screen.put(fmt::format("{:{}}  column", "", margin_));
    for (std::size_t series = 0; series < std::min(series_, pens.size()); ++series) {
      screen.put(fmt::format("  {} ", series));
      screen.put(as_marks ? pens[series].mark : "━━", pens[series].colour);
    }
    if (series_ > pens.size()) screen.put("  ...");
    screen.end_line();
  }

  std::vector<double> x_, y_;
  std::size_t series_;
  Terminal terminal_;
  Axis across_, up_;
  int rows_ = 0, columns_ = 0, margin_ = 1;
  /// For each row, from the bottom.
  std::vector<std::string> labels_;
};

std::string chart(const std::optional<Expr>& x, const Expr& y, const Terminal& terminal, Marks marks) {
  return files::about("plot", [&] {
    if (y.ndim() != 1 && y.ndim() != 2) fail("y is a vector or a matrix, and not shape {}", y.shape());
    if (x && x->shape() != Shape{y.shape(0)}) {
      fail("x needs shape ({},) to match y's {}, and has {}", y.shape(0), y.shape(), x->shape());
    }
    std::vector<double> ys = files::values_to_draw(y), xs;
    if (x) xs = files::values_to_draw(*x);
    while (std::ssize(xs) < y.shape(0)) xs.push_back(static_cast<double>(xs.size()));
    return Chart(std::move(xs), std::move(ys), terminal).draw(marks);
  });
}

}  // namespace

std::string plot(const Expr& y, const Terminal& terminal, Marks marks) { return chart({}, y, terminal, marks); }

std::string plot(const Expr& x, const Expr& y, const Terminal& terminal, Marks marks) {
  return chart(x, y, terminal, marks);
}

}  // namespace weft
