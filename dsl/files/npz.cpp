// A .npz file is a zip archive of .npy files. libzip sees to the archive, zip64 and checksums included.
#include <zip.h>

#include <map>

#include "dsl/files/npy.hpp"
#include "ir/fork.hpp"

namespace weft {
namespace {

using files::quote;

constexpr std::string_view suffix = ".npy";
/// Deflate spends at least two bits on a run of 258 bytes.
constexpr double best_deflate_ratio = 1032;

struct Close {
  void operator()(zip_t* zip) const { zip_discard(zip); }
  void operator()(zip_file_t* member) const { zip_fclose(member); }
};
using Zip = std::unique_ptr<zip_t, Close>;

[[noreturn]] void refuse_to_open(int code) {
  if (code == ZIP_ER_NOZIP) fail("the archive is truncated or damaged: it does not end in a list of its members");
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  fail("the archive cannot be opened: {}", cause);
}

void check(const Zip& zip, bool succeeded) {
  if (!succeeded) fail("{}", zip_strerror(zip.get()));
}

/// Nothing is inflated but what is asked for, and that goes into memory whose size has been checked.
class Member final : public files::Source {
 public:
  Member(const Zip& zip, zip_uint64_t index, std::uint64_t archive_bytes) {
    zip_stat_t status;
    check(zip, zip_stat_index(zip.get(), index, 0, &status) == 0);
    if (status.encryption_method != ZIP_EM_NONE) fail("it is encrypted");
    if (status.comp_method != ZIP_CM_STORE && status.comp_method != ZIP_CM_DEFLATE) {
      fail("it is neither stored nor deflated, but packed by zip's method {}", status.comp_method);
    }
    const auto packed = static_cast<double>(std::min<std::uint64_t>(status.comp_size, archive_bytes));
    if (static_cast<double>(status.size) > packed * (status.comp_method == ZIP_CM_STORE ? 1 : best_deflate_ratio)) {
      fail("the archive is damaged: {:.0f} bytes cannot hold the {} that it claims", packed, status.size);
    }
    remaining_ = status.size;
    file_.reset(zip_fopen_index(zip.get(), index, 0));
    check(zip, file_ != nullptr);
  }

  std::uint64_t remaining() const override { return remaining_; }

  void read(std::span<std::byte> bytes) override {
    remaining_ -= bytes.size();
    while (!bytes.empty()) {
      const std::size_t count = read_some(bytes);
      if (count == 0) fail("the archive is damaged: the member ends early");
      bytes = bytes.subspan(count);
    }
  }

  /// The checksum is compared by the read that finds the end.
  void finish() {
    std::byte extra{};
    if (read_some({&extra, 1}) != 0) fail("the archive is damaged: the member goes on after its array");
  }

 private:
  /// In pieces that are still in the cache when libzip sums them.
  std::size_t read_some(std::span<std::byte> bytes) {
    const zip_int64_t count = zip_fread(file_.get(), bytes.data(), std::min<std::size_t>(bytes.size(), 1 << 18));
    if (count < 0) fail("the archive is damaged: {}", zip_file_strerror(file_.get()));
    return count;
  }

