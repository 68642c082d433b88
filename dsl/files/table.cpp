// Views of a table, each refused if it takes in a column that is not all numbers.
#include <algorithm>

#include <weft/factories.hpp>

#include "dsl/files/csv.hpp"

namespace weft {
namespace {

using files::quote;
using Fault = Table::Contents::Fault;

std::string_view explanation(const Fault& fault) {
  switch (fault.cause) {
    case Fault::Cause::other_mark:
      return "does not have the decimal mark of the other numbers; set decimal if its mark is the right one";
    case Fault::Cause::unknown_mark:
      return "could have a decimal mark or a thousands separator, and the other cells do not settle which; set decimal";
    default:
      return fault.in_first_row ? "is not a number; leave out the column if it is text, or put the line in skip_lines"
                                : "is not a number";
  }
}

void check_column(const Table::Contents& table, std::int64_t column) {
  const std::unique_ptr<Fault>& fault = table.faults[column];
  if (!fault) return;
  const std::string name = table.names.empty() ? "" : fmt::format(" ({})", quote(table.names[column]));
  fail("load: {}: line {}, column {}{}: {} {}", table.path, fault->line, column + 1, name, fault->cell,
       explanation(*fault));
}

}  // namespace

const Shape& Table::shape() const { return contents_->matrix.shape(); }
const std::vector<std::string>& Table::names() const { return contents_->names; }

bool Table::is_numeric() const {
  return std::ranges::all_of(contents_->faults, [](const auto& fault) { return !fault; });
}

bool Table::is_numeric(std::int64_t column) const {
  const std::int64_t width = shape()[1];
  if (column < -width || column >= width) fail("is_numeric: column {} is out of range for {} columns", column, width);
  return !contents_->faults[column < 0 ? column + width : column];
}

std::int64_t Table::find(std::string_view name) const {
  const std::string& path = contents_->path;
  if (names().empty()) fail("load: {}: there is no header, so no column has the name {}", path, quote(name));
  for (const bool exact : {true, false}) {
    std::vector<std::int64_t> found;
    for (std::int64_t i = 0; i < std::ssize(names()); ++i) {
      if (exact ? names()[i] == name : files::lower_case(names()[i]) == files::lower_case(name)) found.push_back(i);
    }
    if (found.size() == 1) return found.front();
    if (found.size() > 1) {
      fail("load: {}: columns {} and {} both have the name {}", path, found[0] + 1, found[1] + 1, quote(name));
    }
  }
  fail("load: {}: no column has the name {}; there are {}", path, quote(name), files::quote_all(names()));
}

Tensor Table::matrix() const { return index({}); }
Tensor Table::coerced() const { return contents_->matrix; }
Tensor Table::operator[](std::string_view name) const { return (*this)(all, find(name)); }

Tensor Table::index(std::span<const Index> indices) const {
  // The same subscripts, on a matrix whose rows all lie at one place, show by its strides which columns they take in.
  const auto* row = reinterpret_cast<const std::uint8_t*>(contents_->faults.data());
  const Tensor probe = borrow(row, shape(), {0, 1}).index(indices);
  std::int64_t count = probe.size() == 0 ? 0 : 1, step = 0;
  for (int axis = 0; axis < probe.ndim() && count == 1; ++axis) {
    if (probe.strides()[axis] != 0) std::tie(count, step) = std::pair(probe.shape(axis), probe.strides()[axis]);
  }
  const std::int64_t first = probe.data<const std::uint8_t>() - row;
  for (std::int64_t i = 0; i < count; ++i) check_column(*contents_, first + i * step);
  return contents_->matrix.index(indices);
}

}  // namespace weft
