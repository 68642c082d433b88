// Chooses the format: by a file's first bytes when loading, and by its extension when saving.
#include <weft/pictures.hpp>

#include "dsl/files/csv.hpp"
#include "dsl/files/npy.hpp"

namespace weft {
namespace {

using Loaded = std::variant<Tensor, Archive, Table>;

struct Foreign {
  std::string_view magic;
  std::string_view description;
};

/// What people mistake for one of weft's formats.
constexpr std::array<Foreign, 7> foreign_formats{{
    {"\x1f\x8b", "compressed by gzip; unpack it first"},
    {"\x28\xb5\x2f\xfd", "compressed by zstd; unpack it first"},
    {"\xfd\x37zXZ", "compressed by xz; unpack it first"},
    {"\x89PNG", "a PNG picture, which weft only writes"},
    {"\x89HDF", "an HDF5 file; save its arrays as .npy"},
    {"\xd0\xcf\x11\xe0", "an Excel workbook; save it as CSV"},
    {"version https://git-lfs", "only a pointer to a file in Git LFS; fetch that first"},
}};

bool is_pickle(std::string_view start) {
  return start.size() > 1 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5;
}

Loaded read(const std::string& path, const LoadOptions& options) {
  files::InputFile file(path, options);
  const std::string start = file.peek(32);
  if (start.empty()) fail("the file is empty");
  if (start.starts_with(files::npy_magic) || files::npy_magic.starts_with(start)) return read_npy(file, options);
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) return read_npz(file, path, options);
  if (is_pickle(start)) fail("this is a Python pickle, which weft never loads; write the array with numpy.save");
  for (const auto& [magic, description] : foreign_formats) {
    if (start.starts_with(magic)) fail("this is {}", description);
  }
  if (const std::string extension = files::extension_of(path); extension == ".npy" || extension == ".npz") {
    fail("this is not a {} file: it starts with {}", extension, files::quote(start));
  }
  return read_csv(file, path, options);
}

[[noreturn]] void refuse(const std::string& path, const Loaded& loaded) {
  constexpr std::array advice{"a .npy file; use load", "a .npz file; use load_npz", "text; use load_csv"};
  fail("load: {}: this is {}", path, advice[loaded.index()]);
}

template <class Wanted>
Wanted load_as(const std::string& path, const LoadOptions& options) {
  const Loaded loaded = load_any(path, options);
  if (const Wanted* wanted = std::get_if<Wanted>(&loaded)) return *wanted;
  refuse(path, loaded);
}

void save_npy(const std::string& path, const Expr& x) {
  files::about("save: " + path, [&] {
    files::Replacement file(path);
    const Tensor array = files::on_host(x);
    const std::string header = files::npy_header(array);
    file.write(std::as_bytes(std::span(header)));
    file.write(files::bytes_of(array));
    file.commit();
  });
}

}  // namespace

Loaded load_any(const std::string& path, const LoadOptions& options) {
  return files::about("load: " + path, [&] { return read(path, options); });
}

Tensor load(const std::string& path, const LoadOptions& options) {
  const Loaded loaded = load_any(path, options);
  if (const Table* table = std::get_if<Table>(&loaded)) return table->matrix();
  if (const Tensor* array = std::get_if<Tensor>(&loaded)) return *array;
  refuse(path, loaded);
}

Archive load_npz(const std::string& path, const LoadOptions& options) { return load_as<Archive>(path, options); }
Table load_csv(const std::string& path, const LoadOptions& options) { return load_as<Table>(path, options); }

void save(const std::string& path, const Expr& x) {
  const std::string extension = files::extension_of(path);
  if (extension == ".npy") return save_npy(path, x);
  if (extension == ".npz") return savez(path, {{"arr_0", x}});
  if (extension == ".csv") return save_csv(path, x);
  if (extension == ".tsv") return save_csv(path, x, {.delimiter = '\t'});
  if (extension == ".png") return save_png(path, x);
  fail("save: {}: the name must end in .npy, .npz, .csv, .tsv or .png", path);
}

}  // namespace weft
