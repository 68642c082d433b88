// Reports with a line and a caret, suggestions for typos, and the guard on the stack.
#include "dsl/text/source.hpp"

#include <pthread.h>

#include <algorithm>
#include <cctype>
#include <vector>

#include <weft/script.hpp>

weft::ScriptError::ScriptError(const std::string& report, Details details)
    : Error(report), details_(std::make_shared<const Details>(std::move(details))) {}

namespace weft::text {
namespace {

/// A longer line is shown as this many bytes on each side of the caret.
constexpr std::size_t shown_each_side = 100;
constexpr std::ptrdiff_t most_report_lines = 8;

ScriptError::Details details_of(Place place, std::string_view message) {
  const std::string_view before = std::string_view(place.source->text).substr(0, place.offset);
  return {place.source->file, static_cast<int>(1 + std::ranges::count(before, '\n')),
          static_cast<int>(1 + count_characters(before.substr(before.rfind('\n') + 1))), std::string(message)};
}

std::string line_and_caret(Place place) {
  const std::string_view text = place.source->text;
  const std::size_t line_start = text.substr(0, place.offset).rfind('\n') + 1;
  const std::size_t line_end = std::min(text.find_first_of("\r\n", place.offset), text.size());
  std::size_t start = place.offset - std::min(place.offset - line_start, shown_each_side);
  std::size_t end = std::min(line_end, place.offset + shown_each_side);
  while (start < place.offset && !starts_character(text[start])) ++start;
  while (end > place.offset && end < line_end && !starts_character(text[end])) --end;

  std::string line(text.substr(start, end - start));
  std::ranges::replace_if(line, [](unsigned char byte) { return byte < ' ' && byte != '\t'; }, '?');
  std::string indent;
  for (const char byte : text.substr(start, place.offset - start)) {
    if (starts_character(byte)) indent += byte == '\t' ? '\t' : ' ';
  }
  return fmt::format("{}\n{}^", line, indent);
}

ScriptError error_at(Place place, std::string_view message, bool interrupted = false) {
  ScriptError::Details details = details_of(place, message);
  details.interrupted = interrupted;
  return {fmt::format("{}:{}:{}: {}\n{}", details.file, details.line, details.column, message, line_and_caret(place)),
          details};
}

ScriptError current_error_at(Place place) {
  try {
    throw;
  } catch (const ScriptError& error) {
    return error;
  } catch (const Error& error) {
    return error_at(place, error.what());
  } catch (const std::bad_alloc&) {
    return error_at(place, "out of memory");
  } catch (const Interrupted&) {
    return error_at(place, "interrupted", true);
  }
}

/// Insertions, deletions, replacements and exchanges of neighbours, whatever the case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); };
  std::vector table(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& best = table[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      best = std::min({table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + !same(a[i - 1], b[j - 1])});
      if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1])) {
        best = std::min(best, table[i - 2][j - 2] + 1);
      }
    }
  }
  return table.back().back();
}

/// The part of this thread's stack that recursion must leave free.
struct StackReserve {
  StackReserve() {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
    void* end = nullptr;
    pthread_attr_getstack(&attributes, &end, &bytes);
    pthread_attr_destroy(&attributes);
    lowest = reinterpret_cast<std::uintptr_t>(end);
    bytes = std::min<std::size_t>(bytes / 2, 512 << 10);
  }

  std::uintptr_t lowest = 0;
  std::size_t bytes = 0;
};

}  // namespace

void fail_at(Place place, std::string_view message) { throw error_at(place, message); }

void rethrow_at(Place place, Place caller) {
  const ScriptError error = current_error_at(place);
  std::string report = error.what();
  if (caller.source != nullptr && std::ranges::count(report, '\n') + 1 < most_report_lines) {
    const ScriptError::Details call = details_of(caller, {});
    report += fmt::format("\ncalled from {}:{}:{}", call.file, call.line, call.column);
  }
  throw ScriptError(report, error.details());
}

std::string suggestion(std::string_view typo, std::span<const std::string_view> names) {
  if (typo.size() > 64) return {};
  std::string_view best;
  const auto rank = [&](std::string_view name) {
    const auto shared_start = std::ranges::mismatch(typo, name).in1 - typo.begin();
    return std::pair(edit_distance(typo, name), -shared_start);
  };
  std::pair<std::size_t, std::ptrdiff_t> best_rank{std::min<std::size_t>(typo.size() / 3, 3), 1};
  for (const std::string_view name : names) {
    if (name == typo || name.size() > typo.size() + 3 || rank(name) >= best_rank) continue;
    best_rank = rank(best = name);
  }
  return best.empty() ? "" : fmt::format("; did you mean '{}'?", best);
}

void check_stack() {
  [[gnu::tls_model("initial-exec")]] static thread_local const StackReserve reserve;
  if (reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - reserve.lowest < reserve.bytes) {
    fail("this is nested too deeply for the thread's stack");
  }
}

std::size_t count_characters(std::string_view text) { return std::ranges::count_if(text, starts_character); }

}  // namespace weft::text
