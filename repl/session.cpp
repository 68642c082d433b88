// Running scripts, and stopping them.
#include "session.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

namespace repl {
namespace {

void check_output() {
  if (std::ferror(stdout) == 0) return;
  const int cause = errno;
  std::clearerr(stdout);
  throw weft::Error("cannot write the output: " + std::generic_category().message(cause));
}

void write_output(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  check_output();
}

/// While it lives, SIGINT interrupts an interpreter, unless this process was started with that signal ignored.
class Interruptible {
 public:
  explicit Interruptible(weft::Interpreter& interpreter) {
    target_ = &interpreter;
    signals_ = 0;
    previous_ = std::signal(SIGINT, handle);
    if (previous_ == SIG_IGN) std::signal(SIGINT, SIG_IGN);
  }
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible() { std::signal(SIGINT, previous_); }

 private:
  static void handle(int /*signal*/) {
    target_.load()->interrupt();
    if (++signals_ < 2) return;
    constexpr std::string_view warning = "\nweft: waiting for a kernel to end; Ctrl-C once more quits\n";
    [[maybe_unused]] const auto written = write(STDERR_FILENO, warning.data(), warning.size());
    std::signal(SIGINT, SIG_DFL);
  }

  static inline std::atomic<weft::Interpreter*> target_;
  static inline std::atomic<int> signals_;
  decltype(SIG_DFL) previous_;
};

weft::Interpreter::Options options_for(const CommandLine& line) {
  weft::Interpreter::Options options;
  options.device = weft::parse_device(line.device);
  options.argv = line.argv;
  options.output = write_output;
  options.terminal = [] { return weft::terminal_of(STDOUT_FILENO); };
  return options;
}

}  // namespace

void report(std::string_view message) {
  std::fflush(stdout);
  std::fputs(fmt::format("{}{}", message, message.ends_with('\n') ? "" : "\n").c_str(), stderr);
}

void flush_output() {
  std::fflush(stdout);
  check_output();
}

Session::Session(const CommandLine& line) : interpreter_(options_for(line)) {}

Outcome Session::run(std::string_view text, std::string_view file, weft::Interpreter::Echo echo) {
  const Interruptible interruptible(interpreter_);
  try {
    const std::optional<int> status = interpreter_.run(text, file, echo);
    // A GPU reports a bad index only when it is waited for.
    weft::synchronize();
    flush_output();
    return status ? Outcome{Outcome::Kind::exited, *status} : Outcome{};
  } catch (const weft::ScriptError& error) {
    const bool interrupted = error.details().interrupted;
    // The terminal has echoed ^C.
    report(interrupted && isatty(STDERR_FILENO) != 0 ? '\n' + std::string(error.what()) : error.what());
    return {interrupted ? Outcome::Kind::interrupted : Outcome::Kind::failed};
  } catch (const std::exception& error) {
    report(fmt::format("{}: {}", file, error.what()));
    return {Outcome::Kind::failed};
  }
}

}  // namespace repl
