// Pictures of arrays: as text for a terminal, and as PNG files.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <weft/tensor.hpp>

namespace weft {

/// What a picture may use of the screen. Pictures are UTF-8, and end in a newline.
struct Terminal {
  enum class Colours : std::uint8_t { off, indexed, rgb };

  int columns = 80;
  int rows = 24;
  /// With `off` the text has no escape codes.
  Colours colours = Colours::off;
};

/// The terminal behind a file descriptor, minding `TERM`, `COLORTERM` and `NO_COLOR`; or `Terminal{}` if there is none.
WEFT_API Terminal terminal_of(int descriptor);

enum class Marks : bool { lines, points };

/// A chart of a vector, or of each column of a matrix, against its index or `x`. NaN and infinities leave gaps.
WEFT_API std::string plot(const Expr& y, const Terminal& terminal = {}, Marks marks = {});
WEFT_API std::string plot(const Expr& x, const Expr& y, const Terminal& terminal = {}, Marks marks = {});

enum class Colormap : std::uint8_t { viridis, inferno, magma, coolwarm, gray };
WEFT_API Colormap parse_colormap(std::string_view name);

/// How the values of a matrix become colours. NaN has none.
struct Shading {
  /// By default `viridis`.
  std::optional<Colormap> colormap{};
  /// The values at the two ends of the map; by default the least and the greatest finite ones.
  std::optional<double> low{}, high{};
};

// An image is a matrix, or has shape (rows, columns, 3 or 4) and holds red, green, blue and opacity: integers from 0 to
// 255, or reals from 0 to 1. Row 0 is at the top.

/// The image scaled to fit, above a key to its shades.
WEFT_API std::string imshow(const Expr& image, const Terminal& terminal = {}, const Shading& shading = {});
/// One pixel for each element. A `u8` matrix with no shading given is written as the grey levels that it holds.
WEFT_API void save_png(const std::string& path, const Expr& image, const Shading& shading = {});

}  // namespace weft
