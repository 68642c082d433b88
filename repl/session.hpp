// An interpreter, joined to this process's output and to Ctrl-C.
#pragma once

#include <cstdint>
#include <string_view>

#include <weft/script.hpp>

#include "command_line.hpp"

namespace repl {

/// Writes a line to stderr, after all that was printed before it.
void report(std::string_view message);

/// Throws if anything that was printed could not be written.
void flush_output();

struct Outcome {
  enum class Kind : std::uint8_t { finished, failed, interrupted, exited };

  Kind kind = Kind::finished;
  /// For the process, if it ends with this.
  int status = kind == Kind::finished ? 0 : 1;
};

class Session {
 public:
  /// Throws if the device cannot be used.
  explicit Session(const CommandLine& line);

  const weft::Interpreter& interpreter() const { return interpreter_; }

  /// Reports any error. Ctrl-C stops the script at its next statement; a kernel cannot be stopped, so the third
  /// Ctrl-C ends the process.
  Outcome run(std::string_view text, std::string_view file, weft::Interpreter::Echo echo = {});

 private:
  weft::Interpreter interpreter_;
};

}  // namespace repl
