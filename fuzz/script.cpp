// Fuzzes the script parser, and runs what it accepts for a moment. A script may ask for any memory or time, so pass
// -fork=1 -ignore_ooms=1 -ignore_timeouts=1.
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "input.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  std::string text(data, data + size);
  weft::Interpreter interpreter({});
  weft::Interpreter::is_incomplete(text + '\n');
  interpreter.completions(text);
  // All of it is parsed before the first line runs. Files and the process's settings are not the fuzzer's to touch.
  for (const char* name : {"load", "save", "set_"}) {
    if (text.find(name) != std::string::npos) text.insert(0, "assert False\n");
  }
  const std::jthread watchdog([&](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    while (!stop.stop_requested()) {
      std::condition_variable_any().wait_for(lock, stop, std::chrono::milliseconds(50), [] { return false; });
      interpreter.interrupt();
    }
  });
  interpreter.run(text, "input", weft::Interpreter::Echo::yes);
  return 0;
} catch (const weft::ScriptError& error) {
  require_no_internal_error(error);
  return 0;
}
