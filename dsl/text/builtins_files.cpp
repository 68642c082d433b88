// Files and pictures.
#include <algorithm>
#include <numeric>

#include <weft/factories.hpp>
#include <weft/reductions.hpp>

#include "dsl/files/file.hpp"
#include "dsl/text/builtins.hpp"
#include "dsl/text/format.hpp"
#include "dsl/text/snapshot.hpp"

namespace weft::text {
namespace {

Value list_of_names(const std::vector<std::string>& names) { return list_of(Values(names.begin(), names.end())); }

struct ArchiveObject final : Object {
  explicit ArchiveObject(Archive opened) : archive(std::move(opened)) {}

  std::string_view type_name() const override { return "NpzFile"; }
  std::string repr(Machine& machine) override {
    return fmt::format("NpzFile(files={})", text::repr(machine, list_of_names(archive.names())));
  }
  std::optional<std::int64_t> length() const override { return archive.names().size(); }
  Value get(Machine& /*machine*/, const Value& key) override { return array_of(archive[to_text(key)]); }
  Value iterate(Machine& machine) override { return list_of_names(archive.names()).object()->iterate(machine); }

  const Archive archive;
};

/// A matrix whose columns have names, or may hold text. It stands in for an array wherever no text is taken in.
class TableObject final : public Object {
 public:
  explicit TableObject(Table loaded) : table(std::move(loaded)), cells_(array_of(table.coerced())) {}

  std::string_view type_name() const override { return "Table"; }
  void add_to(Snapshot& snapshot) override { snapshot.add(cells_); }
  std::optional<std::int64_t> length() const override { return table.shape()[0]; }
  Value as_array(Machine& /*machine*/) override { return array_of(table.matrix()); }
  std::string printed(Machine& machine) override { return table.is_numeric() ? str(machine, cells_) : repr(machine); }

  std::string repr(Machine& machine) override {
    std::vector<std::string> text_columns;
    for (std::int64_t column = 0; column < table.shape()[1]; ++column) {
      if (table.is_numeric(column)) continue;
      text_columns.push_back(table.names().empty() ? std::to_string(column) : table.names()[column]);
    }
    std::string heading = fmt::format("Table of shape {}", table.shape());
    if (!table.names().empty()) heading += "\ncolumns: " + files::quote_all(table.names());
    if (!text_columns.empty()) heading += "\nwith text, shown as nan: " + files::quote_all(text_columns);
    return heading + '\n' + str(machine, cells_);
  }

  Value get(Machine& machine, const Value& key) override {
    return cells_.object()->get(machine, checked(machine, key));
  }
  void set(Machine& machine, Value key, Value value) override {
    cells_.object()->set(machine, checked(machine, key), std::move(value));
  }

  std::optional<bool> has(const Value& key) const override {
    return key.is<Text>() ? std::optional(std::ranges::count(table.names(), to_text(key)) != 0) : std::nullopt;
  }

  const Table table;

 private:
  /// A name, or a list of them, as the subscripts of those columns. Any other key stays as it is.
  Value by_position(Machine& machine, const Value& key) const {
    const auto* list = key.as<Sequence>();
    const auto is_name = [](const Value& item) { return item.is<Text>(); };
    if (!is_name(key) && (list == nullptr || std::ranges::none_of(list->items, is_name))) return key;
    const auto position = [&](const Value& item) { return is_name(item) ? table.find(to_text(item)) : item; };
    if (is_name(key)) return tuple_of({Value::make<SliceObject>(machine, None{}, None{}, None{}), position(key)});
    if (list->kind == Sequence::Kind::tuple) {
      if (list->items.size() != 2 || is_name(list->items[0])) fail("several columns go in a list: d[['x', 'y']]");
      return tuple_of({list->items[0], position(list->items[1])});
    }
    Values positions;
    for (const Value& item : list->items) positions.push_back(position(item));
    return tuple_of({Value::make<SliceObject>(machine, None{}, None{}, None{}), list_of(std::move(positions))});
  }

