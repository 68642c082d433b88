// Pictures in the terminal, and PNG files.
#include <png.h>

#include <algorithm>

#include "files.hpp"
#include "oracle/random.hpp"

namespace test {
namespace {

using namespace weft;
using Bytes = std::vector<std::uint8_t>;

constexpr Terminal small{20, 8}, rgb{20, 8, Terminal::Colours::rgb};

/// Red, green, blue and opacity, as libpng reads them back.
Bytes pixels_of(const Expr& x, const Shading& shading = {}) {
  const Scratch scratch;
  save_png(scratch.path("a.png"), x, shading);
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  REQUIRE(png_image_begin_read_from_file(&png, scratch.path("a.png").c_str()) != 0);
  CHECK(Shape{png.height, png.width} == Shape{x.shape(0), x.shape(1)});
  png.format = PNG_FORMAT_RGBA;
  Bytes pixels(PNG_IMAGE_SIZE(png));
  REQUIRE(png_image_finish_read(&png, nullptr, pixels.data(), 0, nullptr) != 0);
  return pixels;
}

/// The characters of the longest line, and the number of lines.
std::pair<int, int> extent_of(const std::string& text) {
  int widest = 0, width = 0;
  for (const char byte : text) {
    width = byte == '\n' ? 0 : width + ((byte & 0xc0) != 0x80);
    widest = std::max(widest, width);
  }
  return {widest, std::ranges::count(text, '\n')};
}

TEST_CASE("a chart has axes with round values, and gaps for what is not finite") {
  CHECK(plot(tensor(f64, {0, 3, nan, 1, 1}), small) ==
        "3 ┤   ⢠⠂\n"
        "2 ┤  ⡰⠁\n"
        "1 ┤⢀⠜          ⠐⠒⠒⠒⠒\n"
        "0 ┤⠊\n"
        "  └┬───────┬───────┬\n"
        "   0       2       4\n");
  CHECK(plot(tensor(f64, {0.5, 1.5}), matrix(f64, {{0, 3}, {3, 2}}), small, Marks::points) ==
        "3 ┤o               *\n"
        "2 ┤                o\n"
        "1 ┤\n"
        "0 ┤*\n"
        "  └┬───────┬───────┬\n"
        "  0.5     1.0    1.5\n"
        "   column  0 *  1 o\n");
  CHECK(plot(tensor(f64, {1, 2}), rgb).c_str() == doctest::Contains("\x1b[38;2;0;135;255m"));
}

TEST_CASE("an image is drawn in densities, or in coloured half blocks") {
  const Tensor x = matrix(f64, {{0, 5, 10}, {nan, 10, 0}});
  CHECK(imshow(x, {6, 8}) == "  ++@@\n??@@\n0 [ .:-=+*#%@] 10\n");
  CHECK(imshow(x, {6, 8}, {.high = 5}).starts_with("  @@@@\n"));
  CHECK(imshow(x(all, slice(0, 1)), {1, 8, Terminal::Colours::rgb}, {Colormap::gray, 0, 1})
            .starts_with("\x1b[38;2;0;0;0m▀\x1b[39m\n0 "));
  CHECK(imshow(tensor(f64, {1, 0, 0, 0.5, 0.5, 0.5}).reshape({2, 1, 3}), {1, 8, Terminal::Colours::indexed}) ==
        "\x1b[38;5;196m\x1b[48;5;244m▀\x1b[39m\x1b[49m\n");
  // Stripes that are too fine to show become their mean.
  CHECK(imshow(tabulate(f64, {4, 4}, [](std::int64_t i) { return i % 2; }), {2, 8}).starts_with("++\n"));
}

TEST_CASE("pictures of any values fit the terminal") {
  Random random(3);
  for (int trial = 0; trial < 200; ++trial) {
    const Terminal terminal{static_cast<int>(random.between(60, 200)), static_cast<int>(random.between(8, 60))};
    const double scale = random.one_of({0.0, 5e-324, 1e-16, 1.0, 1e9, 1.79e308}), offset = random.one_of({0.0, 0.3});
    const Shape shape{random.between(1, 150), random.between(1, trial % 2 == 0 ? 3 : 150)};
    const Tensor x = tabulate(f64, shape, [&](std::int64_t i) {
      return i > 0 && random.percent(2) ? random.one_of({nan, inf}) : offset + random.between(-9, 9) / 9.0 * scale;
    });
    for (const std::string& picture : {plot(x, terminal), imshow(x, terminal)}) {
      INFO(picture);
      const auto [columns, lines] = extent_of(picture);
      CHECK(columns <= terminal.columns);
      CHECK(lines < terminal.rows);
    }
  }
}

TEST_CASE("a PNG file holds the colours of a matrix, or of an image") {
  CHECK(pixels_of(matrix(f64, {{-1, 3, nan}})) == Bytes{0x44, 0x01, 0x54, 255, 0xfd, 0xe7, 0x25, 255, 0, 0, 0, 0});
  CHECK(pixels_of(matrix(f64, {{-inf}, {2}}), {parse_colormap("gray"), 0, 10}) == Bytes{0, 0, 0, 255, 51, 51, 51, 255});
  CHECK(pixels_of(matrix(u8, {{7, 200}})) == Bytes{7, 7, 7, 255, 200, 200, 200, 255});
  CHECK(pixels_of(tensor(u8, {1, 2, 3, 4}).reshape({1, 1, 4})) == Bytes{1, 2, 3, 4});
  CHECK(pixels_of(tensor(f64, {-1, 0.2, 2}).reshape({1, 1, 3})) == Bytes{0, 51, 255, 255});
}

TEST_CASE("what cannot be drawn") {
  CHECK_REFUSED(plot, tensor(f64, {nan}));
  CHECK_REFUSED(plot, tensor(f64, {}));
  CHECK_REFUSED(plot, iota(f64, {2}), iota(f64, {3}));
  CHECK_REFUSED(plot, empty({2}, c64));
  CHECK_REFUSED(plot, arange(std::int64_t{1} << 40));
  CHECK_REFUSED(imshow, iota(f64, {4}));
  CHECK_REFUSED(imshow, iota(f64, {2, 2, 2}));
  CHECK_REFUSED(imshow, iota(f64, {2, 2}), {}, {.low = 2, .high = 1});
  CHECK_ERROR_HAS("go from 0 to 1, and these reach 200", pixels_of(full({1, 1, 3}, 200.0)));
  CHECK(imshow(full({1, 1}, nan)) == "????\n????\n");
  CHECK_ERROR_HAS("viridis", parse_colormap("jet"));
  CHECK_ERROR_HAS("1,000,000", pixels_of(full({1, 2'000'000}, 1.0)));
}

}  // namespace
}  // namespace test
