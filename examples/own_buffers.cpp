// weft inside an application: it works on the application's own array of structs, in place.
//   own_buffers [--device DEVICE]
#include <iostream>
#include <vector>

#include <weft/weft.hpp>

#include "device_option.hpp"

using weft::Expr, weft::Tensor, weft::all;

struct Ball {
  float height;
  float speed;
  float bounciness;
};

// Traced at the first call. `dt` is an argument of the kernel, so a new value compiles nothing.
const auto fall = weft::jit([](const Expr& height, const Expr& speed, const Expr& bounciness, const Expr& dt) {
  const Expr faster = speed - 9.81 * dt;
  const Expr lower = height + (speed + faster) / 2 * dt;
  return std::tuple(maximum(lower, 0), where(lower < 0, -bounciness * faster, faster));
});

int main(int argc, char** argv) try {
  const weft::Device device = take_device_option(argc, argv);
  std::vector<Ball> balls{{20, 0, 0.5}, {1, 0, 0}, {0, 10, 1}, {1.25, 0, 0.9}};

  // A matrix with a row for each ball, over the vector's memory. On the CPU `to` copies nothing either.
  const Tensor borrowed = weft::borrow(&balls[0].height, {balls.size(), sizeof(Ball) / sizeof(float)});
  const Tensor state = borrowed.to(device);
  const Tensor height = state(all, 0), speed = state(all, 1), bounciness = state(all, 2);

  for (int frame = 0; frame < 100; ++frame) fall.into({height, speed}, height, speed, bounciness, 0.01);
  if (device != weft::cpu()) borrowed.assign(state.to(weft::cpu()));

  for (const Ball& ball : balls) std::cout << "after 1 s: height " << ball.height << ", speed " << ball.speed << '\n';
  std::cout << "mean height " << mean(height).item<float>() << '\n';
} catch (const weft::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
