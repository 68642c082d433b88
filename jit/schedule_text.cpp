// A user's schedule as text.
#include <charconv>

#include <weft/schedule.hpp>

#include "ir/fail.hpp"

namespace weft {
namespace {

void for_each_choice(auto& schedule, const auto& visit) {
  visit("axis", schedule.axis);
  visit("lanes", schedule.lanes);
  visit("unroll", schedule.unroll);
  visit("tiles", schedule.tiles);
  visit("stream", schedule.stream);
  visit("stage", schedule.stage);
  visit("block_x", schedule.block_x);
  visit("block_y", schedule.block_y);
}

void set(Schedule& schedule, std::string_view item) {
  const std::string_view name = item.substr(0, item.find('='));
  const std::string_view digits = item.substr(std::min(item.size(), name.size() + 1));
  int number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  bool is_known = false;
  for_each_choice(schedule, [&]<class T>(std::string_view own, std::optional<T>& choice) {
    if (own != name) return;
    is_known = true;
    choice = static_cast<T>(number);
    if (error != std::errc() || end != digits.end() || static_cast<int>(*choice) != number)
      fail("schedule: {} takes {}, not \"{}\"", name, std::same_as<T, bool> ? "0 or 1" : "an integer", digits);
  });
  if (!is_known) fail("schedule: \"{}\" is not axis, lanes, unroll, tiles, stream, stage, block_x or block_y", name);
}

}  // namespace

Schedule parse_schedule(std::string_view text) {
  Schedule schedule;
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find_first_of(", "));
    if (!item.empty()) set(schedule, item);
    text.remove_prefix(std::min(text.size(), item.size() + 1));
  }
  return schedule;
}

std::string to_string(const Schedule& schedule) {
  std::string text;
  for_each_choice(schedule, [&](std::string_view name, const auto& choice) {
    if (choice) text += fmt::format("{}{}={}", text.empty() ? "" : ",", name, static_cast<int>(*choice));
  });
  return text;
}

}  // namespace weft
