// Building, hashing and verifying loop programs. The library hides these, so this links the layer itself.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include <weft/error.hpp>

#include "ir/builder.hpp"

namespace weft::ir {
namespace {

/// A builder with a parameter of each role.
struct Kernel : Builder {
  const int input = add_parameter({Parameter::Role::input, f32});
  const int output = add_parameter({Parameter::Role::output, f32});
  const Value length = scalar(add_parameter({Parameter::Role::scalar, i64}));

  Value load_at(Value position, int lanes = 1) { return load({input, position}, lanes); }
  void store_at(Value position, Value value) { store({output, position}, value); }
};

Program build(const std::function<void(Kernel&)>& body) {
  Kernel kernel;
  body(kernel);
  return std::move(kernel).finish();
}

/// The program's memory accesses, operations and loops, in order.
std::string outline(const Program& program) {
  verify(program);
  std::string text;
  for (const Instruction& each : program.code) {
    if (each.code == Code::apply) text += std::string(info(each.op).name) + ' ';
    if (each.code == Code::load) text += "load ";
    if (each.code == Code::store) text += "store ";
    if (each.code == Code::read) text += "read ";
    if (each.code == Code::write) text += "write ";
    if (each.code == Code::loop) text += "{ ";
    if (each.code == Code::end) text += "} ";
  }
  return text.substr(0, text.size() - 1);
}

/// The rule that `verify` says is broken.
std::string broken_rule(const Program& program) {
  try {
    verify(program);
  } catch (const Error& error) {
    const std::string message = error.what();
    const std::size_t first = message.find("that ") + 5;
    return message.substr(first, message.rfind(", at instruction") - first);
  }
  return "none";
}

Program doubling(double factor = 2, int lanes = 4) {
  return build([=](Kernel& k) {
    k.loop(k.index(0), k.length, lanes, [&](Value i) { k.store_at(i, k.load_at(i, lanes) * factor); });
  });
}

Instruction& first(Program& program, Code code) { return *std::ranges::find(program.code, code, &Instruction::code); }

TEST_CASE("equal values are made once, and different ones are kept apart") {
  Kernel k;
  const Value x = k.load_at(k.index(0));
  const Value y = k.load_at(k.index(1));
  CHECK(k.load_at(k.index(0)).id() == x.id());
  CHECK((x * 2 + y).id() == (x * 2.0 + y).id());
  CHECK((x - y).id() != (y - x).id());
  CHECK((x + 0.0).id() != (x + -0.0).id());
  CHECK(k.load_at(k.index(0), 4).id() != x.id());
  CHECK(convert(x, i32).id() != convert(x, i64).id());
}

TEST_CASE("index arithmetic folds, and real arithmetic does not") {
  Kernel k;
  CHECK(k.known(k.index_arithmetic(Op::subtract, k.index(2), k.index(5))) == -3);
  CHECK(k.known(k.index_arithmetic(Op::multiply, k.index(0), k.length)) == 0);
  CHECK(k.index_arithmetic(Op::multiply, k.index(1), k.length).id() == k.length.id());
  CHECK(k.index_arithmetic(Op::subtract, k.length, k.index(0)).id() == k.length.id());
  CHECK(k.index_arithmetic(Op::subtract, k.index(0), k.length).id() != k.length.id());
  CHECK(outline(build([](Kernel& b) { b.store_at(b.length, b.load_at(b.length) * 0 + 0); })) ==
        "load multiply add store");
}

TEST_CASE("each value is hoisted to the outermost loop that its operands allow") {
  const Program program = build([](Kernel& k) {
    k.loop(k.index(0), k.length, 1, [&](Value i) {
      k.loop(k.index(0), k.length, 1, [&](Value j) {
        const Value invariant = abs(k.load_at(k.index(0)));
        const Value for_each_row = k.load_at(i) / invariant;
        k.store_at(j, k.load_at(j) - for_each_row);
      });
    });
  });
  CHECK(outline(program) == "load abs { load divide { load subtract store } }");
}

TEST_CASE("reads of a local are neither shared nor hoisted") {
  const Program program = build([](Kernel& k) {
    const int total = k.add_local({Local::Scope::variable, f32, 1});
    k.write(total, {}, k.constant({f32}, 0));
    k.loop(k.index(0), k.length, 1, [&](Value) { k.write(total, {}, k.read(total, {}, 1) + 1); });
    k.store_at(k.index(0), k.read(total, {}, 1));
  });
  CHECK(outline(program) == "write { read add write } read store");
}

TEST_CASE("values that nothing uses are dropped") {
  const Program program = build([](Kernel& k) {
    const Value x = k.load_at(k.index(0));
    abs(x * k.load_at(k.index(1)));
    k.store_at(k.index(0), -x);
  });
  CHECK(outline(program) == "load negative store");
}

TEST_CASE("a scalar is splatted to meet a vector") {
  Kernel k;
  const Value comparison = k.load_at(k.index(0)) < k.load_at(k.index(0), 8);
  CHECK(comparison.type() == Type{bool_, 8});
}

TEST_CASE("a program's hash covers its constants, its lanes and how it is launched") {
  const auto hash_of = [](const Program& program) {
    Hasher hasher;
    hash_into(hasher, program);
    return hasher.finish();
  };
  const auto hash_after = [&](void (*change)(Program&)) {
    Program program = doubling();
    change(program);
    return hash_of(program);
  };
  const Hash original = hash_of(doubling());
  CHECK(hash_of(doubling()) == original);
  CHECK(hash_of(doubling(3)) != original);
  CHECK(hash_of(doubling(2, 8)) != original);
  CHECK(hash_after([](Program& p) { p.in_place = true; }) != original);
  CHECK(hash_after([](Program& p) { p.threads.y = 2; }) != original);
  CHECK(hash_after([](Program& p) { first(p, Code::load).hint = Hint::aligned; }) != original);
}

TEST_CASE("verify refuses operations on the wrong types") {
  const auto rule_broken_by = [](Value (*operation)(Value x, Value n)) {
    return broken_rule(
        build([&](Kernel& k) { k.store_at(k.length, convert(operation(k.load_at(k.length), k.length), f32)); }));
  };
  CHECK(rule_broken_by([](Value x, Value n) { return x + convert(n, f32); }) == "none");
  CHECK(rule_broken_by([](Value x, Value n) { return x + n; }) == "operands agree");
  CHECK(rule_broken_by([](Value x, Value n) { return where(n, x, x); }) == "operands agree");
  CHECK(rule_broken_by([](Value, Value n) { return n / 2; }) == "a real operation takes reals");
  CHECK(rule_broken_by([](Value x, Value) { return ~x; }) == "a bitwise operation takes no reals");
  CHECK(rule_broken_by([](Value x, Value) { return -(x < 0); }) == "the operation is defined on booleans");
  CHECK(rule_broken_by([](Value x, Value) { return convert(x, bool_); }) == "nothing converts to bool");
  CHECK(rule_broken_by([](Value x, Value) { return bitcast(x, i64); }) == "a bitcast keeps the size");
  CHECK(rule_broken_by([](Value x, Value) { return apply(Op::maximum, {x, 0}); }) ==
        "composed operations are expanded");
  CHECK(rule_broken_by([](Value x, Value) { return x.builder().extract(x, 1, 1); }) == "extracted lanes exist");
}

TEST_CASE("verify refuses malformed accesses and loops") {
  const auto rule_broken_by = [](void (*damage)(Program&)) {
    Program program = doubling();
    damage(program);
    return broken_rule(program);
  };
  CHECK(rule_broken_by([](Program&) {}) == "none");
  CHECK(rule_broken_by([](Program& p) { first(p, Code::store).immediate = 0; }) == "an access fits its buffer");
  CHECK(rule_broken_by([](Program& p) { first(p, Code::load).immediate = 9; }) == "the parameter exists");
  CHECK(rule_broken_by([](Program& p) { first(p, Code::load).operands[0] = no_value; }) ==
        "required operands are given");
  CHECK(rule_broken_by([](Program& p) { first(p, Code::load).operands[0] = 99; }) == "operands are in scope");
  CHECK(rule_broken_by([](Program& p) { first(p, Code::load).type.lanes = 3; }) ==
        "the number of lanes is a power of two");
  CHECK(rule_broken_by([](Program& p) { first(p, Code::loop).immediate = 0; }) == "loop bounds are indices");
  CHECK(rule_broken_by([](Program& p) { p.code.pop_back(); }) == "every loop is closed");
  CHECK(rule_broken_by([](Program& p) { p.code.push_back({.code = Code::end}); }) == "a loop is open");
  CHECK(rule_broken_by([](Program& p) { std::iter_swap(p.code.end() - 1, p.code.end() - 2); }) ==
        "operands are in scope");
}

}  // namespace
}  // namespace weft::ir
