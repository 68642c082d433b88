// .npy and .npz files, and saving without harm.
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "files.hpp"
#include "oracle/random.hpp"

namespace test {
namespace {

using namespace weft;
using namespace std::string_literals;

/// A file that NumPy wrote.
std::string sample(const std::string& name) { return WEFT_TEST_DATA "/" + name; }

std::string npy(const std::string& header, const std::string& data = "") {
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

std::string npy_of(const std::string& descr, const std::string& shape, const std::string& data = "") {
  return npy("{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + "}", data);
}

TEST_CASE("the .npy files of NumPy load, and weft writes the same bytes") {
  const Scratch scratch;
  const Tensor plain = load(sample("plain.npy"), {.device = device()});
  CHECK(plain.device() == device());
  CHECK(show(plain) == "f32 [[-2, -1, 0], [1, 2, 3]]");
  CHECK(COST_OF(save(scratch.path("a.npy"), plain)).launches == 0);
  CHECK(contents_of(scratch.path("a.npy")) == contents_of(sample("plain.npy")));

  CHECK(show(load(sample("version2.npy"))) == "i16 [[-2, -1, 0], [1, 2, 3]]");
  CHECK(show(load(sample("version3.npy"))) == "i16 [[-2, -1, 0], [1, 2, 3]]");
  const Tensor fortran = load(sample("fortran_big_endian.npy"));
  CHECK(fortran.strides() == Strides{1, 2});
  CHECK(show(fortran) == "f32 [[-2, -1, 0], [1, 2, 3]] + i f32 [[-4, -2, 0], [2, 4, 6]]");
}

TEST_CASE("headers as other programs write them") {
  const Scratch scratch;
  const auto shown = [&](const std::string& bytes) { return show(load(scratch.write("a.npy", bytes))); };
  CHECK(shown(npy(R"({"shape":(2L,),"fortran_order":True,"descr":">u2"})", "\1\2\0\3"s)) == "u16 [258, 3]");
  CHECK(shown(npy_of("'>f8'", "()", "\x3f\xf8\0\0\0\0\0\0"s)) == "f64 1.5");
  CHECK(shown(npy_of("'<V2'", "(1, )", "\xc0\x3f")) == "bf16 [1.5]");
  CHECK(shown(npy_of("'|b1'", "(3, 0)")) == "bool (3, 0)");
}

TEST_CASE("any bits of any dtype and shape come back from .npy and .npz") {
  const Scratch scratch;
  Random random(1);
  for (int trial = 0; trial < 45; ++trial) {
    const auto dtype = static_cast<DType>(trial % 15);
    const Shape shape = trial < 15 ? random.one_of({Shape{}, Shape{0}, Shape{2, 0, 3}}) : random_shape(random, 1, 500);
    std::vector<std::uint64_t> bits(1000);
    for (std::uint64_t& word : bits) word = random.bits() & (dtype == bool_ ? 0x0101010101010101 : ~0ULL);
    const Tensor x = borrow(static_cast<const void*>(bits.data()), shape, dtype);
    save(scratch.path("a.npy"), x);
    savez(scratch.path("a.npz"), {{"x", load(scratch.path("a.npy"))}}, static_cast<Compression>(trial % 2));
    const Tensor back = load_npz(scratch.path("a.npz"))["x"];
    CHECK(back.dtype() == dtype);
    CHECK(back.shape() == shape);
    save(scratch.path("b.npy"), back);
    const std::string saved = contents_of(scratch.path("b.npy"));
    CHECK(saved.ends_with(std::string_view(reinterpret_cast<char*>(bits.data()), x.size() * size_of(dtype))));
  }
}

TEST_CASE("views and formulas are saved by value") {
  const Scratch scratch;
  const Tensor x = iota(i32, {2, 3});
  savez(scratch.path("a.npz"), {{"view", x.T()}, {"row", x(1)}, {"formula", x(0) + 1}});
  const Archive archive = load_npz(scratch.path("a.npz"));
  CHECK(show(archive["view"]) == "i32 [[0, 3], [1, 4], [2, 5]]");
  CHECK(show(archive["row"]) == "i32 [3, 4, 5]");
  CHECK(show(archive["formula"]) == "i32 [1, 2, 3]");

  const Expr stale = x;
  x.assign(0);
  CHECK_ERROR_HAS("assign", save(scratch.path("a.npy"), stale));
}

TEST_CASE("a .npy file that cannot be used says why") {
  const Scratch scratch;
  const auto open = [&](const std::string& bytes) { return load(scratch.write("a.npy", bytes)); };
  CHECK(ERROR_OF(load("missing.npy")) == "load: missing.npy: No such file or directory");
  CHECK_ERROR_HAS("is a folder", load(scratch.path("")));
  CHECK_ERROR_HAS("holds pickled Python objects", load(sample("objects.npy")));
  CHECK_ERROR_HAS("is a Python pickle", load(sample("pickle.npy")));
  CHECK_ERROR_HAS("use load_npz", load(sample("stored.npz")));
  CHECK_ERROR_HAS("is empty", open(""));
  CHECK_ERROR_HAS("not a .npy file: it starts with \"<html>\\x1b\"", open("<html>\x1b"));
  CHECK_ERROR_HAS("gzip", open("\x1f\x8b\x08"));
  CHECK_ERROR_HAS("version is 4.0", open("\x93NUMPY\4\0\0\0"s));
  CHECK_ERROR_HAS("header takes 4294967295 bytes", open("\x93NUMPY\2\0\xff\xff\xff\xff"s));
  CHECK_ERROR_HAS("named fields", open(npy_of("[('a', '<f4')]", "(1,)")));
  CHECK_ERROR_HAS("dates", open(npy_of("'<M8[ns]'", "(1,)")));
  CHECK_ERROR_HAS("no dtype for NumPy's \"f16\"", open(npy_of("'<f16'", "(1,)")));
  CHECK_ERROR_HAS("expected an extent", open(npy_of("'<f4'", "(-1,)")));
  CHECK_ERROR_HAS("lacks", open(npy("{'descr': '<f4'}")));
  CHECK_ERROR_HAS("more than 16 axes", open(npy_of("'<f4'", "(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)")));
  CHECK_ERROR_HAS("too large", open(npy_of("'<f4'", "(4294967296, 4294967296)")));
  CHECK_ERROR_HAS("takes 4000000000000 bytes, and 2 are there", open(npy_of("'<f4'", "(1000000, 1000000)", "ab")));
  CHECK_ERROR_HAS("takes 24 bytes, and the limit is 23", load(sample("plain.npy"), {.max_bytes = 23}));

  const std::string whole = contents_of(sample("plain.npy"));
  for (std::size_t size = 1; size < whole.size(); ++size) CHECK_ERROR_HAS("truncated", open(whole.substr(0, size)));

  // A sparse file, larger than any machine's memory.
  std::filesystem::resize_file(scratch.write("huge.npy", npy_of("'|u1'", "(8000000000000,)")), 8'000'000'000'100);
  CHECK_ERROR_HAS("max_bytes", load(scratch.path("huge.npy")));
}

TEST_CASE("the .npz files of NumPy load, and a member that is not numbers fails only when it is used") {
  for (const char* name : {"stored.npz", "deflated.npz", "zip64.npz"}) {
    const Archive archive = load_npz(sample(name), {.device = device()});
    CHECK(archive.names() == std::vector<std::string>{"x", "größe", "empty", "words"});
    CHECK_ERROR_HAS("npz[\"words\"]: the array holds text", archive["words"]);
    CHECK_ERROR_HAS("no array has the name \"y\"; there are \"x\", \"größe\"", archive["y"]);
    CHECK(archive["x"].device() == device());
    CHECK(show(archive["x"]) == "i64 [[-2, -1, 0], [1, 2, 3]]");
    CHECK(show(archive["größe"]) == "f16 0.5");
    CHECK(show(archive["empty"]) == "bool (0, 3)");
  }
}

TEST_CASE("no damage to a .npz file gives wrong values") {
  const Scratch scratch;
  for (const char* name : {"stored.npz", "zip64.npz"}) {
    const std::string whole = contents_of(sample(name));
    CHECK_ERROR_HAS("truncated", load_npz(scratch.write("a.npz", whole.substr(0, whole.size() - 30))));
    for (std::size_t at = 0; at < whole.size(); ++at) {
      std::string damaged = whole;
      damaged[at] ^= 1 << at % 8;
      Tensor x;
      if (ERROR_OF(x = load_npz(Scratch().write("a.npz", damaged))["x"]) != "no error") continue;
      CHECK(show(x) == "i64 [[-2, -1, 0], [1, 2, 3]]");
    }
  }
}

TEST_CASE("a zip bomb is refused before it is inflated") {
  const Scratch scratch;
  const std::string path = scratch.path("a.npz");
  savez(path, {{"x", asarray(std::vector<std::uint8_t>(1 << 22))}}, Compression::deflated);
  std::string bytes = contents_of(path);
  CHECK(bytes.size() < 5000);
  CHECK(load_npz(path)["x"].size() == 1 << 22);
  CHECK_ERROR_HAS("the limit is 1000000", load_npz(path, {.max_bytes = 1'000'000})["x"]);

  constexpr std::size_t top_byte_of_size = 27;
  bytes[bytes.find("PK\1\2") + top_byte_of_size] = 0x70;
  CHECK_ERROR_HAS("cannot hold", load_npz(scratch.write("a.npz", bytes))["x"]);
}

TEST_CASE("an archive may be empty, and outlives its file") {
  const Scratch scratch;
  const std::string path = scratch.path("a.npz");
  save(path, asarray({1, 2}));
  const Archive first = load_npz(path);
  savez(path, {});
  CHECK(load_npz(path).names().empty());
  CHECK(show(first["arr_0"]) == "i32 [1, 2]");
}

TEST_CASE("a pipe loads as a file does") {
  const Scratch scratch;
  const std::string path = scratch.path("pipe");
  REQUIRE(mkfifo(path.c_str(), 0600) == 0);
  const std::jthread writer([&] { scratch.write("pipe", contents_of(sample("deflated.npz"))); });
  CHECK(show(load_npz(path)["größe"]) == "f16 0.5");
}

/// Makes writes past `bytes` fail, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    getrlimit(RLIMIT_FSIZE, &previous_);
    const rlimit limit{bytes, previous_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &previous_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  rlimit previous_{};
  void (*handler_)(int) = std::signal(SIGXFSZ, SIG_IGN);
};

TEST_CASE("a save that fails leaves the old file, and nothing else") {
  const Tensor x = random_uniform({100, 100}, 1);
  for (const char* name : {"a.npy", "a.npz", "a.csv", "a.png"}) {
    const Scratch scratch;
    const std::string path = scratch.write(name, "old");
    const std::string error = error_of([&] {
      const FileSizeLimit limit(5000);
      save(path, x);
    });
    CHECK(error.c_str() == doctest::Contains("File too large"));
    CHECK_ERROR_HAS("two arrays have the name \"x\"", savez(path, {{"x", x}, {"x", x}}));
    CHECK(contents_of(path) == "old");
    CHECK(std::distance(std::filesystem::directory_iterator(scratch.path("")), {}) == 1);
  }
}

TEST_CASE("a save keeps a file's permissions, and the links to it") {
  namespace fs = std::filesystem;
  const Scratch scratch;
  const Tensor x = asarray({7});
  for (const std::string extension : {".npy", ".NPZ"}) {
    const std::string path = scratch.write("a" + extension, "old"), link = scratch.path("link" + extension);
    fs::permissions(path, fs::perms{0640});
    fs::create_symlink("a" + extension, link);
    save(link, x);
    CHECK(fs::is_symlink(link));
    CHECK(fs::status(path).permissions() == fs::perms{0640});
    CHECK(contents_of(path) != "old");
  }
  fs::create_directory(scratch.path("folder.npy"));
  CHECK_ERROR_HAS("other than a file", save(scratch.path("folder.npy"), x));
  CHECK_ERROR_HAS("No such file or directory", save(scratch.path("missing/a.npy"), x));
  CHECK_ERROR_HAS("must end in .npy", save(scratch.path("a.xlsx"), x));
}

}  // namespace
}  // namespace test
