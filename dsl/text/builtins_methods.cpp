// The methods of lists, dicts and strings.
#include <algorithm>

#include "dsl/text/builtins.hpp"
#include "dsl/text/format.hpp"
#include "dsl/text/operators.hpp"

namespace weft::text {
namespace {

constexpr std::string_view spaces = " \t\n\r\f\v";

// A method is only ever found through a value of its own type.
Values& items(const Call& c) { return c[0].as<Sequence>()->items; }
Dict& dict(const Call& c) { return *c[0].as<Dict>(); }

std::int64_t position_of_item(Call& c) {
  for (std::size_t i = 0; i < items(c).size(); ++i) {
    if (are_equal(c.machine, items(c)[i], c[1])) return static_cast<std::int64_t>(i);
  }
  fail("{}: {} is not in the {}", c.builtin.name, repr(c.machine, c[1]), c[0].type_name());
}

Result pop(Call& c) {
  if (c[0].is<Dict>() && !c.rest.empty() && !dict(c).find(c.machine, c[1]).is_bound()) return c.rest[0];
  Value item = c[0].object()->get(c.machine, c[1]);
  c[0].object()->erase(c.machine, c[1]);
  return item;
}

Result set_default(Call& c) {
  if (!dict(c).find(c.machine, c[1]).is_bound()) dict(c).set(c.machine, c[1], c[2]);
  return dict(c).get(c.machine, c[1]);
}

Result list_of_dict(Call& c) {
  Values result;
  for (const auto& [key, value] : dict(c).items()) {
    result.push_back(c.builtin.name == "keys" ? key : c.builtin.name == "values" ? value : tuple_of({key, value}));
  }
  return list_of(std::move(result));
}

Result join(Call& c) {
  std::string result;
  for (bool is_first = true; const Value& item : items_of(c.machine, c[1])) {
    if (!std::exchange(is_first, false)) c.machine.append(result, c.text(0));
    c.machine.append(result, to_text(item));
  }
  return result;
}

Result split_text(Call& c) {
  std::string text = c.text(0);
  if (!c.has(1)) std::ranges::replace_if(text, [](char each) { return spaces.find(each) != spaces.npos; }, ' ');
  if (c.has(1) && c.text(1).empty()) fail("split: the separator is empty");
  Values parts;
  for (const std::string_view part : split(text, c.has(1) ? c.text(1) : " ")) {
    if (c.has(1) || !part.empty()) parts.emplace_back(std::string(part));
  }
  return list_of(std::move(parts));
}

Result replace(Call& c) {
  if (c.text(1).empty()) fail("replace: the text to replace is empty");
  std::string result;
  for (bool is_first = true; const std::string_view part : split(c.text(0), c.text(1))) {
    if (!std::exchange(is_first, false)) c.machine.append(result, c.text(2));
    result += part;
  }
  return result;
}

const std::string& ascii(const Call& c, std::size_t i) {
  if (count_characters(c.text(i)) != c.text(i).size()) fail("{}: only ASCII is supported here", c.builtin.name);
  return c.text(i);
}

Result strip(Call& c) {
  const std::string_view unwanted = c.has(1) ? ascii(c, 1) : spaces;
  std::string text = c.text(0);
  if (c.builtin.name != "lstrip") text.erase(text.find_last_not_of(unwanted) + 1);
  if (c.builtin.name != "rstrip") text.erase(0, text.find_first_not_of(unwanted));
  return text;
}

/// Changes the case of the letters from `first` on.
template <char first>
Result recased(Call& c) {
  std::string text = ascii(c, 0);
  for (char& each : text) each ^= each >= first && each < first + 26 ? 'a' - 'A' : 0;
  return text;
}

template <char align>
Result justified(Call& c) {
  return format(c.machine, c[0], fmt::format("{}{}{}", c.text(2), align, std::max<std::int64_t>(c.integer(1), 1)));
}

constexpr auto definitions = std::to_array<Definition>({
    {"list.append", "self, item", "Adds an item at the end.", WEFT_BODY(c.machine.append(items(c), c[1]), None{})},
    {"list.extend", "self, items", "Adds items at the end.",
     WEFT_BODY(update(c.machine, Operator::add, c[0], list_of(items_of(c.machine, c[1]))), None{})},
    {"list.insert", "self, index, item", "Adds an item before an index.",
     WEFT_BODY(c[0].object()->set(c.machine, Value::make<SliceObject>(c.machine, c.integer(1), c[1], None{}),
                                  list_of(Values{c[2]})),
               None{})},
    {"list.pop", "self, index=-1", "Removes an item, and gives it.", pop},
    {"list.remove", "self, item", "Removes the first equal item.",
     WEFT_BODY(c[0].object()->erase(c.machine, position_of_item(c)), None{})},
    {"list.clear", "self", "Removes all the items.", WEFT_BODY(items(c).clear(), None{})},
    {"list.copy", "self", "A new list of the same items.", WEFT_BODY(list_of(items(c)))},
    {"list.reverse", "self", "Reverses it in place.", WEFT_BODY(std::ranges::reverse(items(c)), None{})},
    {"list.sort", "self, *, key=None, reverse=False", "Sorts it in place.",
     WEFT_BODY(items(c) = sorted(c.machine, Values(items(c)), c[1], c.flag(2)), None{})},
    {"list.index tuple.index", "self, item", "The position of the first equal item.", WEFT_BODY(position_of_item(c))},
    {"list.count tuple.count", "self, item", "How many items equal this one.",
     WEFT_BODY(std::ranges::count_if(items(c), [&](const Value& each) { return are_equal(c.machine, each, c[1]); }))},

    {"dict.keys", "self", "A list of the keys.", list_of_dict},
    {"dict.values", "self", "A list of the values.", list_of_dict},
    {"dict.items", "self", "A list of the pairs of key and value.", list_of_dict},
    {"dict.get", "self, key, default=None", "The value of a key, or else the default.",
     WEFT_BODY(dict(c).find(c.machine, c[1]).is_bound() ? dict(c).find(c.machine, c[1]) : c[2])},
    {"dict.setdefault", "self, key, default=None", "The value of a key, which gets the default if it has none.",
     set_default},
    {"dict.update", "self, *items, **named", "Sets the keys of another dict, of pairs or of keywords.",
     WEFT_BODY(fill(dict(c), c), None{})},
    {"dict.copy", "self", "A new dict of the same keys and values.",
     WEFT_BODY(find_member("numpy", "dict")->call(c.machine, {{&c[0], 1}}))},
    {"dict.pop", "self, key, *default", "Removes a key, and gives its value or else the default.", pop},

    {"str.format", "self, *values, **named", "Fills in {}, {0} and {name}, each with an optional format spec.",
     WEFT_BODY(format_with_braces(c.machine, c.text(0), {c.rest, c.keywords}))},
    {"str.join", "self, items", "The strings, with this one between them.", join},
    {"str.split", "self, sep=None", "The parts between separators, or else the words.", split_text},
    {"str.replace", "self, old, new", "With each old replaced by new.", replace},
    {"str.strip", "self, chars=None", "Without spaces, or the given characters, at either end.", strip},
    {"str.lstrip", "self, chars=None", "Without spaces, or the given characters, at the start.", strip},
    {"str.rstrip", "self, chars=None", "Without spaces, or the given characters, at the end.", strip},
    {"str.startswith", "self, prefix", "Whether it starts so.", WEFT_BODY(c.text(0).starts_with(c.text(1)))},
    {"str.endswith", "self, suffix", "Whether it ends so.", WEFT_BODY(c.text(0).ends_with(c.text(1)))},
    {"str.removeprefix", "self, prefix", "Without the prefix, if it starts so.",
     WEFT_BODY(c.text(0).substr(c.text(0).starts_with(c.text(1)) ? c.text(1).size() : 0))},
    {"str.removesuffix", "self, suffix", "Without the suffix, if it ends so.",
     WEFT_BODY(c.text(0).substr(0, c.text(0).size() - (c.text(0).ends_with(c.text(1)) ? c.text(1).size() : 0)))},
    {"str.upper", "self", "In capitals.", recased<'a'>},
    {"str.lower", "self", "In small letters.", recased<'A'>},
    {"str.ljust", "self, width, fill=' '", "Padded at the end.", justified<'<'>},
    {"str.rjust", "self, width, fill=' '", "Padded at the start.", justified<'>'>},
});

}  // namespace

void fill(Dict& dict, const Call& c) {
  if (c.rest.size() > 1) fail("{} takes at most 1 positional argument, not {}", c.builtin.name, c.rest.size());
  for (const Value& item : c.rest.empty() ? Values() : items_of(c.machine, c.rest[0])) {
    auto* other = c.rest[0].as<Dict>();
    const Values pair = other != nullptr ? Values{item, other->get(c.machine, item)} : items_of(c.machine, item);
    if (pair.size() != 2) fail("{}: an item has {} values, not a key and a value", c.builtin.name, pair.size());
    dict.set(c.machine, pair[0], pair[1]);
  }
  for (const auto& [name, value] : c.keywords) dict.set(c.machine, std::string(name), value);
}

Definitions method_builtins() { return definitions; }

}  // namespace weft::text
