// Subscripts of, and iteration over, strings and containers.
#include "dsl/text/objects.hpp"

#include <algorithm>
#include <cmath>

#include <weft/print.hpp>

#include "dsl/text/conversions.hpp"
#include "dsl/text/format.hpp"
#include "dsl/text/machine.hpp"
#include "dsl/text/snapshot.hpp"

namespace weft::text {
namespace {

std::string spelling_of_key(Machine& machine, const Value& key) {
  check_stack();
  machine.poll();
  if (const auto* text = key.as<Text>()) return fmt::format("{}'{}", text->text.size(), text->text);
  if (key.is<None>() || key.is<DType>()) return repr(machine, key);
  if (is_scalar(key)) {
    const Scalar number = to_scalar(machine, key);
    if (number.dtype() == i64) return fmt::format("{}", number.integer());
    const bool is_whole = number.real() == std::trunc(number.real());
    const std::string real = fmt::format(fmt::runtime(is_whole ? "{:.0f}" : "{}"), number.real() + 0.0);
    return number.imag() == 0 ? real : fmt::format("{}j{}", real, number.imag());
  }
  const auto* tuple = key.as<Sequence>();
  if (tuple == nullptr || tuple->kind != Sequence::Kind::tuple) fail("'{}' cannot be a key", key.type_name());
  std::string spelling = "(";
  for (const Value& item : tuple->items) machine.append(spelling, spelling_of_key(machine, item) + ',');
  return spelling + ')';
}

}  // namespace

Progression Progression::between(std::int64_t start, std::int64_t stop, std::int64_t step) {
  if (step == 0) fail("the step cannot be 0");
  if (step > 0 ? start >= stop : start <= stop) return {start, step, 0};
  const std::uint64_t sign = step > 0 ? 1 : -1;
  const std::uint64_t count = ((static_cast<std::uint64_t>(stop) - start) * sign - 1) / (step * sign) + 1;
  if (count > INT64_MAX) fail("the range has more than 2^63 items");
  return {start, step, static_cast<std::int64_t>(count)};
}

Progression Progression::picked(Machine& machine, const Value& key, std::int64_t length) {
  const auto* slice = key.as<SliceObject>();
  if (slice == nullptr) {
    const std::int64_t index = to_integer(machine, key);
    if (index < -length || index >= length) fail("index {} is out of range for length {}", index, length);
    return {index < 0 ? index + length : index, 1, 1};
  }
  const auto [start, stop, step] = slice->bounds;
  const std::int64_t low = step > 0 ? 0 : -1;
  const std::int64_t high = low + length;
  const auto clamped = [&](std::int64_t bound) { return std::clamp(bound < 0 ? bound + length : bound, low, high); };
  return between(start ? clamped(*start) : step > 0 ? low : high, stop ? clamped(*stop) : step > 0 ? high : low, step);
}

Value Text::get(Machine& machine, const Value& key) {
  const Progression picked = Progression::picked(machine, key, *length());
  const bool is_ascii = characters == text.size();
  machine.spend(is_ascii ? picked.count : *length());
  std::vector<std::size_t> starts;
  for (std::size_t at = 0; !is_ascii && at <= text.size(); ++at) {
    if (starts_character(text[at])) starts.push_back(at);
  }
  std::string result;
  for (std::int64_t i = 0; i < picked.count; ++i) {
    const std::size_t at = picked[i];
    result.append(text, is_ascii ? at : starts[at], is_ascii ? 1 : starts[at + 1] - starts[at]);
  }
  return result;
}

Value Sequence::get(Machine& machine, const Value& key) {
  const Progression picked = Progression::picked(machine, key, *length());
  if (!key.is<SliceObject>()) return items[picked.first];
  machine.make_room(picked.count);
  Values result;
  for (std::int64_t i = 0; i < picked.count; ++i) result.push_back(items[picked[i]]);
  return Value::make<Sequence>(kind, std::move(result));
}

void Sequence::set(Machine& machine, Value key, Value value) {
  if (kind == Kind::tuple) return Object::set(machine, key, value);
  const Values given = key.is<SliceObject>() ? items_of(machine, value) : Values{value};
  const Progression picked = Progression::picked(machine, key, *length());
  if (std::ssize(given) == picked.count) {
    for (std::int64_t i = 0; i < picked.count; ++i) items[picked[i]] = given[i];
    return;
  }
  if (picked.step != 1) fail("{} items cannot replace the {} of a slice with a step", given.size(), picked.count);
  machine.make_room(items.size() + given.size());
  const auto first = items.begin() + picked.first;
  items.insert(items.erase(first, first + picked.count), given.begin(), given.end());
}

void Sequence::erase(Machine& machine, const Value& key) {
  if (kind == Kind::tuple) return Object::erase(machine, key);
  const Progression picked = Progression::picked(machine, key, *length());
  if (picked.count == 0) return;
  for (std::int64_t i = 0; i < picked.count; ++i) items[picked[i]] = {};
  const auto first = items.begin() + std::min(picked.first, picked[picked.count - 1]);
  items.erase(std::remove_if(first, items.end(), [](const Value& item) { return !item.is_bound(); }), items.end());
}

void Sequence::add_to(Snapshot& snapshot) {
  snapshot.keep(items);
  for (const Value& item : items) snapshot.add(item);
}

void Sequence::for_each_held(const Visitor& visit) const {
  for (const Value& item : items) visit(item);
}

Value Dict::find(Machine& machine, const Value& key) const {
  const auto found = times_.find(spelling_of_key(machine, key));
  return found == times_.end() ? Value() : items_.at(found->second).value;
}

Value Dict::get(Machine& machine, const Value& key) {
  if (Value found = find(machine, key); found.is_bound()) return found;
  std::vector<std::string_view> names;
  for (const auto& [time, item] : items_) {
    if (const auto* name = item.key.as<Text>()) names.push_back(name->text);
  }
  fail("there is no key {}{}", text::repr(machine, key), suggestion(str(machine, key), names));
}

void Dict::set(Machine& machine, Value key, Value value) {
  const std::int64_t time = times_.try_emplace(spelling_of_key(machine, key), now_++).first->second;
  items_.try_emplace(time, Item{key, {}}).first->second.value = std::move(value);
}

void Dict::erase(Machine& machine, const Value& key) {
  get(machine, key);
  items_.erase(times_.extract(spelling_of_key(machine, key)).mapped());
}

void Dict::add_to(Snapshot& snapshot) {
  snapshot.keep(times_);
  snapshot.keep(items_);
  for (const auto& [time, item] : items_) snapshot.add(item.value);
}

void Dict::for_each_held(const Visitor& visit) const {
  for (const auto& [time, item] : items_) {
    visit(item.key);
    visit(item.value);
  }
}

void Dict::let_go() {
  times_.clear();
  items_.clear();
}

Value Dict::iterate(Machine& /*machine*/) {
  return Value::make<Iterator>([this, self = Value(*this), size = items_.size(), next = std::int64_t{0}]() mutable {
    if (items_.size() != size) fail("the dict changed size during the loop");
    const auto item = items_.lower_bound(next);
    if (item == items_.end()) return Value();
    next = item->first + 1;
    return item->second.key;
  });
}

std::vector<Dict::Item> Dict::items() const {
  std::vector<Item> all;
  for (const auto& [time, item] : items_) all.push_back(item);
  return all;
}

Value Range::get(Machine& machine, const Value& key) {
  const Progression picked = Progression::picked(machine, key, numbers.count);
  if (!key.is<SliceObject>()) return numbers[picked.first];
  std::int64_t step = 0;
  std::int64_t span = 0;
  std::int64_t end = 0;
  if (__builtin_mul_overflow(numbers.step, picked.step, &step) || __builtin_mul_overflow(step, picked.count, &span) ||
      __builtin_add_overflow(numbers[picked.first], span, &end)) {
    fail("the ends of this range do not fit in 64 bits");
  }
  return Value::make<Range>(numbers[picked.first], end, step);
}

SliceObject::SliceObject(Machine& machine, const Value& start, const Value& stop, const Value& step) : Object(tag) {
  if (!start.is<None>()) bounds.start = to_integer(machine, start);
  if (!stop.is<None>()) bounds.stop = to_integer(machine, stop);
  if (!step.is<None>()) bounds.step = to_integer(machine, step);
}

Value Iterator::next(Machine& machine) {
  check_stack();
  machine.poll();
  return next_();
}

Cursor::Cursor(Machine& machine, const Value& iterable) : machine_(&machine) {
  if (iterable.object() == nullptr) fail("'{}' cannot be iterated over", iterable.type_name());
  iterator_ = iterable.object()->iterate(machine);
  ensure(iterator_.is<Iterator>(), "iterate gives an iterator");
}

Values items_of(Machine& machine, const Value& iterable) {
  if (const auto* sequence = iterable.as<Sequence>()) {
    machine.make_room(std::ssize(sequence->items));
    return sequence->items;
  }
  Cursor cursor(machine, iterable);
  machine.make_room(iterable.object()->length().value_or(0));
  Values items;
  for (Value item; cursor.next(item);) machine.append(items, std::move(item));
  return items;
}

}  // namespace weft::text
