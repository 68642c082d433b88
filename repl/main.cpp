// The weft program: a prompt, a runner of scripts, and a view of the system and the kernel cache.
#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>
#include <system_error>

#include <weft/accuracy.hpp>
#include <weft/settings.hpp>
#include <weft/stats.hpp>
#include <weft/system.hpp>

#include "progress.hpp"
#include "prompt.hpp"

namespace repl {
namespace {

constexpr std::size_t max_script_bytes = 64 << 20;

[[noreturn]] void cannot_read(std::string_view name) {
  throw UsageError(fmt::format("cannot read {}: {}", name, std::generic_category().message(errno)));
}

std::string read_script(std::FILE* file, std::string_view name) {
  std::string text;
  std::array<char, 1 << 14> block;
  while (const std::size_t bytes = std::fread(block.data(), 1, block.size(), file)) {
    if (text.append(block.data(), bytes).size() > max_script_bytes) {
      throw weft::Error(fmt::format("{} is longer than {} MiB, the limit for a script", name, max_script_bytes >> 20));
    }
  }
  if (std::ferror(file) != 0) cannot_read(name);
  return text;
}

std::string read_script(const std::string& path) {
  const std::unique_ptr<std::FILE, decltype([](std::FILE* file) { std::fclose(file); })> file(
      std::fopen(path.c_str(), "r"));
  if (!file) cannot_read(path);
  return read_script(file.get(), path);
}

void show(std::string_view label, const auto& value) { fmt::print("{:<10}{}\n", label, value); }

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string in_units(std::int64_t bytes) {
  if (bytes >= 10 << 20) return fmt::format("{} MiB", bytes >> 20);
  return bytes >= 10 << 10 ? fmt::format("{} KiB", bytes >> 10) : counted(bytes, "byte");
}

void show_folder() {
  using Mode = weft::CacheStatus::Mode;
  const auto [mode, reason] = weft::cache_status();
  show("cache", weft::cache_dir());
  if (mode != Mode::on)
    show("", fmt::format("the cache is {}, because {}", mode == Mode::off ? "off" : "read-only", reason));
}

void show_info() {
  const weft::SystemInfo info = weft::system_info();
  show("weft", weft::version());
  show("CPU", info.cpu);
  show("threads", weft::threads());
  show("accuracy", std::array{"precise", "standard", "fast"}[static_cast<std::size_t>(weft::accuracy())]);
  show("compiler", info.compiler);
  show("BLAS", info.blas);
  for (std::size_t index = 0; index < info.gpus.size(); ++index) show(fmt::format("GPU {}", index), info.gpus[index]);
  if (info.gpus.empty()) show("GPUs", "none; " + info.why_no_gpus);
  show_folder();
  show("limits", fmt::format("{} on disk, {} in memory, {} of freed memory", in_units(weft::cache_limit()),
                             counted(weft::kernel_limit(), "kernel"), in_units(weft::pool_limit())));
}

void show_cache(std::string_view label, const weft::CacheUsage& usage) {
  show_folder();
  const std::string schedules = usage.schedules == 0 ? "" : counted(usage.schedules, "tuned schedule") + ", ";
  show(label, fmt::format("{}, {}{} bytes", counted(usage.kernels, "kernel"), schedules, usage.bytes));
}

void report_stats() {
  const weft::Stats stats = weft::stats();
  report(
      fmt::format(R"({{"compiled": {}, "disk_hits": {}, "launches": {}, "library_calls": {}, "compile_ms": {:.3f}}})",
                  stats.compiled, stats.disk_hits, stats.launches, stats.library_calls, stats.compile_ms));
}

Outcome execute(const CommandLine& line) {
  const auto run = [&](std::string_view text, std::string_view file) { return Session(line).run(text, file); };
  std::optional<weft::ScheduleScope> forcing;
  if (line.schedule) forcing.emplace(*line.schedule);
  std::optional<weft::TuningScope> tuning;
  if (line.command == Command::tune_file) tuning.emplace(show_progress);
  switch (line.command) {
    case Command::tune_file:
    case Command::run_file: return run(read_script(line.argv.front()), line.argv.front());
    case Command::run_code: return run(line.code, "<string>");
    case Command::run_input: return run(read_script(stdin, "<stdin>"), "<stdin>");
    case Command::prompt: {
      Session session(line);
      return prompt(session);
    }
    case Command::info: show_info(); break;
    case Command::cache_stats: show_cache("holds", weft::cache_usage()); break;
    case Command::cache_clear: show_cache("removed", weft::clear_cache()); break;
    case Command::help: fmt::print("{}", usage); break;
    case Command::version: fmt::print("weft {}\n", weft::version()); break;
  }
  flush_output();
  return {};
}

}  // namespace
}  // namespace repl

int main(int argc, char** argv) {
  using namespace repl;
  CommandLine line;
  Outcome outcome{Outcome::Kind::failed};
  try {
    line = parse_command_line(std::vector<std::string_view>(argv + 1, argv + argc));
    outcome = execute(line);
  } catch (const UsageError& error) {
    report(fmt::format("weft: {}\nTry 'weft --help'.", error.what()));
    return 2;
  } catch (const std::exception& error) {
    report(fmt::format("weft: {}", error.what()));
  }
  if (line.stats) report_stats();
  // Ending by the signal tells a shell to stop its own loop too.
  if (outcome.kind == Outcome::Kind::interrupted) std::raise(SIGINT);
  return outcome.status;
}
