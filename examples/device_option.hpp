// The one option that the C++ examples share.
#pragma once

#include <string_view>

#include <weft/device.hpp>

/// The device after a leading `--device`, both of which it takes off the arguments; or else the CPU.
inline weft::Device take_device_option(int& argc, char**& argv) {
  if (argc < 3 || std::string_view(argv[1]) != "--device") return weft::cpu();
  argc -= 2;
  argv += 2;
  return weft::parse_device(argv[0]);
}
