// The progress bar.
#include "progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "session.hpp"

namespace repl {

void show_progress(const weft::TuningProgress& progress) {
  constexpr int width = 20;
  const auto& [kernel, tried, candidates, best, speedup] = progress;
  const std::string_view erase = isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "";
  if (tried == candidates) {
    const std::string winner = best == weft::Schedule()
                                   ? "the default is best"
                                   : fmt::format("{} is {:.2f} times as fast", to_string(best), speedup);
    report(fmt::format("{}{}: {}", erase, kernel, winner));
  } else if (!erase.empty()) {
    std::fflush(stdout);
    fmt::print(stderr, "{}[{:<{}}] {:.50}", erase, std::string(width * tried / candidates, '#'), width, kernel);
  }
}

}  // namespace repl
