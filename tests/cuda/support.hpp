// What the CUDA tests share: the driver as an application calls it, new processes, and the real compiler's output.
#pragma once

#include <cuda.h>
#include <doctest/doctest.h>

#include <functional>
#include <source_location>
#include <string>
#include <string_view>

#include "shim/real_nvrtc.hpp"

namespace test {

/// A function of whichever driver the loader finds. The tests link none, so that they start where there is none.
#define DRIVER(function) reinterpret_cast<decltype(&(function))>(::test::driver_symbol(DOCTEST_TOSTR(function)))
void* driver_symbol(const char* name);
/// Throws unless it is a success.
void succeed(CUresult result);

/// Keeps a GPU's primary context current on this thread, as the CUDA runtime would.
class CurrentContext {
 public:
  explicit CurrentContext(int gpu = 0);
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext();
};

CUcontext current_context();

/// A stream of the application's own on GPU 0, which does not wait for the null stream.
class OwnStream {
 public:
  OwnStream();
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;
  ~OwnStream();

  CUstream handle() const { return handle_; }
  bool is_idle() const;

 private:
  CUstream handle_ = nullptr;
};

/// A graph of the application's own, captured from what `body` puts on the stream, in the strictest mode.
class OwnGraph {
 public:
  OwnGraph(const OwnStream& stream, const std::function<void()>& body);
  OwnGraph(const OwnGraph&) = delete;
  OwnGraph& operator=(const OwnGraph&) = delete;
  ~OwnGraph();

  void launch(const OwnStream& stream) const;

 private:
  CUgraphExec instance_ = nullptr;
};

/// For what a real driver does on a thread of its own, a moment later.
bool comes_true(const std::function<bool()>& condition);

/// Starts this test case again in a new process, with `environment` (`NAME=value ...`), where `body` runs and then
/// `exit`. Gives what that printed, and then "exit 0" or the like, or "signal 6" or the like.
std::string in_new_process(const std::function<void()>& body, std::string_view environment = "",
                           std::source_location call = std::source_location::current());
bool is_new_process();

/// The message of the exception that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

/// The PTX, and the assembler's report, for an H100.
shim::Compilation compile_for_hopper(const std::string& source);

int occurrences(std::string_view text, std::string_view part);

}  // namespace test

#define CHECK_HAS(text, part)                                                            \
  do {                                                                                   \
    const std::string whole = (text);                                                    \
    CHECK_MESSAGE(::test::occurrences(whole, part) > 0, "no \"", part, "\" in ", whole); \
  } while (false)
