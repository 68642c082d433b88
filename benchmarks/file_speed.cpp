// How fast files load from the page cache, and save to the disk. usage: weft_file_speed FOLDER [ROWS]
#include <fmt/core.h>

#include <cstdio>
#include <fstream>
#include <functional>

#include "timing.hpp"

namespace {

using weft::Tensor;

constexpr std::int64_t columns = 8;

/// The best of five, in megabytes of the file a second.
void report(std::string_view label, const std::string& path, const std::function<void()>& action) {
  double best = bench::seconds(weft::cpu(), action);
  for (int round = 1; round < 5; ++round) best = std::min(best, bench::seconds(weft::cpu(), action));
  const double megabytes = static_cast<double>(std::ifstream(path, std::ios::ate).tellg()) / 1e6;
  fmt::print("{:30} {:7.1f} MB {:7.0f} MB/s\n", label, megabytes, megabytes / best);
}

/// As a spreadsheet exports them: a header, quoted text, a date, a blank now and then, and CRLF.
void write_records(const std::string& path, const Tensor& values) {
  std::ofstream file(path);
  file << "name,date,price,weight,count\r\n";
  const auto* row = values.data<const double>();
  for (std::int64_t i = 0; i < values.shape(0); ++i, row += columns) {
    file << fmt::format("\"Item {}, boxed\",2024-03-{:02},{:.2f},{},{:.0f}\r\n", i, i % 28 + 1, 500 * row[0],
                        row[1] < 0.1 ? "" : fmt::format("{:.4f}", row[1]), 1000 * row[2]);
  }
}

void write_cells(const std::string& path, const Tensor& values, const std::function<std::string(double)>& cell) {
  std::ofstream file(path);
  for (std::int64_t i = 0; const double value : std::span(values.data<const double>(), values.size())) {
    file << cell(value) << (++i % columns == 0 ? '\n' : ';');
  }
}

std::string with_thousands(double value) {
  const int cents = static_cast<int>(value * 9e7) + 100'000;
  return fmt::format("{}.{:03},{:02}", cents / 100'000, cents / 100 % 1000, cents % 100);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::invalid_argument("usage: weft_file_speed FOLDER [ROWS]");
  const std::string stem = std::string(argv[1]) + "/weft_file_speed";
  const std::string csv = stem + ".csv", npy = stem + ".npy", npz = stem + ".npz";
  const std::int64_t rows = argc > 2 ? std::stoll(argv[2]) : 1'000'000;
  const Tensor values = weft::random_uniform({rows, columns}, 1);

  const auto load_csv = [&](std::string_view label) { report(label, csv, [&] { weft::load_csv(csv); }); };
  report("save CSV, 17 digits", csv, [&] { weft::save(csv, values); });
  load_csv("load CSV, 17 digits");
  weft::save_csv(csv, round(values * 1e5) / 100, {.delimiter = ';', .decimal = ','});
  load_csv("load CSV, decimal commas");
  weft::save(csv, (values * 17).astype(weft::i32));
  load_csv("load CSV, integers below 17");
  write_records(csv, values);
  load_csv("load CSV, text and blanks");
  write_cells(csv, values, with_thousands);
  load_csv("load CSV, thousands set apart");
  write_cells(csv, values, [](double value) { return value < 0.9 ? "NA" : fmt::format("{:.4f}", value); });
  load_csv("load CSV, nine tenths NA");
  write_cells(csv, values, [](double value) { return value < 0.5 ? "TRUE" : "FALSE"; });
  load_csv("load CSV, booleans");

  report("save .npy", npy, [&] { weft::save(npy, values); });
  report("load .npy", npy, [&] { weft::load(npy); });
  weft::savez(npz, {{"x", values}});
  report("load .npz, stored", npz, [&] { weft::load_npz(npz)["x"]; });
  weft::savez(npz, {{"x", values}}, weft::Compression::deflated);
  report("load .npz, deflated", npz, [&] { weft::load_npz(npz)["x"]; });
  for (const std::string& path : {csv, npy, npz}) std::remove(path.c_str());
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
