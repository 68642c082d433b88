// Images in a terminal. A character is two pixels high: half blocks in colour, or else one of ten densities of ink.
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "dsl/files/file.hpp"
#include "dsl/files/image.hpp"

namespace weft {
namespace {

using files::Colour, files::Image, files::Screen;
using Colours = Terminal::Colours;

constexpr std::string_view densities = " .:-=+*#%@";
/// Beyond this, a small matrix would only fill the screen.
constexpr double most_zoom = 4;

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// The nearest of xterm's cube of 6 x 6 x 6 colours and its 24 greys.
int nearest_index(const Colour& colour) {
  const int grey = std::clamp(((colour[0] + colour[1] + colour[2]) / 3 - 3) / 10, 0, 23);
  int cube = 0, cube_error = 0, grey_error = 0;
  for (const int channel : std::span(colour).first(3)) {
    const int step = channel < 48 ? 0 : std::max((channel - 35) / 40, 1);
    const int off_cube = channel - (step == 0 ? 0 : 55 + 40 * step), off_grey = channel - (8 + 10 * grey);
    cube = 6 * cube + step;
    cube_error += off_cube * off_cube;
    grey_error += off_grey * off_grey;
  }
  return grey_error < cube_error ? 232 + grey : 16 + cube;
}

/// `layer` is 3 for the ink and 4 for the paper.
std::string escape(Colours colours, int layer, std::optional<Colour> colour) {
  if (!colour) return fmt::format("\x1b[{}9m", layer);
  if (colours == Colours::indexed) return fmt::format("\x1b[{}8;5;{}m", layer, nearest_index(*colour));
  return fmt::format("\x1b[{}8;2;{};{};{}m", layer, (*colour)[0], (*colour)[1], (*colour)[2]);
}

/// The pixels of an axis that part `index` of `parts` covers: at least one.
std::pair<std::int64_t, std::int64_t> share(std::int64_t extent, std::int64_t parts, std::int64_t index) {
  const std::int64_t begin = index * extent / parts;
  return {begin, std::max((index + 1) * extent / parts, begin + 1)};
}

/// The mean colour of one cell of a grid laid over the image, unless it is mostly clear or below the last row.
std::optional<Colour> mean_colour(const Image& image, std::int64_t rows, std::int64_t columns, std::int64_t row,
                                  std::int64_t column) {
  if (row >= rows) return {};
  const auto [top, bottom] = share(image.rows, rows, row);
  const auto [left, right] = share(image.columns, columns, column);
  std::array<std::int64_t, 3> sums{};
  std::int64_t weight = 0;
  for (std::int64_t y = top; y < bottom; ++y) {
    for (const Colour& pixel : std::span(image.pixels).subspan(y * image.columns + left, right - left)) {
      for (int channel = 0; channel < 3; ++channel) sums[channel] += pixel[channel] * pixel[3];
      weight += pixel[3];
    }
  }
  if (weight < 128 * (bottom - top) * (right - left)) return {};
  const auto mean = [&](int channel) { return static_cast<std::uint8_t>((sums[channel] + weight / 2) / weight); };
  return Colour{mean(0), mean(1), mean(2), 255};
}

std::string_view density_of(std::optional<Colour> colour) {
  if (!colour) return "?";
  const double luma = 0.2126 * (*colour)[0] + 0.7152 * (*colour)[1] + 0.0722 * (*colour)[2];
  return densities.substr(static_cast<std::size_t>(luma / 256 * densities.size()), 1);
}

void draw(Screen& screen, const Image& image, const Terminal& terminal) {
  // One line is for the key, and one for the prompt.
  double zoom = std::min({most_zoom, std::max(terminal.columns, 1) / static_cast<double>(image.columns),
                          2 * (std::max(terminal.rows, 3) - 2.0) / static_cast<double>(image.rows)});
  // Equal elements then get equal blocks, and those of a plain picture get whole lines.
  if (zoom > 1) zoom = zoom >= 2 ? 2 * std::floor(zoom / 2) : 1;
  const std::int64_t columns = std::max(std::lround(zoom * static_cast<double>(image.columns)), 1L);
  const std::int64_t rows = std::max(std::lround(zoom * static_cast<double>(image.rows)), 1L), lines = (rows + 1) / 2;
  for (std::int64_t line = 0; line < lines; ++line) {
    for (std::int64_t column = 0; column < columns; ++column) {
      if (terminal.colours == Colours::off) {
        screen.put(density_of(mean_colour(image, lines, columns, line, column)));
        continue;
      }
      const auto upper = mean_colour(image, rows, columns, 2 * line, column);
      const auto lower = mean_colour(image, rows, columns, 2 * line + 1, column);
      if (upper) {
        screen.put("▀", upper, lower);
      } else {
        screen.put(lower ? "▄" : " ", lower);
      }
    }
    screen.end_line();
  }
}

void draw_key(Screen& screen, const files::Range& range, Colormap colormap, const Terminal& terminal) {
  int digits = 4;
  const auto label = [&](double value) { return fmt::format("{:.{}g}", value, digits); };
  while (range.low != range.high && label(range.low) == label(range.high)) ++digits;
  screen.put(label(range.low) + " ");
  if (terminal.colours == Colours::off) {
    screen.put(fmt::format("[{}]", densities));
  } else {
    constexpr int steps = 16;
    for (int i = 0; i < steps; ++i) screen.put("█", files::colour_in(colormap, i / (steps - 1.0)));
  }
  screen.put(" " + label(range.high));
  screen.end_line();
}

}  // namespace

void Screen::put(std::string_view text, std::optional<Colour> ink, std::optional<Colour> paper) {
  if (colours_ != Colours::off) {
    if (ink != std::exchange(ink_, ink)) text_ += escape(colours_, 3, ink);
    if (paper != std::exchange(paper_, paper)) text_ += escape(colours_, 4, paper);
  }
  text_ += text;
}

void Screen::end_line() {
  text_.erase(text_.find_last_not_of(' ') + 1);
  put("\n");
}

Terminal terminal_of(int descriptor) {
  Terminal terminal;
  if (isatty(descriptor) == 0) return terminal;
  if (winsize size{}; ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && size.ws_row > 0) {
    terminal = {size.ws_col, size.ws_row};
  }
  if (environment("NO_COLOR").empty() && !environment("TERM").empty() && environment("TERM") != "dumb") {
    const std::string_view depth = environment("COLORTERM");
    terminal.colours = depth == "truecolor" || depth == "24bit" ? Colours::rgb : Colours::indexed;
  }
  return terminal;
}

std::string imshow(const Expr& image, const Terminal& terminal, const Shading& shading) {
  const DefaultFloatMode mode;
  const Colormap colormap =
      terminal.colours == Colours::off ? Colormap::gray : shading.colormap.value_or(Colormap::viridis);
  const Image pixels = files::about("imshow", [&] { return Image(image, {colormap, shading.low, shading.high}); });
  Screen screen(terminal);
  draw(screen, pixels, terminal);
  const bool all_nan = std::ranges::all_of(pixels.pixels, [](const Colour& pixel) { return pixel[3] == 0; });
  if (pixels.range && !all_nan) draw_key(screen, *pixels.range, colormap, terminal);
  return screen.text();
}

}  // namespace weft
