// Explaining formulas, showing their code, and timing them.
#include "dsl/inspect.hpp"

#include <algorithm>
#include <chrono>

#include <weft/eval.hpp>

#include "dsl/planning.hpp"
#include "ir/float_mode.hpp"
#include "jit/explain.hpp"

namespace weft {
namespace {

std::string describe(std::string_view operation, const std::vector<Expr>& formulas, std::optional<Language> language) {
  detail::Recording recording(operation);
  for (const Expr& formula : formulas) recording.add(formula);
  return detail::describe(recording, language);
}

}  // namespace

std::string detail::describe(Recording& recording, std::optional<Language> language) {
  const DefaultFloatEnvironment environment;
  if (language) {
    const backends::Writer writer = backends::writer_for(*language, recording.device());
    return compiler::source(recording.graph(writer.target), writer, Planning::forced_now());
  }
  const backends::Target& target = backends::backend_for(recording.device()).target();
  return compiler::explain(recording.graph(target), recording.slots(), target, Planning::forced_now());
}

std::string explain(const std::vector<Expr>& formulas) { return describe("explain", formulas, {}); }
std::string explain(const Expr& formula) { return explain(std::vector{formula}); }

std::string source(const std::vector<Expr>& formulas, Language language) {
  return describe("source", formulas, language);
}
std::string source(const Expr& formula, Language language) { return source(std::vector{formula}, language); }

Language parse_language(std::string_view name) {
  constexpr std::array<std::string_view, 5> names{"ir", "native", "llvm", "asm", "cuda"};
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) fail("source: the target \"{}\" is not ir, llvm, asm, cuda or native", name);
  return static_cast<Language>(found - names.begin());
}

double detail::median_seconds(const std::function<void()>& action) {
  constexpr double total_seconds = 0.2;
  constexpr std::size_t least_samples = 3;
  // Quick calls are timed in batches, so that reading the clock does not count.
  constexpr double least_batch_seconds = 50e-6;

  int calls = 1;
  const auto time_batch = [&] {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) {
      action();
      synchronize();
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  time_batch();  // which may compile
  std::vector<double> samples;
  for (double spent = 0; spent < total_seconds || samples.size() < least_samples;) {
    const double seconds = time_batch();
    spent += seconds;
    if (seconds < least_batch_seconds) {
      calls *= 2;
    } else {
      samples.push_back(seconds / calls);
    }
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

double timeit(const std::vector<Expr>& formulas) {
  return detail::median_seconds([&] { eval(formulas); });
}
double timeit(const Expr& formula) {
  return detail::median_seconds([&] { eval(formula); });
}

}  // namespace weft