  /// The same subscripts, on a matrix that marks the columns of text by their numbers, find the first that they take.
  Value checked(Machine& machine, const Value& given) const {
    Value key = by_position(machine, given);
    if (table.is_numeric()) return key;
    const std::int64_t width = table.shape()[1];
    std::vector<std::int64_t> marks(width);
    for (std::int64_t column = 0; column < width; ++column) marks[column] = table.is_numeric(column) ? width : column;
    const Value probe = array_of(broadcast_to(asarray(marks, table.coerced().device()), table.shape()));
    const Expr taken = to_formula(machine, probe.object()->get(machine, key));
    if (const auto first = taken.size() == 0 ? width : min(taken).item<std::int64_t>(); first != width)
      table(all, first);
    return key;
  }

  Value cells_;
};

const Archive& archive_of(Call& c) {
  const auto* object = c[0].as<ArchiveObject>();
  if (object == nullptr) fail("{} needs an NpzFile, not '{}'", c.builtin.name, c[0].type_name());
  return object->archive;
}

const Table& table_of(Call& c) {
  const auto* object = c[0].as<TableObject>();
  if (object == nullptr) fail("{} needs a Table, not '{}'", c.builtin.name, c[0].type_name());
  return object->table;
}

Result members(Call& c) {
  Values items;
  for (const std::string& name : archive_of(c).names()) {
    const Value array = array_of(archive_of(c)[name]);
    items.push_back(c.builtin.name == "items" ? tuple_of({name, array}) : array);
  }
  return list_of(std::move(items));
}

std::optional<char> maybe_letter(Call& c, std::size_t i) {
  if (c.has(i) && c.text(i).size() != 1) fail("{}: a mark is one character, not '{}'", c.builtin.name, c.text(i));
  return c.has(i) ? std::optional(c.text(i)[0]) : std::nullopt;
}

/// From cmap, vmin and vmax.
Shading shading_at(Call& c, std::size_t first) {
  const auto maybe_real = [&](std::size_t i) { return c.has(i) ? std::optional(c.real(i)) : std::nullopt; };
  return {c.has(first) ? std::optional(parse_colormap(c.text(first))) : std::nullopt, maybe_real(first + 1),
          maybe_real(first + 2)};
}

Result load_file(Call& c) {
  LoadOptions options{.device = *c.device(7), .delimiter = maybe_letter(c, 1), .decimal = maybe_letter(c, 2)};
  // To pandas, header=0 means that there is one.
  if (c.has(3) && !c[3].is<bool>()) fail("load: header is True or False, not {}", repr(c.machine, c[3]));
  if (c.has(3)) options.header = c.flag(3);
  if (c.integer(4) < 0 || (c.has(6) && !(c.real(6) >= 0))) fail("load: skiprows and max_bytes cannot be negative");
  c.machine.make_room(c.integer(4));
  options.skip_lines.resize(c.integer(4));
  std::iota(options.skip_lines.begin(), options.skip_lines.end(), 1);
  for (const Value& line : c.has(5) ? items_of(c.machine, c[5]) : Values()) {
    options.skip_lines.push_back(to_integer(c.machine, line));
  }
  if (c.has(6)) options.max_bytes = static_cast<std::uint64_t>(std::min(c.real(6), 1e18));

  const auto loaded = load_any(c.text(0), options);
  if (const auto* array = std::get_if<Tensor>(&loaded)) return *array;
  if (const auto* archive = std::get_if<Archive>(&loaded)) return Value::make<ArchiveObject>(*archive);
  const auto& table = std::get<Table>(loaded);
  if (table.names().empty() && table.is_numeric()) return table.matrix();
  return Value::make<TableObject>(table);
}

/// NumPy adds the extension to a name that lacks it.
std::string extended(const std::string& path, std::string_view extension) {
  if (path.empty() || path.ends_with('/')) fail("save: {} has no file's name in it", files::quote(path));
  return files::extension_of(path) == extension ? path : path + std::string(extension);
}

Result save_file(Call& c) {
  const std::string extension = files::extension_of(c.text(0));
  const bool is_text = extension == ".csv" || extension == ".tsv";
  if (!is_text && (c.has(2) || c.has(3) || c.has(4))) fail("save: names, delimiter and decimal are for .csv and .tsv");
  if (extension != ".png" && (c.has(5) || c.has(6) || c.has(7))) fail("save: cmap, vmin and vmax are for .png");
  const Tensor x = c.tensor(1);
  if (is_text) {
    CsvStyle style{.delimiter = maybe_letter(c, 3).value_or(extension == ".tsv" ? '\t' : ','),
                   .decimal = maybe_letter(c, 4).value_or('.')};
    if (c[2].is<Text>()) fail("save: names is a list of strings");
    if (const auto* object = c[1].as<TableObject>(); object != nullptr && !c.has(2))
      style.names = object->table.names();
    for (const Value& name : c.has(2) ? items_of(c.machine, c[2]) : Values()) style.names.push_back(to_text(name));
    save_csv(c.text(0), x, style);
  } else if (extension == ".png") {
    save_png(c.text(0), x, shading_at(c, 5));
  } else {
    save(extension.empty() ? extended(c.text(0), ".npy") : c.text(0), x);
  }
  return None{};
}

template <Compression compression>
Result save_archive(Call& c) {
  std::vector<NamedArray> arrays;
  for (const auto& [name, value] : c.keywords) arrays.push_back({std::string(name), to_tensor(c.machine, value)});
  for (const Value& value : c.rest) {
    arrays.push_back({fmt::format("arr_{}", &value - c.rest.data()), to_tensor(c.machine, value)});
  }
  savez(extended(c.text(0), ".npz"), arrays, compression);
  return None{};
}

Result draw_chart(Call& c) {
  const Marks marks = c.flag(2) ? Marks::points : Marks::lines;
  const Terminal terminal = c.machine.terminal();
  c.machine.print(c.has(1) ? plot(c.tensor(0), c.tensor(1), terminal, marks) : plot(c.tensor(0), terminal, marks));
  return None{};
}

constexpr Role attribute = Role::attribute;

constexpr auto definitions = std::to_array<Definition>({
    {"load",
     "file, *, delimiter|sep=None, decimal=None, header=None, skiprows=0, skip_lines=None, max_bytes=None, "
     "device=None, allow_pickle=False",
     "Reads a .npy, .npz or CSV file. CSV with a header or with text gives a Table. Pickles are never read.",
     load_file},
    {"save", "file, arr, *, names=None, delimiter|sep=None, decimal=None, cmap=None, vmin=None, vmax=None",
     "Writes a .npy, .npz, .csv, .tsv or .png file. An older one is replaced only once the new one is whole.",
     save_file},
    {"savez", "file, *arrays, **named", "Writes several arrays to a .npz file.", save_archive<Compression::stored>},
    {"savez_compressed", "file, *arrays, **named", "The same, deflated.", save_archive<Compression::deflated>},
    {"plot", "x, y=None, *, points=False", "Draws a vector, or each column of a matrix: plot(y) or plot(x, y).",
     draw_chart},
    {"imshow", "x, cmap=None, *, vmin=None, vmax=None",
     "Draws a matrix or an RGB image. cmap is 'viridis', 'inferno', 'magma', 'coolwarm' or 'gray'.",
     WEFT_BODY(c.machine.print(imshow(c.tensor(0), c.machine.terminal(), shading_at(c, 1))), None{})},

    {"NpzFile.files", "self", "The names of the arrays.", WEFT_BODY(list_of_names(archive_of(c).names())), attribute},
    {"NpzFile.keys", "self", "A list of the names.", WEFT_BODY(list_of_names(archive_of(c).names()))},
    {"NpzFile.values", "self", "A list of the arrays.", members},
    {"NpzFile.items", "self", "A list of the pairs of name and array.", members},
    {"NpzFile.close", "self", "Nothing: the file is closed when its last variable goes.", WEFT_BODY(None{})},

    {"Table.columns", "self", "The names in the header.", WEFT_BODY(list_of_names(table_of(c).names())), attribute},
    {"Table.shape", "self", "Rows and columns.", WEFT_BODY(tuple_of(table_of(c).shape())), attribute},
    {"Table.size", "self", "The number of cells.", WEFT_BODY(table_of(c).coerced().size()), attribute},
    {"Table.ndim", "self", "2.", WEFT_BODY(2), attribute},
    {"Table.dtype", "self", "float64.", WEFT_BODY(f64), attribute},
    {"Table.coerced", "self", "The matrix, with nan for each cell that is not a number.",
     WEFT_BODY(table_of(c).coerced())},
});

}  // namespace

Definitions file_builtins() { return definitions; }

}  // namespace weft::text
