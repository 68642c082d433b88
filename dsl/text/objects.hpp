// Python's strings, containers and iterators.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include <weft/index.hpp>

#include "dsl/text/cycles.hpp"

namespace weft::text {

using Values = std::vector<Value>;

/// UTF-8, which is counted and subscripted by character.
struct Text final : Object {
  static constexpr Tag tag = Tag::text;
  explicit Text(std::string bytes) : Object(tag), text(std::move(bytes)), characters(count_characters(text)) {}

  std::string_view type_name() const override { return "str"; }
  std::string repr(Machine& machine) override;
  std::optional<std::int64_t> length() const override { return characters; }
  Value get(Machine& machine, const Value& key) override;

  const std::string text;
  const std::size_t characters;
  /// Whether a prompt shows it as `print` would.
  bool is_report = false;
};

struct Sequence final : Holder {
  static constexpr Tag tag = Tag::sequence;
  enum class Kind : bool { tuple, list };
  Sequence(Kind which, Values values) : Holder(tag, which == Kind::list), kind(which), items(std::move(values)) {}

  std::string_view type_name() const override { return kind == Kind::list ? "list" : "tuple"; }
  std::string repr(Machine& machine) override;
  std::optional<std::int64_t> length() const override { return items.size(); }
  Value get(Machine& machine, const Value& key) override;
  void set(Machine& machine, Value key, Value value) override;
  void erase(Machine& machine, const Value& key) override;
  void add_to(Snapshot& snapshot) override;
  void for_each_held(const Visitor& visit) const override;
  void let_go() override { items.clear(); }

  const Kind kind;
  Values items;
};

inline Value tuple_of(Values items) { return Value::make<Sequence>(Sequence::Kind::tuple, std::move(items)); }
inline Value list_of(Values items) { return Value::make<Sequence>(Sequence::Kind::list, std::move(items)); }
inline Value tuple_of(const Dims& dims) { return tuple_of(Values(dims.begin(), dims.end())); }

/// Keeps the order of insertion.
class Dict final : public Holder {
 public:
  struct Item {
    Value key;
    Value value;
  };

  std::string_view type_name() const override { return "dict"; }
  std::string repr(Machine& machine) override;
  std::optional<std::int64_t> length() const override { return items_.size(); }
  Value get(Machine& machine, const Value& key) override;
  void set(Machine& machine, Value key, Value value) override;
  void erase(Machine& machine, const Value& key) override;
  void add_to(Snapshot& snapshot) override;
  void for_each_held(const Visitor& visit) const override;
  void let_go() override;
  Value iterate(Machine& machine) override;

  /// Unbound if it is absent.
  Value find(Machine& machine, const Value& key) const;
  std::vector<Item> items() const;

 private:
  /// The time of insertion, by a spelling of the key that equal keys share.
  std::map<std::string, std::int64_t> times_;
  std::map<std::int64_t, Item> items_;
  std::int64_t now_ = 0;
};

/// Evenly spaced integers.
struct Progression {
  /// From `start`, short of `stop`.
  static Progression between(std::int64_t start, std::int64_t stop, std::int64_t step);
  /// The positions that a slice or an integer picks among `length`. Throws if an integer is out of range.
  static Progression picked(Machine& machine, const Value& key, std::int64_t length);

  /// It wraps, so that only the result need fit.
  std::int64_t operator[](std::uint64_t i) const { return static_cast<std::int64_t>(first + i * step); }

  std::int64_t first;
  std::int64_t step;
  std::int64_t count;
};

struct Range final : Object {
  Range(std::int64_t start, std::int64_t end, std::int64_t step)
      : numbers(Progression::between(start, end, step)), stop(end) {}

  std::string_view type_name() const override { return "range"; }
  std::string repr(Machine& machine) override;
  std::optional<std::int64_t> length() const override { return numbers.count; }
  Value get(Machine& machine, const Value& key) override;

  const Progression numbers;
  const std::int64_t stop;
};

struct SliceObject final : Object {
  static constexpr Tag tag = Tag::slice;
  SliceObject(Machine& machine, const Value& start, const Value& stop, const Value& step);

  std::string_view type_name() const override { return "slice"; }
  std::string repr(Machine& machine) override;

  Slice bounds;
};

struct Iterator final : Object {
  /// `source` gives an unbound value at the end.
  explicit Iterator(std::function<Value()> source) : next_(std::move(source)) {}

  std::string_view type_name() const override { return "iterator"; }
  Value iterate(Machine& /*machine*/) override { return Value(*this); }
  Value next(Machine& machine);

 private:
  std::function<Value()> next_;
};

/// One pass over anything that can be iterated over.
class Cursor {
 public:
  Cursor(Machine& machine, const Value& iterable);
  /// Gives whether there was an item.
  bool next(Value& item) { return (item = static_cast<Iterator*>(iterator_.object())->next(*machine_)).is_bound(); }

 private:
  Machine* machine_;
  Value iterator_;
};

Values items_of(Machine& machine, const Value& iterable);

}  // namespace weft::text
