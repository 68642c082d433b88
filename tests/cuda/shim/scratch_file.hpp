// Files in the shim's folder of the build tree.
#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

#include "fault.hpp"

namespace shim {

/// Empty if there is no such file.
inline std::string read_file(const std::filesystem::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(contents).str();
}

/// A file with a name that no other has had in this process, removed when this goes out of scope.
class ScratchFile {
 public:
  explicit ScratchFile(std::string_view extension, std::string_view contents = {}) {
    static std::atomic<int> count = 0;
    std::filesystem::create_directories(SHIM_CACHE);
    path_ = fmt::format("{}/scratch-{}-{}.{}", SHIM_CACHE, getpid(), count++, extension);
    if (!(std::ofstream(path_, std::ios::binary) << contents << std::flush)) fault("{} cannot be written", path_);
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { unlink(path_.c_str()); }

  const char* path() const { return path_.c_str(); }

 private:
  std::string path_;
};

}  // namespace shim
