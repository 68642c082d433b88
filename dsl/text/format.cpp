// Format specs, and the two older ways to fill in a string.
#include "dsl/text/format.hpp"

#include <cmath>

#include "dsl/text/conversions.hpp"
#include "dsl/text/machine.hpp"
#include "dsl/text/numbers.hpp"

namespace weft::text {
namespace {

constexpr std::size_t absent = std::string_view::npos;
/// Of a width, and of a precision.
constexpr std::int64_t max_count = 100'000;

/// Removes the first character of `rest` and gives it, if it is one of `choices`; and otherwise gives 0.
char take_one_of(std::string_view& rest, std::string_view choices) {
  if (rest.empty() || choices.find(rest[0]) == absent) return 0;
  return std::exchange(rest, rest.substr(1))[0];
}

std::optional<int> take_count(std::string_view& rest) {
  const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
  rest.remove_prefix(digits.size());
  if (read_integer(digits, 10) > max_count) fail("a width or a precision is at most {}", max_count);
  return read_integer(digits, 10);
}

/// `[[fill]align][sign][#][0][width][grouping][.precision][type]`, with 0 for a character that is absent.
struct Spec {
  Spec() = default;
  explicit Spec(std::string_view text) {
    std::string_view rest = text;
    std::size_t first = 1;
    while (first < rest.size() && !starts_character(rest[first])) ++first;
    const bool has_fill = first < rest.size() && std::string_view("<>^=").find(rest[first]) != absent;
    if (has_fill) fill = std::exchange(rest, rest.substr(first)).substr(0, first);
    align = take_one_of(rest, "<>^=");
    sign = take_one_of(rest, "+- ");
    is_alternate = take_one_of(rest, "#") != 0;
    has_zero = take_one_of(rest, "0") != 0;
    if (has_zero && !has_fill) fill = "0";
    width = take_count(rest).value_or(0);
    grouping = take_one_of(rest, ",_");
    const bool has_point = take_one_of(rest, ".") != 0;
    if (has_point) precision = take_count(rest);
    type = take_one_of(rest, "bdoxXeEfFgG%s");
    if (!rest.empty() || (has_point && !precision)) fail("'{}' is not a supported format spec", text);
  }

  bool is_one_of(std::string_view types) const { return type != 0 && types.find(type) != absent; }

