// The kernel caches, in memory and on disk, and the settings that steer them.
#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <future>
#include <random>
#include <sstream>

#include "support.hpp"

namespace test {
namespace {

using namespace weft;
namespace fs = std::filesystem;

const std::string cold = "12 and 5, compiled 2, loaded 0";
const std::string warm = "12 and 5, compiled 0, loaded 2";

std::string run_with_cache(const std::string& folder, const std::string& environment = "") {
  return run_probe("two-kernels", environment + " WEFT_CACHE_DIR='" + folder + "'");
}

std::vector<fs::path> files_in(const TemporaryFolder& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder.path())) {
    if (entry.is_regular_file() && entry.path().filename() != ".weft-tally") files.push_back(entry.path());
  }
  return files;
}

std::string read(const fs::path& file) { return (std::ostringstream() << std::ifstream(file).rdbuf()).str(); }
void write(const fs::path& file, const std::string& bytes) { std::ofstream(file) << bytes; }

TEST_CASE("a formula is compiled once, whatever tensors it is given") {
  // No other test has this formula, so its kernel is not in memory yet.
  const auto run = [](const Tensor& x) { return COST_OF(eval(~(~x ^ 3) & 5)); };
  const Stats first = run(iota(i32, {100}));
  CHECK(first.compiled == 1);
  CHECK(first.compile_ms > 0);
  const Stats second = run(iota(i32, {100}));
  CHECK(second.launches == 1);
  CHECK(second.compiled + second.disk_hits == 0);
  CHECK(second.compile_ms == 0);
}

TEST_CASE("the kernels of one plan are compiled together, each once, and take their own places") {
  const Threads several(4);
  // Results of different lengths need kernels of their own. The first and the last have the same code.
  const Tensor a = tensor(i16, {1, 2, 3});
  const Tensor b = tensor(i16, {4, 5, 6, 7, 8});
  const Tensor c = tensor(i16, {1, 2, 3, 4, 5, 6});
  const Tensor d = tensor(i16, {9, 8, 7, 6, 5, 4, 3});
  std::vector<Tensor> results;
  const Stats cost = COST_OF(results = eval({~(~a ^ 1) * a, ~(~b | 6) - b, ~(~c & 3) + c, ~(~d ^ 1) * d}));
  CHECK(cost.launches == 4);
  CHECK(cost.compiled + cost.disk_hits == 3);
  CHECK(show(results[0]) == "i16 [0, 6, 6]");
  CHECK(show(results[1]) == "i16 [-4, -4, -6, -6, 0]");
  CHECK(show(results[2]) == "i16 [-2, 0, 2, 0, 2, 4]");
  CHECK(show(results[3]) == "i16 [72, 72, 42, 42, 20, 20, 6]");
}

TEST_CASE("a new scalar at each call compiles nothing") {
  const Tensor x = tensor(f64, {1, 2});
  const Stats cost = cost_of([&] {
    for (int i = -3; i < 30; ++i) CHECK(values(x * i + 0.5) == std::vector<Number>{i + 0.5, 2 * i + 0.5});
  });
  CHECK(cost.compiled <= 1);
}

