// Arrays as colours, for the terminal and for PNG files.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include <weft/pictures.hpp>

namespace weft::files {

/// Red, green, blue and opacity.
using Colour = std::array<std::uint8_t, 4>;

/// At a place from 0 to 1.
Colour colour_in(Colormap colormap, double place);

struct Range {
  double low = 0, high = 0;

  /// Where `value` lies, from 0 to 1. An empty range puts all that it holds in the middle.
  double place_of(double value) const;
};

/// Of the finite values, if there are any.
std::optional<Range> range_of(std::span<const double> values);

/// The elements in row-major order. Refuses complex numbers, and more elements than a picture has any use for.
std::vector<double> values_to_draw(const Expr& x);

struct Image {
  Image(const Expr& x, const Shading& shading);

  std::int64_t rows = 0, columns = 0;
  std::vector<Colour> pixels;
  /// What the ends of the colour map stand for, if one was used.
  std::optional<Range> range;
};

/// Text for a terminal, with an escape code only where the colours change.
class Screen {
 public:
  explicit Screen(const Terminal& terminal) : colours_(terminal.colours) {}

  /// A colour that is not given is the terminal's own.
  void put(std::string_view text, std::optional<Colour> ink = {}, std::optional<Colour> paper = {});
  /// Drops the spaces before it.
  void end_line();
  const std::string& text() const { return text_; }

 private:
  Terminal::Colours colours_;
  std::optional<Colour> ink_, paper_;
  std::string text_;
};

}  // namespace weft::files
