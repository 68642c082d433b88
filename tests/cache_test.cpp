// The kernel caches, in memory and on disk, and the settings that steer them.
#include <filesystem>
#include <fstream>
#include <future>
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
    if (entry.is_regular_file()) files.push_back(entry.path());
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
  std::vector<std::future<std::string>> runs(4);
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