TEST_CASE("a new length at each call compiles a handful of kernels") {
  const Tensor x = iota(i64, {5'000});
  const auto compiled_for_each_length = [&](const std::function<Expr(const Tensor&)>& formula) {
    return cost_of([&] {
             for (std::int64_t n = 1; n < x.size(); n += 1 + n / 16) eval(formula(x(slice(0, n))));
           })
        .compiled;
  };
  CHECK(compiled_for_each_length([](const Tensor& part) { return part * part - 1; }) <= 5);
  CHECK(compiled_for_each_length([](const Tensor& part) { return sum(part * part - 1); }) <= 10);
}

TEST_CASE("a second run compiles nothing") {
  const TemporaryFolder folder;
  const std::string nested = folder.path() + "/made/on demand";
  CHECK(run_with_cache(nested) == cold);
  CHECK(run_with_cache(nested) == warm);
  CHECK(run_with_cache(nested, "WEFT_THREADS=1") == warm);
}

TEST_CASE("a damaged or foreign entry is compiled again and replaced") {
  const TemporaryFolder folder;
  REQUIRE(run_with_cache(folder.path()) == cold);
  const std::vector<fs::path> entries = files_in(folder);
  REQUIRE(entries.size() == 2);
  const std::string good = read(entries[0]);
  const auto flipped_at = [&](std::size_t position) {
    std::string bytes = good;
    bytes[position] ^= 1;
    return bytes;
  };
  const std::pair<std::string, std::string> damages[] = {
      {"empty", ""},
      {"truncated", good.substr(0, good.size() / 2)},
      {"extended", good + '\0'},
      {"a bit flipped at the start", flipped_at(0)},
      {"a bit flipped in the middle", flipped_at(good.size() / 2)},
      {"a bit flipped at the end", flipped_at(good.size() - 1)},
      {"another kernel's entry", read(entries[1])},
  };
  for (const auto& damage : damages) {
    INFO(damage.first);
    write(entries[0], damage.second);
    CHECK(run_with_cache(folder.path()) == "12 and 5, compiled 1, loaded 1");
    CHECK(run_with_cache(folder.path()) == warm);
  }
  CHECK(files_in(folder).size() == 2);
}

TEST_CASE("processes that fill one cache at once leave only whole entries") {
  const TemporaryFolder folder;
  std::vector<std::future<std::string>> runs(emulated() ? 4 : 16);
  for (auto& run : runs) run = std::async(std::launch::async, [&] { return run_with_cache(folder.path()); });
  for (auto& run : runs) CHECK(run.get().starts_with("12 and 5, "));
  CHECK(files_in(folder).size() == 2);
  CHECK(run_with_cache(folder.path()) == warm);
}

TEST_CASE("kernels for another instruction set are not loaded" * doctest::skip(!on_cpu())) {
  const TemporaryFolder folder;
  CHECK(run_with_cache(folder.path(), "WEFT_ISA=native") == cold);
  CHECK(run_with_cache(folder.path(), "WEFT_ISA=sse2") == cold);
  CHECK(run_with_cache(folder.path(), "WEFT_ISA=native") == warm);
}

TEST_CASE("a cache that is off, or cannot be written, only costs time") {
  const TemporaryFolder folder;
  const std::string inside = "-C '" + folder.path() + "' XDG_CACHE_HOME='" + folder.path() + "'";
  CHECK(run_with_cache("off", inside) == cold);
  CHECK(fs::is_empty(folder.path()));

  write(folder.path() + "/file", "");
  CHECK(run_with_cache(folder.path() + "/file/cache") == cold);
}

TEST_CASE("random damage to every file is repaired" * doctest::skip(!on_cpu())) {
  const TemporaryFolder folder;
  REQUIRE(run_with_cache(folder.path()) == cold);
  std::mt19937 engine(1);
  for (int round = 0; round < 8; ++round) {
    for (const fs::directory_entry& file : fs::directory_iterator(folder.path())) {
      std::string bytes = read(file);
      const std::size_t place = engine() % bytes.size();
      if (round % 2 == 0) bytes.resize(place);
      if (round % 2 != 0) bytes[place] = static_cast<char>(bytes[place] ^ 1 << engine() % 8);
      write(file, bytes);
    }
    CHECK(run_with_cache(folder.path()) == cold);
  }
  CHECK(run_with_cache(folder.path()) == warm);
}

TEST_CASE("a writer that is killed leaves nothing that is loaded, or kept for ever" * doctest::skip(!on_cpu())) {
  const TemporaryFolder folder;
  CHECK_THROWS(run_with_cache(folder.path(), "PROBE_VARIANT=killed"));
  REQUIRE(files_in(folder).size() == 1);
  const fs::path half_written = files_in(folder)[0];
  CHECK(fs::file_size(half_written) > 0);
  CHECK(run_with_cache(folder.path()) == cold);
  CHECK(run_with_cache(folder.path()) == warm);
  CHECK(run_with_cache(folder.path(), "WEFT_ISA=sse2 WEFT_CACHE_LIMIT=16K") == cold);
  CHECK(!fs::exists(half_written));
}

TEST_CASE("a full disk, or a limit on the size of files, only costs time" * doctest::skip(!on_cpu())) {
  for (const std::string variant : {"PROBE_VARIANT=disk-full", "PROBE_VARIANT=small-files"}) {
    const TemporaryFolder folder;
    CHECK(run_with_cache(folder.path(), variant) == cold);
    CHECK(files_in(folder).empty());
    CHECK(run_with_cache(folder.path()) == cold);
    CHECK(run_with_cache(folder.path(), variant) == warm);
  }
}

TEST_CASE("without a home the cache is off, and says why") {
  const std::string homeless = "-u WEFT_CACHE_DIR -u XDG_CACHE_HOME -u HOME";
  CHECK(run_probe("two-kernels", homeless) == cold);
  CHECK(run_probe("cache-status", homeless) ==
        "off: WEFT_CACHE_DIR is not set, and neither XDG_CACHE_HOME nor HOME is an absolute path");
  CHECK(run_probe("cache-status", homeless + " HOME=/dev/null") ==
        "off: /dev/null/.cache/weft cannot be created: Not a directory");
  CHECK(run_probe("cache-status", "WEFT_CACHE_DIR=off") == "off: it was turned off");
}

TEST_CASE("the folder may be behind a link, and the cache says so if that leads nowhere" * doctest::skip(!on_cpu())) {
  const TemporaryFolder top;
  const std::string link = top.path() + "/link";
  fs::create_directory_symlink("target", link);
  CHECK(run_with_cache(link + "/weft") == cold);
  CHECK(run_probe("cache-status", "WEFT_CACHE_DIR=" + link + "/weft") ==
        "off: " + link + "/weft cannot be created: " + link + " is a link to nothing");
  fs::create_directory(top.path() + "/target");
  CHECK(run_with_cache(link + "/weft") == cold);
  CHECK(run_with_cache(top.path() + "/target/weft") == warm);
}

// The build's identity is a digest in the library, so a copy with another digest stands for another build.
TEST_CASE("two builds of weft share a folder without loading each other's kernels" * doctest::skip(!on_cpu())) {
  Dl_info library;
  REQUIRE(dladdr(dlsym(RTLD_NEXT, "_ZN4weft5statsEv"), &library) != 0);
  std::string bytes = read(library.dli_fname);
  const std::string source = read(WEFT_IDENTITY_SOURCE);
  const std::size_t identity = bytes.find(source.substr(source.rfind('"') - 64, 64));
  REQUIRE(identity != std::string::npos);
  bytes[identity] ^= 1;
  const TemporaryFolder other_build;
  write(other_build.path() / fs::path(library.dli_fname).filename(), bytes);

  const TemporaryFolder folder;
  for (const std::string& expected : {cold, warm}) {
    CHECK(run_with_cache(folder.path()) == expected);
    CHECK(run_with_cache(folder.path(), "LD_LIBRARY_PATH=" + other_build.path()) == expected);
  }
}

TEST_CASE("past the limit, the kernels that were used longest ago go" * doctest::skip(!on_cpu())) {
  const TemporaryFolder folder;
  const std::string digits(32, '0');
  const std::array others{folder.path() + "/notes.kernel", folder.path() + "/" + digits + ".kernel.backup",
                          folder.path() + "/" + digits + ".schedule"};
  for (const std::string& other : others) write(other, "older than all");
  // Each kernel takes one block of 4 KiB, so there is room for the schedule and seven of them.
  const auto run = [&](const std::string& numbers) {
    return run_probe("kernels", "WEFT_CACHE_LIMIT=32K WEFT_CACHE_DIR=" + folder.path() + " PROBE_VARIANT=" + numbers);
  };
  CHECK(run("1234567") == "loaded , 7 on disk");
  CHECK(run("21") == "loaded 21, 7 on disk");
  CHECK(run("8") == "loaded , 6 on disk");
  CHECK(run("125678") == "loaded 125678, 6 on disk");
  CHECK(run("abcdefghijklmnopq") == "loaded , 7 on disk");
  CHECK(std::ranges::all_of(others, [](const std::string& other) { return fs::exists(other); }));

  // The count is rebuilt if it is lost, and a lower limit takes effect at the next write.
  fs::remove(folder.path() + "/.weft-tally");
  CHECK(run("r") == "loaded , 7 on disk");
  CHECK(run_with_cache(folder.path(), "WEFT_CACHE_LIMIT=12K") == cold);
  CHECK(files_in(folder).size() == others.size() + 2);
}

TEST_CASE("racing processes keep to the limit" * doctest::skip(!on_cpu())) {
  const TemporaryFolder folder;
  const std::string environment = "WEFT_CACHE_LIMIT=32K WEFT_CACHE_DIR=" + folder.path() + " PROBE_VARIANT=";
  std::vector<std::future<std::string>> runs;
  for (char first = 'a'; first < 'a' + 16; ++first) {
    const std::string numbers{first, '1', static_cast<char>(first + 1), '2'};
    runs.push_back(std::async(std::launch::async, [=] { return run_probe("kernels", environment + numbers); }));
  }
  for (auto& run : runs) CHECK(run.get().starts_with("loaded "));
  run_probe("kernels", environment + "345");
  CHECK(files_in(folder).size() <= 8);
}

TEST_CASE("a warmed folder that cannot be written serves any user who can read it" * doctest::skip(!on_cpu())) {
  const TemporaryFolder folder;
  REQUIRE(run_with_cache(folder.path(), "WEFT_ISA=sse2") == cold);
  for (const fs::path& entry : files_in(folder)) fs::permissions(entry, fs::perms(0444));
  fs::permissions(folder.path(), fs::perms(0555));

  const std::string user = "PROBE_VARIANT=unprivileged";
  CHECK(run_with_cache(folder.path(), user + " WEFT_ISA=sse2") == warm);
  CHECK(run_with_cache(folder.path(), user + " WEFT_ISA=native") == cold);
  CHECK(files_in(folder).size() == 2);
  CHECK(run_probe("cache-status", user + " WEFT_CACHE_DIR=" + folder.path()) ==
        "read-only: it cannot be written: Permission denied");

  fs::permissions(folder.path(), fs::perms::owner_all);
  const fs::file_time_type last_used = fs::last_write_time(files_in(folder)[0]);
  CHECK(run_with_cache(folder.path(), "WEFT_CACHE_LIMIT=0 WEFT_ISA=native") == cold);
  CHECK(run_with_cache(folder.path(), "WEFT_CACHE_LIMIT=0 WEFT_ISA=sse2") == warm);
  CHECK((fs::last_write_time(files_in(folder)[0]) == last_used));
  CHECK(files_in(folder).size() == 2);
}

TEST_CASE("the cache is private, and nothing is loaded that others could have written" * doctest::skip(!on_cpu())) {
  const TemporaryFolder top;
  const std::string folder = top.path() + "/a/b";
  const auto status = [&] { return run_probe("cache-status", "WEFT_CACHE_DIR=" + folder); };
  CHECK(status() == "on: ");
  CHECK(fs::is_empty(top.path()));
  const mode_t mask = umask(0);
  REQUIRE(run_with_cache(folder) == cold);
  umask(mask);
  for (const fs::directory_entry& made : fs::recursive_directory_iterator(top.path())) {
    CHECK((made.status().permissions() & ~fs::perms::owner_all) == fs::perms::none);
  }

  for (const auto& [mode, reason] : {std::pair(0770, "its group"), {0707, "anyone"}, {01777, "anyone"}}) {
    fs::permissions(folder, fs::perms(mode));
    CHECK(run_with_cache(folder) == cold);
    CHECK(status() == "off: " + folder + " can be written by " + reason);
  }
  CHECK(run_with_cache(folder, "WEFT_ISA=sse4") == cold);
  CHECK(files_in(top).size() == 2);
  fs::permissions(folder, fs::perms::owner_all);

  const fs::path entry = files_in(top)[0];
  const auto check_replaced = [&] {
    CHECK(run_with_cache(folder) == "12 and 5, compiled 1, loaded 1");
    CHECK(run_with_cache(folder) == warm);
  };
  fs::permissions(entry, fs::perms(0666));
  check_replaced();

  if (geteuid() != 0) return;  // only root can give a file away
  REQUIRE(chown(entry.c_str(), 12345, 0) == 0);
  check_replaced();
  REQUIRE(chown(folder.c_str(), 12345, 0) == 0);
  CHECK(run_with_cache(folder) == cold);
  CHECK(status() == "off: " + folder + " belongs to user 12345");
}

TEST_CASE("settings come from setters, else from the environment") {
  const std::string environment = "WEFT_THREADS=3 WEFT_ISA=sse2 WEFT_CACHE_DIR=/named";
  CHECK(run_probe("settings", environment) == "3 threads, sse2, /named");
  CHECK(run_probe("settings-after-setters", environment) == "5 threads, not sse2, off");
  CHECK(run_probe("settings", "-u WEFT_CACHE_DIR XDG_CACHE_HOME=/xdg HOME=/home").ends_with(", /xdg/weft"));
  CHECK(run_probe("settings", "-u WEFT_CACHE_DIR -u XDG_CACHE_HOME HOME=/home").ends_with(", /home/.cache/weft"));
  CHECK(run_probe("settings", "WEFT_THREADS=many") == "WEFT_THREADS: \"many\" is not a number from 1 to 1024");
  CHECK(run_probe("settings", "WEFT_ISA=mmx") ==
        "WEFT_ISA: \"mmx\" is not native, sse2, sse4, avx, avx2, avx512 or neon");
}

}  // namespace
}  // namespace test
