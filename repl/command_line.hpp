// The command line of the weft program.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <weft/schedule.hpp>

namespace repl {

extern const std::string_view usage;

/// A fault in the command line, as against one in a script or its data.
struct UsageError : std::runtime_error {
  using runtime_error::runtime_error;
};

enum class Command : std::uint8_t {
  prompt,
  run_file,
  tune_file,
  run_code,
  run_input,
  info,
  cache_stats,
  cache_clear,
  help,
  version
};

struct CommandLine {
  Command command = Command::prompt;
  /// For `run_code`.
  std::string code;
  /// The script's own, with its name first.
  std::vector<std::string> argv;
  /// Well spelled, but perhaps not present.
  std::string device = "cpu";
  std::optional<weft::Schedule> schedule;
  bool stats = false;
};

/// Reads the words after the program's name, and puts the settings among them into force.
CommandLine parse_command_line(std::span<const std::string_view> words);

}  // namespace repl