  std::unique_ptr<zip_file_t, Close> file_;
  std::uint64_t remaining_ = 0;
};

/// libzip reads `header` and `array` when the archive is closed.
void add_member(const Zip& zip, const std::string& name, std::string& header, const Tensor& array,
                Compression compression) {
  const std::span<std::byte> bytes = files::bytes_of(array);
  const std::array parts{zip_buffer_fragment_t{reinterpret_cast<zip_uint8_t*>(header.data()), header.size()},
                         zip_buffer_fragment_t{reinterpret_cast<zip_uint8_t*>(bytes.data()), bytes.size()}};
  zip_source_t* source = zip_source_buffer_fragment(zip.get(), parts.data(), bytes.empty() ? 1 : 2, 0);
  check(zip, source != nullptr);
  const zip_int64_t index = zip_file_add(zip.get(), (name + suffix.data()).c_str(), source, ZIP_FL_ENC_GUESS);
  if (index < 0) zip_source_free(source);
  if (index < 0 && zip_error_code_zip(zip_get_error(zip.get())) == ZIP_ER_EXISTS) {
    fail("two arrays have the name {}", quote(name));
  }
  check(zip, index >= 0);

  // zlib's own default level; and the first day of 1980, as in NumPy, so that equal arrays give equal files.
  constexpr int level = 6, first_day = 1 << 5 | 1;
  const int method = compression == Compression::deflated ? ZIP_CM_DEFLATE : ZIP_CM_STORE;
  check(zip, zip_set_file_compression(zip.get(), index, method, level) == 0);
  check(zip, zip_file_set_dostime(zip.get(), index, 0, first_day, 0) == 0);
}

void write_npz(const files::Replacement& file, const std::vector<NamedArray>& arrays, Compression compression) {
  if (arrays.empty()) {
    // libzip would remove an archive with no members, which is just this closing record.
    constexpr std::array<char, 22> end_of_archive{'P', 'K', 5, 6};
    return file.write(std::as_bytes(std::span(end_of_archive)));
  }
  std::vector<std::pair<std::string, Tensor>> members;
  members.reserve(arrays.size());
  int code = 0;
  Zip zip(zip_open(file.draft_path().c_str(), ZIP_CREATE | ZIP_TRUNCATE, &code));
  if (!zip) refuse_to_open(code);
  for (const auto& [name, value] : arrays) {
    if (name.empty() || name.size() > 255 || name.find('\0') != std::string::npos) {
      fail("a name has 1 to 255 bytes and no NUL, unlike {}", quote(name));
    }
    const Tensor array = files::on_host(value);
    add_member(zip, name, members.emplace_back(files::npy_header(array), array).first, array, compression);
  }
  check(zip, zip_close(zip.get()) == 0);
  std::ignore = zip.release();
}

}  // namespace

class Archive::Reader {
 public:
  Reader(files::InputFile& file, std::string path, LoadOptions options)
      : path_(std::move(path)), options_(std::move(options)), bytes_(file.remaining()) {
    int code = 0;
    zip_.reset(zip_fdopen(file.descriptor().number(), 0, &code));
    if (!zip_) refuse_to_open(code);
    file.descriptor().release();

    const zip_int64_t count = zip_get_num_entries(zip_.get(), 0);
    bool has_pickle = false;
    for (zip_int64_t index = 0; index < count; ++index) {
      const char* member = zip_get_name(zip_.get(), index, 0);
      check(zip_, member != nullptr);
      std::string name = member;
      has_pickle |= name.ends_with(".pkl");
      if (!name.ends_with(suffix)) continue;
      name.resize(name.size() - suffix.size());
      // As in Python, a member that was added again replaces the first.
      if (indices_.insert_or_assign(name, index).second) names_.push_back(name);
    }
    if (names_.empty() && has_pickle) fail("the archive holds a Python pickle, which weft never loads");
    if (names_.empty() && count > 0) fail("this zip archive has no .npy members; if it is a workbook, save it as CSV");
  }

  const std::vector<std::string>& names() const { return names_; }

  Tensor read(std::string_view name) {
    const auto found = indices_.find(name);
    if (found == indices_.end()) {
      fail("load: {}: no array has the name {}; there are {}", path_, quote(name),
           names_.empty() ? "none" : files::quote_all(names_));
    }
    return files::about(fmt::format("load: {}[{}]", path_, quote(name)), [&] {
      const std::scoped_lock lock(mutex_);
      Member member(zip_, found->second, bytes_);
      Tensor array = files::read_npy(member, options_);
      member.finish();
      return array;
    });
  }

 private:
  std::string path_;
  LoadOptions options_;
  std::uint64_t bytes_;
  std::vector<std::string> names_;
  std::map<std::string, zip_uint64_t, std::less<>> indices_;
  Mutex mutex_;
  Zip zip_;
};

const std::vector<std::string>& Archive::names() const { return reader_->names(); }
Tensor Archive::operator[](std::string_view name) const { return reader_->read(name); }

Archive files::read_npz(InputFile& file, const std::string& path, const LoadOptions& options) {
  return Archive(std::make_shared<Archive::Reader>(file, path, options));
}

void savez(const std::string& path, const std::vector<NamedArray>& arrays, Compression compression) {
  files::about("save: " + path, [&] {
    files::Replacement file(path);
    write_npz(file, arrays, compression);
    file.commit();
  });
}

}  // namespace weft
