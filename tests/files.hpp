// Files for tests to write and read.
#pragma once

#include <fstream>
#include <iterator>

#include "support.hpp"

namespace test {

inline std::string contents_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

class Scratch {
 public:
  std::string path(std::string_view name) const { return folder_.path() + "/" + std::string(name); }

  /// Gives the path.
  std::string write(std::string_view name, std::string_view contents) const {
    std::ofstream(path(name), std::ios::binary) << contents;
    return path(name);
  }

 private:
  TemporaryFolder folder_;
};

}  // namespace test

/// Checks that the expression after `part` throws an error whose message holds it.
#define CHECK_ERROR_HAS(part, ...) CHECK(ERROR_OF(__VA_ARGS__).c_str() == doctest::Contains(part))