  std::string_view fill = " ";
  char align = 0;
  char sign = 0;
  bool is_alternate = false;
  bool has_zero = false;
  std::size_t width = 0;
  char grouping = 0;
  std::optional<int> precision;
  char type = 0;
};

std::string padded(const Spec& spec, char align, const std::string& prefix, const std::string& body) {
  const std::size_t missing = spec.width - std::min(spec.width, prefix.size() + count_characters(body));
  const auto filler = [&](std::size_t count) {
    std::string text;
    while (count-- > 0) text += spec.fill;
    return text;
  };
  if (align == '=') return prefix + filler(missing) + body;
  const std::size_t before = align == '<' ? 0 : align == '^' ? missing / 2 : missing;
  return filler(before) + prefix + body + filler(missing - before);
}

std::string laid_out(const Spec& spec, bool is_negative, std::string_view base_prefix, std::string digits) {
  std::string prefix = is_negative ? "-" : spec.sign == '+' ? "+" : spec.sign == ' ' ? " " : "";
  prefix += base_prefix;
  const char align = spec.align != 0 ? spec.align : spec.has_zero ? '=' : '>';
  const bool is_decimal = !spec.is_one_of("boxX");
  std::size_t whole = is_decimal ? std::min(digits.find_first_not_of("0123456789"), digits.size()) : digits.size();
  if (spec.grouping != 0 && whole != 0) {
    const std::size_t group = is_decimal ? 3 : 4;
    // Zeros that pad are grouped too.
    while (align == '=' && spec.fill == "0" && prefix.size() + digits.size() + (whole - 1) / group < spec.width) {
      digits.insert(0, 1, '0');
      ++whole;
    }
    while (whole > group) digits.insert(whole -= group, 1, spec.grouping);
  }
  return padded(spec, align, prefix, digits);
}

std::string digits_of_real(Machine& machine, const Spec& spec, double size) {
  const int precision = spec.precision.value_or(6);
  const auto printed = [&](char type, int digits, double number) {
    const std::string pattern = fmt::format("{{:{}.{}{}}}", spec.is_alternate ? "#" : "", digits, type);
    return fmt::format(fmt::runtime(pattern), number);
  };
  if (spec.type == '%') return printed('f', precision, size * 100) + '%';
  if (spec.type != 0) return printed(spec.type, spec.is_one_of("gG") ? std::max(precision, 1) : precision, size);
  if (!spec.precision || !std::isfinite(size)) return repr(machine, size);
  // Like `g`, but there is always a digit after the point, so the exponent comes one digit sooner.
  std::string text = printed('g', std::max(precision, 1), size);
  if (text.find_first_of(".e") != absent) return text;
  if (std::ssize(text) < precision) return text + ".0";
  const std::size_t kept = std::max<std::size_t>(text.find_last_not_of('0') + 1, 1);
  return fmt::format("{}{}{}e+{:02}", text[0], kept > 1 ? "." : "", text.substr(1, kept - 1), text.size() - 1);
}

std::string format_integer(const Spec& spec, Scalar number) {
  if (spec.precision) fail("an integer takes no precision");
  const bool is_negative = number.real() < 0;
  const auto bits = static_cast<std::uint64_t>(number.integer());
  const std::string pattern{'{', ':', spec.type != 0 ? spec.type : 'd', '}'};
  return laid_out(spec, is_negative, spec.is_alternate && spec.is_one_of("boxX") ? std::string{'0', spec.type} : "",
                  fmt::format(fmt::runtime(pattern), is_negative ? -bits : bits));
}

std::string format_number(Machine& machine, const Spec& spec, Scalar number) {
  const bool is_integer = number.dtype() != f64 && number.dtype() != c128;
  if (is_integer && (spec.type == 0 || spec.is_one_of("bdoxX"))) return format_integer(spec, number);
  if (spec.is_one_of("bdoxXs")) fail("the format '{}' does not take '{}'", spec.type, is_integer ? "int" : "float");
  if (number.dtype() != c128) {
    const bool is_negative = std::signbit(number.real()) && !std::isnan(number.real());
    return laid_out(spec, is_negative, "", digits_of_real(machine, spec, std::abs(number.real())));
  }
  if (spec.has_zero || spec.align == '=' || (spec.type == 0 && (spec.precision || spec.sign || spec.grouping))) {
    fail("this format spec is not supported for a complex number; try one like .3f");
  }
  Spec part = spec;
  part.width = 0;
  const std::string real = format_number(machine, part, number.real());
  part.sign = '+';
  return padded(
      spec, spec.align != 0 ? spec.align : '>', "",
      spec.type == 0 ? repr(machine, from_scalar(number)) : real + format_number(machine, part, number.imag()) + 'j');
}

std::string format_by(Machine& machine, const Value& value, const Spec& spec) {
  machine.spend(static_cast<std::int64_t>(spec.width) + spec.precision.value_or(0));
  if (is_scalar(value)) return format_number(machine, spec, to_scalar(machine, machine.arrays.looked_at(value)));
  if (!value.is<Text>()) {
    fail("'{}' takes no format spec{}", value.type_name(), value.is<Array>() ? "; use round or set_printoptions" : "");
  }
  if ((spec.type != 0 && spec.type != 's') || spec.sign != 0 || spec.grouping != 0 || spec.align == '=') {
    fail("this format spec does not take 'str'");
  }
  const Value kept =
      Value::make<SliceObject>(machine, None{}, spec.precision ? Value(*spec.precision) : None{}, None{});
  return padded(spec, spec.align != 0 ? spec.align : '<', "", to_text(value.object()->get(machine, kept)));
}

/// Reads what follows a `%`, and formats `value` by it.
std::string format_one_percent(Machine& machine, std::string_view& rest, Value value) {
  Spec spec;
  spec.align = '>';
  while (const char flag = take_one_of(rest, "-+ #0")) {
    if (flag == '-') spec.align = '<';
    if (flag == '+' || (flag == ' ' && spec.sign == 0)) spec.sign = flag;
    spec.is_alternate |= flag == '#';
    spec.has_zero |= flag == '0';
  }
  spec.width = take_count(rest).value_or(0);
  if (take_one_of(rest, ".") != 0) spec.precision = take_count(rest).value_or(0);
  spec.type = take_one_of(rest, "dioxXeEfFgGsr");
  if (spec.type == 0) fail("'%{}' is not a supported format", rest.substr(0, 1));
  if (spec.is_one_of("sr")) {
    value = spec.type == 's' ? str(machine, value) : repr(machine, value);
    spec.type = spec.sign = 0;
    return format_by(machine, value, spec);
  }
  if (spec.has_zero && spec.align == '>') {
    spec.fill = "0";
    spec.align = '=';
  }
  if (spec.is_one_of("di")) {
    spec.type = 'd';
    value = machine.arrays.looked_at(value);
    if (to_scalar(machine, value).dtype() == f64) value = truncated(to_real(machine, value));
  }
  return format_by(machine, value, spec);
}

}  // namespace

std::string format(Machine& machine, const Value& value, std::string_view spec) {
  if (!spec.empty()) return format_by(machine, value, Spec(spec));
  if (!value.is<Array>() || !is_scalar(value)) return str(machine, value);
  // NumPy formats a scalar as the Python number that it holds.
  const Scalar number = to_scalar(machine, machine.arrays.looked_at(value));
  return str(machine, number.dtype() == u64 ? value : from_scalar(number));
}

std::string format_with_percent(Machine& machine, std::string_view pattern, const Value& values) {
  const Values items = values.type_name() == "tuple" ? values.as<Sequence>()->items : Values{values};
  std::size_t used = 0;
  std::string result;
  while (!pattern.empty()) {
    if (take_one_of(pattern, "%") == 0 || pattern.starts_with('%')) {
      machine.append(result, std::exchange(pattern, pattern.substr(1)).substr(0, 1));
    } else {
      if (used == items.size()) fail("the format needs more than the {} values given", items.size());
      machine.append(result, format_one_percent(machine, pattern, items[used++]));
    }
  }
  if (used != items.size()) fail("the format uses {} of the {} values given", used, items.size());
  return result;
}

std::string format_with_braces(Machine& machine, std::string_view pattern, const Arguments& arguments) {
  std::int64_t next = 0;
  const auto value_of = [&](std::string_view name) -> const Value& {
    for (const Keyword& keyword : arguments.keywords) {
      if (keyword.name == name) return keyword.value;
    }
    const std::int64_t position = name.empty() ? next++ : read_integer(name, 10).value_or(-1);
    if (position < 0 || position >= std::ssize(arguments.positional)) {
      fail("format: no argument is given for {{{}}}; for more than a position or a name, use an f-string", name);
    }
    return arguments.positional[position];
  };
  std::string result;
  while (!pattern.empty()) {
    const bool is_doubled = pattern.starts_with("{{") || pattern.starts_with("}}");
    if (is_doubled || (pattern[0] != '{' && pattern[0] != '}')) {
      result += std::exchange(pattern, pattern.substr(1 + is_doubled))[0];
      continue;
    }
    const std::size_t end = pattern.find('}');
    if (end == 0 || end == absent) fail("format: a '{}' has no partner", pattern[0]);
    const std::string_view field = std::exchange(pattern, pattern.substr(end + 1)).substr(1, end - 1);
    const std::size_t colon = field.find(':');
    const Value& value = value_of(field.substr(0, colon));
    machine.append(result, format(machine, value, colon == absent ? "" : field.substr(colon + 1)));
  }
  return result;
}

}  // namespace weft::text
