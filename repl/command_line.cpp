// Options may stand anywhere, even among a script's own arguments, which is more than getopt can express.
#include "command_line.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <optional>

#include <weft/accuracy.hpp>
#include <weft/error.hpp>
#include <weft/settings.hpp>

namespace repl {

const std::string_view usage = R"(usage: weft [OPTION...] [COMMAND]
Runs NumPy-style scripts as fused kernels, on the CPU or an NVIDIA GPU.

  weft                     the prompt; with input that is no terminal, runs that as a script
  weft repl                the prompt, whatever the input
  weft run FILE [ARG...]   runs a script, with FILE and the ARGs in argv
  weft tune FILE [ARG...]  runs it too, but first times the schedules of each kernel, and stores the best
  weft -c CODE [ARG...]    runs CODE
  weft info                the version, CPU, threads, BLAS, GPUs, cache folder and limits
  weft cache stats|clear   totals, or removes, the compiled kernels on disk

Options go anywhere before a --, and win over their variables.

  --device DEVICE     WEFT_DEVICE     where new and loaded arrays go: cpu (default), cuda, cuda:N
  --threads N         WEFT_THREADS    default: what the affinity mask and the cgroup allow
  --accuracy TIER     WEFT_ACCURACY   precise, standard (default), fast
  --isa ISA           WEFT_ISA        native (default), sse2, sse4, avx, avx2, avx512, neon
  --cache-dir FOLDER  WEFT_CACHE_DIR  default $XDG_CACHE_HOME/weft, else ~/.cache/weft; off for none
  --schedule CHOICES                  forces choices on every kernel, such as lanes=8,stream=0
  --stats                             at exit, counts kernels and calls in one JSON line on stderr
  --help, --version

The exit status is 1 for an error in a script or its data, and 2 for a wrong command line.
)";

namespace {

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  throw UsageError(fmt::format(format, arguments...));
}

std::string device_name() {
  const char* name = std::getenv("WEFT_DEVICE");
  return name != nullptr && *name != '\0' ? name : "cpu";
}

/// Only the spelling: a GPU that is missing is no fault of the command line.
void check_device() {
  const std::string name = device_name();
  const bool numbered =
      name.starts_with("cuda:") && name.size() > 5 && name.find_first_not_of("0123456789", 5) == std::string::npos;
  if (name != "cpu" && name != "cuda" && !numbered) {
    throw weft::Error(fmt::format("WEFT_DEVICE: \"{}\" is not cpu, cuda or cuda:N", name));
  }
}

/// An option sets its variable before the library first reads it, so the two cannot differ in what they accept.
struct Setting {
  std::string_view option;
  const char* variable;
  /// Throws an error that starts with the variable's name, if its value is bad.
  void (*check)();
};

constexpr std::array<Setting, 5> settings{{{"--device", "WEFT_DEVICE", check_device},
                                           {"--threads", "WEFT_THREADS", [] { weft::threads(); }},
                                           {"--accuracy", "WEFT_ACCURACY", [] { weft::accuracy(); }},
                                           {"--isa", "WEFT_ISA", [] { weft::isa(); }},
                                           {"--cache-dir", "WEFT_CACHE_DIR", [] {}}}};

void enforce(const Setting& setting, const std::string& value) {
  if (!value.empty()) setenv(setting.variable, value.c_str(), 1);
  try {
    setting.check();
  } catch (const weft::Error& error) {
    refuse("{}{}", value.empty() ? setting.variable : setting.option, error.what() + std::strlen(setting.variable));
  }
}

weft::Schedule read_schedule(std::string_view text) try {
  return weft::parse_schedule(text);
} catch (const weft::Error& error) {
  refuse("--{}", error.what());
}

/// The command that `words` name, leaving in them only the script's arguments.
Command take_command(std::vector<std::string>& words) {
  if (words.empty()) return isatty(STDIN_FILENO) != 0 ? Command::prompt : Command::run_input;
  const std::string name = words.front();
  words.erase(words.begin());
  if (name == "run" || name == "tune") {
    if (words.empty()) refuse("{} needs a file", name);
    return name == "run" ? Command::run_file : Command::tune_file;
  }
  if (name == "cache") {
    if (words.size() != 1 || (words[0] != "stats" && words[0] != "clear")) refuse("cache takes stats or clear");
    return words[0] == "stats" ? Command::cache_stats : Command::cache_clear;
  }
  if (name != "repl" && name != "info" && name != "help") {
    refuse("there is no command '{}'{}", name,
           access(name.c_str(), R_OK) == 0 ? fmt::format("; to run that file: weft run {}", name) : "");
  }
  if (!words.empty()) refuse("{} takes no argument, but was given '{}'", name, words.front());
  return name == "repl" ? Command::prompt : name == "info" ? Command::info : Command::help;
}

}  // namespace

CommandLine parse_command_line(std::span<const std::string_view> words) {
  CommandLine line;
  std::array<std::string, settings.size()> values;
  std::optional<std::string> code;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string_view option = word->substr(0, word->find('='));
    const auto next = [&] {
      if (word + 1 == words.end()) refuse("{} needs a value", option);
      return *++word;
    };
    const auto take_value = [&] {
      const std::string_view value = option == *word ? next() : word->substr(option.size() + 1);
      if (value.empty()) refuse("{} needs a value", option);
      return value;
    };
    const bool script_is_named = code || (line.argv.size() > 1 && (line.argv[0] == "run" || line.argv[0] == "tune"));
    if (const auto* setting = std::ranges::find(settings, option, &Setting::option); setting != settings.end()) {
      values[setting - settings.begin()] = take_value();
    } else if (option == "--schedule") {
      line.schedule = read_schedule(take_value());
    } else if (*word == "--stats") {
      line.stats = true;
    } else if (*word == "--") {
      line.argv.insert(line.argv.end(), word + 1, words.end());
      break;
    } else if (script_is_named || !word->starts_with('-')) {
      line.argv.emplace_back(*word);
    } else if (*word == "--help" || *word == "-h" || *word == "--version") {
      line.command = *word == "--version" ? Command::version : Command::help;
      return line;
    } else if (*word == "-c") {
      if (!line.argv.empty()) refuse("-c cannot follow '{}'", line.argv.front());
      code = next();
      line.argv.emplace_back("-c");
    } else {
      refuse("there is no option '{}'", *word);
    }
  }

  line.command = code ? Command::run_code : take_command(line.argv);
  if (line.schedule && line.command == Command::tune_file) refuse("tune cannot follow a --schedule");
  line.code = code.value_or("");
  if (line.argv.empty()) line.argv.emplace_back();
  for (std::size_t i = 0; i < settings.size(); ++i) enforce(settings[i], values[i]);
  line.device = device_name();
  return line;
}

}  // namespace repl
