// Printing, help, settings, and seeing the compiler.
#include <algorithm>
#include <ctime>

#include <weft/accuracy.hpp>
#include <weft/inspect.hpp>
#include <weft/settings.hpp>
#include <weft/stats.hpp>
#include <weft/system.hpp>

#include "dsl/text/builtins.hpp"
#include "dsl/text/format.hpp"
#include "dsl/text/operators.hpp"
#include "dsl/text/snapshot.hpp"

namespace weft::text {
namespace {

Result print(Call& c) {
  c.machine.arrays.store_together(c.rest);
  std::string line;
  for (const Value& value : c.rest) {
    if (&value != c.rest.data()) line += c.has(0) ? c.text(0) : " ";
    c.machine.append(line, str(c.machine, value));
  }
  c.machine.print(line + (c.has(1) ? c.text(1) : "\n"));
  return None{};
}

Result help(Call& c) {
  const Builtin* named = c[0].is<Text>() ? find_member("numpy", c.text(0)) : nullptr;
  if (c[0].is<Text>() && named == nullptr) fail_undefined(c.text(0), {});
  c.machine.print(named != nullptr ? named->help() : help_on(c.has(0) ? c[0] : Value()));
  return None{};
}

Result set_print_options(Call& c) {
  PrintOptions options = c.machine.print_options;
  const auto count = [&](std::size_t i, std::int64_t otherwise) {
    if (!c.has(i)) return static_cast<int>(otherwise);
    if (!(c.real(i) >= 0)) fail("set_printoptions: no option can be negative");
    return static_cast<int>(std::min<double>(c.real(i), INT32_MAX));
  };
  options.precision = count(0, options.precision);
  options.threshold = count(1, options.threshold);
  options.edgeitems = count(2, options.edgeitems);
  options.linewidth = count(3, options.linewidth);
  if (c.has(4)) options.suppress = c.flag(4);
  c.machine.print_options = options;
  return None{};
}

Result seconds_of_call(Call& c) {
  if (c[0].is<Array>()) return timeit(c[0].as<Array>()->formula());
  c.machine.arrays.store_all();
  return timeit([&] {
    c.machine.poll();
    const Value result = call(c.machine, c[0], {c.rest, c.keywords});
    c.machine.arrays.store_all();
  });
}

/// Makes the call, shows `watcher` each of its evaluations, and takes back what it changed. The last evaluation, that
/// of its results, is not run.
void rehearse(Call& c, const std::function<void(const std::vector<Expr>&)>& watcher) {
  Machine& machine = c.machine;
  machine.arrays.store_all();
  Snapshot before;
  before.keep_variable(machine.generator);
  before.add(c[0]);
  for (const Value& each : c.rest) before.add(each);
  for (const Keyword& each : c.keywords) before.add(each.value);
  try {
    const Override watching(machine.arrays.watcher, watcher);
    const Override recording(machine.arrays.snapshot, &before);
    const Value result = call(machine, c[0], {c.rest, c.keywords});
    if (const std::vector<Expr> formulas = machine.arrays.pending_formulas(); !formulas.empty()) watcher(formulas);
  } catch (...) {
    before.restore(machine);
    throw;
  }
  before.restore(machine);
}

/// What `describe` says of each evaluation that the call makes.
std::string described(Call& c, const std::function<std::string(const std::vector<Expr>&)>& describe,
                      std::string_view comment) {
  if (const auto* array = c[0].as<Array>()) return describe({array->formula()});
  std::vector<std::pair<std::string, std::int64_t>> evaluations;
  rehearse(c, [&](const std::vector<Expr>& formulas) {
    std::string text = describe(formulas);
    const auto known = std::ranges::find(evaluations, text, [](const auto& each) { return each.first; });
    ++(known != evaluations.end() ? *known : evaluations.emplace_back(std::move(text), 0)).second;
  });

  if (evaluations.empty()) return fmt::format("{}nothing runs\n", comment);
  if (evaluations.size() == 1 && evaluations[0].second == 1) return evaluations[0].first;
  std::string all;
  for (int number = 0; const auto& [text, count] : evaluations) {
    all += fmt::format("{}{}evaluation {} of {}{}\n{}", all.empty() ? "" : "\n", comment, ++number, evaluations.size(),
                       count > 1 ? fmt::format(", {} times", count) : "", text);
  }
  return all;
}

Value report(std::string text) {
  Value value = std::move(text);
  value.as<Text>()->is_report = true;
  return value;
}

Result stop(Call& c) {
  if (c[0].is<Text>()) fail("{}", c.text(0));
  throw Exited{c.has(0) ? static_cast<int>(c.integer(0) & 0xff) : 0};
}

Result code(Call& c) {
  const Language language = parse_language(c.text(1));
  const bool is_cuda = language == Language::cuda || (language == Language::native && c.machine.device != cpu());
  return report(described(
      c, [&](const std::vector<Expr>& formulas) { return source(formulas, language); },
      is_cuda                          ? "// "
      : language == Language::assembly ? "# "
                                       : "; "));
}

Result counters(Call& c) {
  c.machine.arrays.store_all();
  const Stats now = stats();
  const Value dict = Value::make<Dict>();
  for (const auto& [name, value] : std::initializer_list<Keyword>{{"compiled", now.compiled},
                                                                  {"disk_hits", now.disk_hits},
                                                                  {"launches", now.launches},
                                                                  {"library_calls", now.library_calls},
                                                                  {"compile_ms", now.compile_ms}}) {
    dict.object()->set(c.machine, std::string(name), value);
  }
  return dict;
}

template <clockid_t clock>
Result seconds(Call& c) {
  c.machine.arrays.store_all();
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

constexpr auto definitions = std::to_array<Definition>({
    {"print", "*values, sep=' ', end='\\n', flush=False", "Prints the values, with arrays as NumPy does.", print},
    {"set_printoptions", "precision=None, threshold=None, edgeitems=None, linewidth=None, suppress=None",
     "Changes how arrays are printed.", set_print_options},
    {"help", "x=None", "Describes a function or a value, or lists all the built-ins.", help},
    {"argv sys.argv", "", "The script's name, and then its arguments.", WEFT_BODY(c.machine.argv), Role::attribute},
    {"__file__", "", "The name of the script.", WEFT_BODY(c.machine.place.source->file), Role::attribute},
    {"__name__", "", "'__main__'", WEFT_BODY(std::string("__main__")), Role::attribute},
    {"exit quit sys.exit", "status=None", "Ends the script with this status, or fails with this message.", stop},
    {"timeit", "f, *args, **keywords", "The median seconds of a warm call, with its results evaluated.",
     seconds_of_call},
    {"explain", "f, *args, **keywords", "The kernels and library calls that a call takes, and the reason for each cut.",
     WEFT_BODY(report(described(
         c, [](const std::vector<Expr>& formulas) { return explain(formulas); }, "")))},
    {"source", "f, *args, target='native', **keywords", "The code of a call's kernels: 'ir', 'llvm', 'asm' or 'cuda'.",
     code},
    {"jit", "f", "f itself, since every function is fused and compiled.", WEFT_BODY(c[0])},
    {"stats", "", "A dict of compiled, disk_hits, launches, library_calls and compile_ms so far.", counters},
    {"synchronize", "", "Waits for the work queued on every GPU.",
     WEFT_BODY(c.machine.arrays.store_all(), synchronize(), None{})},
    {"cuda_device_count", "", "How many GPUs can be used.", WEFT_BODY(cuda_device_count())},
    {"threads", "", "The CPU threads for one kernel.", WEFT_BODY(threads())},
    {"set_threads", "count", "Sets the CPU threads for one kernel.",
     WEFT_BODY(set_threads(static_cast<int>(std::clamp<std::int64_t>(c.integer(0), INT32_MIN, INT32_MAX))), None{})},
    {"accuracy", "", "The tier of the maths functions.",
     WEFT_BODY(std::string(std::array{"precise", "standard", "fast"}[static_cast<std::size_t>(accuracy())]))},
    {"set_accuracy", "tier", "Sets it to 'precise', 'standard' or 'fast'.",
     WEFT_BODY(c.machine.arrays.store_all(),
               set_accuracy(static_cast<Accuracy>(c.choice(0, {"precise", "standard", "fast"}))), None{})},
    {"version", "", "The version of weft.", WEFT_BODY(std::string(version()))},
    {"cache_dir", "", "Where compiled kernels are kept between runs.", WEFT_BODY(cache_dir())},
    {"time.time", "", "Seconds since 1970.", seconds<CLOCK_REALTIME>},
    {"time.perf_counter", "", "Seconds on a clock that never goes back.", seconds<CLOCK_MONOTONIC>},
});

}  // namespace

Definitions tool_builtins() { return definitions; }

}  // namespace weft::text
