// Colour maps, the pixels of an array, and PNG files.
#include "dsl/files/image.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>

#include "dsl/files/file.hpp"
#include "ir/dtype.hpp"

namespace weft {
namespace files {
namespace {

constexpr std::int64_t max_elements = 1 << 28;

struct Stops {
  std::string_view name;
  /// Evenly spaced, as 0xRRGGBB.
  std::array<std::uint32_t, 9> colours;
};

/// In the order of `Colormap`. The first three follow the public-domain maps of van der Walt and Smith, and the fourth
/// Moreland's.
constexpr std::array<Stops, 5> colormaps{{
    {"viridis", {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}},
    {"inferno", {0x000004, 0x210c4a, 0x57106e, 0x8a226a, 0xbc3754, 0xe45a31, 0xf98e09, 0xf9cb35, 0xfcffa4}},
    {"magma", {0x000004, 0x1d1147, 0x51127c, 0x832681, 0xb73779, 0xe75263, 0xfc8961, 0xfec488, 0xfcfdbf}},
    {"coolwarm", {0x3b4cc0, 0x6282ea, 0x8db0fe, 0xb8d0f9, 0xdddddd, 0xf5c4ad, 0xf4987a, 0xdd5f4b, 0xb40426}},
    {"gray", {}},
}};

std::uint8_t to_byte(double place) { return static_cast<std::uint8_t>(std::lrint(std::clamp(place, 0.0, 1.0) * 255)); }

Range range_to_shade(std::span<const double> values, const Shading& shading) {
  Range range = range_of(values).value_or(Range{});
  range.low = shading.low.value_or(std::min(range.low, shading.high.value_or(range.low)));
  range.high = shading.high.value_or(std::max(range.high, range.low));
  if (!std::isfinite(range.low) || !std::isfinite(range.high) || range.low > range.high) {
    fail("the range of shades, {} to {}, must be finite and in order", range.low, range.high);
  }
  return range;
}

std::vector<std::byte> encode_png(const Image& image) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = image.columns;
  png.height = image.rows;
  // Only the channels that say anything.
  const auto is_grey = [](const Colour& colour) { return colour[0] == colour[1] && colour[1] == colour[2]; };
  const bool grey = std::ranges::all_of(image.pixels, is_grey);
  const bool opaque = std::ranges::all_of(image.pixels, [](const Colour& colour) { return colour[3] == 255; });
  png.format = (grey ? 0 : PNG_FORMAT_FLAG_COLOR) | (opaque ? 0 : PNG_FORMAT_FLAG_ALPHA);
  std::vector<std::uint8_t> samples(PNG_IMAGE_SIZE(png));
  for (std::uint8_t* sample = samples.data(); const Colour& colour : image.pixels) {
    sample = std::copy_n(colour.begin(), grey ? 1 : 3, sample);
    if (!opaque) *sample++ = colour[3];
  }
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::vector<std::byte> bytes(size);
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, samples.data(), 0, nullptr) == 0) {
    fail("libpng: {}", png.message);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace

Colour colour_in(Colormap colormap, double place) {
  // Exactly linear, which nine rounded stops are not.
  if (colormap == Colormap::gray) return {to_byte(place), to_byte(place), to_byte(place), 255};
  const auto& stops = colormaps.at(static_cast<std::size_t>(colormap)).colours;
  const double position = place * (stops.size() - 1);
  const auto below = std::min(static_cast<std::size_t>(position), stops.size() - 2);
  const auto channel = [&](int shift) {
    const auto at = [&](std::size_t stop) { return (stops[stop] >> shift & 255) / 255.0; };
    return to_byte(std::lerp(at(below), at(below + 1), position - static_cast<double>(below)));
  };
  return {channel(16), channel(8), channel(0), 255};
}

double Range::place_of(double value) const {
  if (value < low || value > high) return value > high ? 1 : 0;
  if (low == high) return 0.5;
  // Halves do not overflow, but they lose the last bit of a subnormal.
  const double scale = std::isfinite(high - low) ? 1 : 0.5;
  return (value * scale - low * scale) / (high * scale - low * scale);
}

std::optional<Range> range_of(std::span<const double> values) {
  Range range{HUGE_VAL, -HUGE_VAL};
  for (const double value : values) {
    if (std::isfinite(value)) range = {std::min(range.low, value), std::max(range.high, value)};
  }
  return range.low <= range.high ? std::optional(range) : std::nullopt;
}

std::vector<double> values_to_draw(const Expr& x) {
  if (ir::is_complex(x.dtype())) fail("{} cannot be drawn; take abs, real, imag or angle", x.dtype());
  if (x.size() == 0) fail("shape {} has nothing to draw", x.shape());
  if (x.size() > max_elements) fail("shape {} has more than 2^28 elements; take every n-th", x.shape());
  return x.to_vector<double>();
}

Image::Image(const Expr& x, const Shading& shading) {
  const std::size_t channels = x.ndim() == 3 ? x.shape(2) : 1;
  if (x.ndim() != 2 && (x.ndim() != 3 || (channels != 1 && channels != 3 && channels != 4))) {
    fail("an image has shape (rows, columns), (rows, columns, 3) or (rows, columns, 4), and not {}", x.shape());
  }
  const std::vector<double> values = values_to_draw(x);
  rows = x.shape(0);
  columns = x.shape(1);
  pixels.resize(rows * columns);

  if (channels == 1) {
    range = range_to_shade(values, shading);
    std::array<Colour, 256> palette{};
    for (int i = 0; i < 256; ++i) palette[i] = colour_in(shading.colormap.value_or(Colormap::viridis), i / 255.0);
    std::ranges::transform(values, pixels.begin(), [&](double value) {
      return std::isnan(value) ? Colour{} : palette[to_byte(range->place_of(value))];
    });
    return;
  }
  const double full = ir::is_integer(x.dtype()) ? 255 : 1;
  // A little too much is clipped. Far too much is another scale, and would come out white.
  if (const double high = range_of(values).value_or(Range{}).high; high > 2 * full) {
    fail("colours of {} go from 0 to {}, and these reach {:g}; divide them, or convert to uint8", x.dtype(), full,
         high);
  }
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    const auto pixel = std::span(values).subspan(i * channels, channels);
    if (std::ranges::any_of(pixel, [](double value) { return std::isnan(value); })) continue;
    pixels[i][3] = 255;
    std::ranges::transform(pixel, pixels[i].begin(), [&](double value) { return to_byte(value / full); });
  }
}

}  // namespace files

Colormap parse_colormap(std::string_view name) {
  const auto found = std::ranges::find(files::colormaps, name == "grey" ? "gray" : name, &files::Stops::name);
  if (found == files::colormaps.end()) {
    fail("colormap: {} is not one of viridis, inferno, magma, coolwarm and gray", files::quote(name));
  }
  return static_cast<Colormap>(found - files::colormaps.begin());
}

void save_png(const std::string& path, const Expr& image, const Shading& shading) {
  files::about("save: " + path, [&] {
    // The limit of libpng, and so of most programs that would open the file.
    for (const std::int64_t extent : image.shape()) {
      if (extent > 1'000'000) fail("shape {} has a side of more than 1,000,000 pixels", image.shape());
    }
    files::Replacement file(path);
    const bool grey_levels = image.dtype() == u8 && !shading.colormap && !shading.low && !shading.high;
    file.write(files::encode_png({image, grey_levels ? Shading{Colormap::gray, 0, 255} : shading}));
    file.commit();
  });
}

}  // namespace weft
