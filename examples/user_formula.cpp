// A formula that the application's user typed, compiled to a kernel and run on the application's data.
//   user_formula [--device DEVICE] [FORMULA]
#include <iostream>

#include <weft/formula.hpp>
#include <weft/weft.hpp>

#include "device_option.hpp"

int main(int argc, char** argv) try {
  const weft::Device device = take_device_option(argc, argv);
  const char* typed = argc > 1 ? argv[1] : "sum(price * qty * where(qty >= 10, 1 - discount, 1), axis=1)";

  // Three orders, of four products.
  const weft::Tensor price = weft::asarray({2.5, 10.0, 0.5, 40.0}, device);
  const weft::Tensor qty = weft::asarray({4, 1, 0, 0, 10, 0, 20, 1, 0, 0, 0, 3}, device).reshape({3, 4});

  // The text can name only these parameters and weft's functions. It can touch no file, and has limits on its size,
  // memory and work, so it need not be trusted.
  const auto score = weft::formula(typed, {"price", "qty", "discount"}, {.memory = 1 << 20, .work = 1'000'000});
  std::cout << typed << " = " << score(price, qty, 0.2) << '\n';
} catch (const weft::Error& error) {
  // For a mistake in the text this has the line, the column and a caret.
  std::cerr << error.what() << '\n';
  return 1;
}
