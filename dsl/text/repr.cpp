// `str` and `repr`.
#include <cmath>

#include "dsl/text/conversions.hpp"
#include "dsl/text/format.hpp"
#include "dsl/text/machine.hpp"
#include "dsl/text/registry.hpp"

namespace weft::text {
namespace {

/// The shortest digits that read back the same, with an exponent where Python has one.
std::string shortest(double number) { return std::isnan(number) ? "nan" : fmt::format("{}", number); }

std::string repr_of_complex(Complex number) {
  std::string imaginary = shortest(number.im) + 'j';
  if (number.re == 0 && !std::signbit(number.re)) return imaginary;
  return fmt::format("({}{}{})", shortest(number.re), imaginary.starts_with('-') ? "" : "+", imaginary);
}

}  // namespace

std::string repr(Machine& machine, const Value& value) {
  check_stack();
  machine.poll();
  if (value.object() != nullptr) return value.object()->repr(machine);
  if (const bool* truth = value.as<bool>()) return *truth ? "True" : "False";
  if (const std::int64_t* integer = value.as<std::int64_t>()) return fmt::format("{}", *integer);
  if (const double* real = value.as<double>()) {
    const std::string digits = shortest(*real);
    return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
  }
  if (const Complex* number = value.as<Complex>()) return repr_of_complex(*number);
  if (const DType* dtype = value.as<DType>()) return fmt::format("dtype('{}')", numpy_name(*dtype));
  if (const auto* builtin = value.as<const Builtin*>())
    return fmt::format("<{} {}>", value.type_name(), (*builtin)->name);
  return value.is<None>() ? "None" : "Ellipsis";
}

std::string str(Machine& machine, const Value& value) {
  if (const auto* text = value.as<Text>()) return text->text;
  if (value.is<Array>()) return to_string(to_tensor(machine, machine.arrays.looked_at(value)), machine.print_options);
  if (value.object() != nullptr) return value.object()->printed(machine);
  return value.is<DType>() ? std::string(numpy_name(*value.as<DType>())) : repr(machine, value);
}

std::string Array::repr(Machine& machine) {
  const Tensor tensor = to_tensor(machine, machine.arrays.looked_at(Value(*this)));
  return is_scalar() ? scalar_repr(tensor) : weft::repr(tensor, machine.print_options);
}

std::string Text::repr(Machine& /*machine*/) {
  const char quote = text.find('\'') != std::string::npos && text.find('"') == std::string::npos ? '"' : '\'';
  std::string result(1, quote);
  for (const char c : text) {
    if (const std::size_t escape = std::string_view("\n\r\t").find(c); escape != std::string::npos) {
      result += {'\\', "nrt"[escape]};
    } else if ((c & 0xff) < ' ' || c == 0x7f) {
      result += fmt::format("\\x{:02x}", c & 0xff);
    } else {
      if (c == quote || c == '\\') result += '\\';
      result += c;
    }
  }
  return result + quote;
}

std::string Sequence::repr(Machine& machine) {
  std::string result;
  for (const Value& item : items) machine.append(result, (result.empty() ? "" : ", ") + text::repr(machine, item));
  return kind == Kind::list ? '[' + result + ']' : '(' + result + (items.size() == 1 ? ",)" : ")");
}

std::string Dict::repr(Machine& machine) {
  std::string result;
  for (const auto& [key, value] : items()) {
    machine.append(result, fmt::format("{}{}: {}", result.empty() ? "" : ", ", text::repr(machine, key),
                                       text::repr(machine, value)));
  }
  return '{' + result + '}';
}

std::string Range::repr(Machine& /*machine*/) {
  return fmt::format("range({}, {}{})", numbers.first, stop,
                     numbers.step == 1 ? "" : fmt::format(", {}", numbers.step));
}

std::string SliceObject::repr(Machine& /*machine*/) {
  const auto show = [](std::optional<std::int64_t> bound) { return bound ? fmt::format("{}", *bound) : "None"; };
  return fmt::format("slice({}, {}, {})", show(bounds.start), show(bounds.stop),
                     show(bounds.step == 1 ? std::nullopt : std::optional(bounds.step)));
}

}  // namespace weft::text
