// CSV as people save it.
#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "files.hpp"
#include "oracle/random.hpp"

namespace test {
namespace {

using namespace weft;
using namespace std::string_literals;

Table table_of(std::string_view text, const LoadOptions& options = {}) {
  return load_csv(Scratch().write("a.csv", text), options);
}

/// The names, and each column as its numbers or as `text`: `x=1,2 y=text`. For an error, what follows the path.
std::string read(std::string_view text, const LoadOptions& options = {}) {
  std::string shown;
  const std::string error = error_of([&] {
    const Table table = table_of(text, options);
    for (std::int64_t column = 0; column < table.shape()[1]; ++column) {
      shown += (column == 0 ? "" : " ") + (table.names().empty() ? "" : table.names()[column] + "=");
      for (std::int64_t row = 0; row < table.shape()[0] && table.is_numeric(column); ++row) {
        shown += fmt::format("{}{}", row == 0 ? "" : ",", table(row, column).item<double>());
      }
      if (!table.is_numeric(column)) shown += "text";
    }
  });
  return error == "no error" ? shown : error.substr(error.find("a.csv: ") + 7);
}

TEST_CASE("one table, as many programs and people write it") {
  for (const std::string_view text : {
           "name,x,y\na,1234.5,-2\nb,0.25,4000\n",
           "\xef\xbb\xbfname,x,y\r\na,1234.5,-2\r\nb,0.25,4000",
           "name,x,y\ra,1234.5,-2\rb,0.25,4000\r",
           "name\tx\ty\na, b\t1234.5\t-2\nc;d\t.25\t+4e3\n",
           "name|x|y\na|1234.5|-2\nb|0.25|4000\n",
           "name;x;y\na, b;1234,5;-2\nc;0,25;4000\n",
           "name;x;y\na;1.234,5;−2\nb;0,25;4.000\n",
           "name;x;y\na;1\u00a0234,5;-2\nb;0,25;4'000\n",
           "name,x,y\na,\"1,234.5\",-2\nb,0.25,\"4,000\"\n",
           "name,x,y\na,\"1234,5\",-2\nb,\"0,25\",4000\n",
           "\"name\",\"x\",\"y\"\n\"a \"\"1,\n2\"\"\",\"1234.5\",\"-2\"\n5\" nail,\"0.25\", \"4000\" \n",
           " name , x ,\ty \n a , 1234.5 , -2 \n\"b\" c,\t0.25, 4000\n",
           "\n\nname,x,y,,\n,,,,\na,1234.5,-2,,\n  \nb,0.25,4000,,\n,,,,\n\n",
           "name,x,y,\na,1234.5,-2\nb,0.25,4000,\n",
           "Sales report,,\n,,\nname,x,y\na,1234.5,-2\nb,0.25,4000\n",
           "Sales, by region, in 2024, all shops\nname;x;y\na;1234,5;-2\nb;0,25;4000\n",
           "Exported,today\nRows,2\n\nname,x,y\na,1234.5,-2\nb,0.25,4000\n",
           "Details,Values,\nname,x,y\na,1234.5,-2\nb,0.25,4000\n",
           "# From: \"a, b\n#\nname,x,y\n#1,1234.5,-2\n# c,1,2\n#2,0.25,4000\n",
           "# name,x,y\na,1234.5,-2\nb,0.25,4000\n",
           "sep=:\nname:x:y\na:1234.5:-2\nb:0.25:4000\n",
           "name,x,y\na,1234.5,-2\nb,0.25,4000\nTotal,1234.75,3998\n",
           "name,x,y\na,1234.5,-2\nb,0.25,4000\nSum:,1234.75,3998\n,,\nIn euros,,\nSource: a, b\n",
           "name,x,y\r\na,1234.5,-2\r\nb,0.25,4000\r\n\x1a",
           "name,x,y\n########,1234.5,-2\n## c,1,2\nb,0.25,4000\n",
           "name;x;y\n\351;1\240234,5;-2\nb;0,25;4\222000\n",
           "name x y\na 1234.5 -2\n\"b c\" 0.25 4000\n",
           "Sales,by shop,\n,,\nname,x,y\na,1234.5,-2\nb,0.25,4000\n",
       }) {
    INFO(text);
    CHECK(read(text) == "name=text x=1234.5,0.25 y=-2,4000");
  }
  CHECK(read("\xff\xfe\xe9\0\t\0y\0\n\0\x31\0\t\0\x32\0"s) == "é=1 y=2");
  CHECK(read("\xfe\xff\0x\0\n\0\x37"s) == "x=7");
  CHECK(read("Gr\366\337e;\x80;é\n1;2;3\n") == "Größe=1 €=2 é=3");
}

TEST_CASE("a row of values is never taken for a header or a title") {
  CHECK(read("1,2\n3,4\n") == "1,3 2,4");
  CHECK(read("a,1\nb,2\n") == "text 1,2");
  CHECK(read("a;1,5;\nb;2,5;3\nc;3;4,5\n") == "text 1.5,2.5,3 nan,3,4.5");
  CHECK(read("a,,\nb,2,3\n") == "text nan,2 nan,3");
  CHECK(read("NA,nan\n1,inf\n") == "nan,1 nan,inf");
  CHECK(read("0,1,2\n3,4,5\n") == "0,3 1,4 2,5");
  CHECK(read("1,2,3\n4.5,5.5,6.5\n") == "1,4.5 2,5.5 3,6.5");
  CHECK(read("2020,2021\n2022,2023\n") == "2020,2022 2021,2023");
  CHECK(read("A title\n1,2,3\n") == "1 2 3");
  CHECK(read("A title,,\n\na,2,3\n") == "text 2 3");
  CHECK(read("1,2\nx,y\n3,4\n") == "text text");
  CHECK(read("name,x\na,oops\nb,2\n") == "name=text x=text");
  CHECK(read("a,1\nb,2,3\nc,4,5\n").starts_with("line 2 has 3 fields, but the first row has 2"));
  CHECK(read("firm,x\nShell,1\nBP,2\nTotal,4\n") == "firm=text x=1,2,4");
  CHECK(read("season,x\nWinter,2\nSpring,4\nSummer,6\n") == "season=text x=2,4,6");
  for (const char* lacking : {"-", "?", "ND", "<0.5", "#DIV/0!"}) {
    INFO(lacking);
    CHECK(table_of(fmt::format("a,{0},{0}\nb,2,3\nc,4,5\n", lacking)).shape() == Shape{3, 3});
    CHECK(read(fmt::format("n,x,y\n,,\na,{0},{0}\nb,2,3\n", lacking)) == "n=text x=text y=text");
  }
}

TEST_CASE("a row of values is never taken for a note below the table") {
  CHECK(read("n,x\na,1\n\nb,2\n") == "n=text x=1,2");
  CHECK(read("n,x\na,1\n\nb,NA\n") == "n=text x=1,nan");
  CHECK(read("n,x\n\na,1\n\nb,2\n\nc,\n") == "n=text x=1,2,nan");
  CHECK(read("n,x\na,1\n\n\"b,2\nc,3\n").starts_with("line 4, column 1: a quote is not closed"));
}

TEST_CASE("a header is never taken for values, or left out") {
  CHECK(read("Na,K,None\n1,2,3\n") == "Na=1 K=2 None=3");
  CHECK(read("\"7\",\"3\"\n1,2\n") == "7=1 3=2");
  CHECK(read("\"7,5\",\"3,5\"\n1,2\n") == "7.5,1 3.5,2");
  CHECK(read(",400,450,700\na,1,2,3\n") == "=text 400=1 450=2 700=3");
  CHECK(read("Sales,by shop,\n,,\nid,2020,2021\n1,5,6\n2,7,8\n") == "id=1,2 2020=5,7 2021=6,8");
  CHECK(read("id,tags\n1,10;20;30\n2,40;50;60\n") == "id=1,2 tags=text");
  CHECK(read("#made today\n#x y\n1 2\n#end\n") == "x=1 y=2");
  for (const char* text : {"sample,400,450,500\na,.1,.2,.3\nb,.1,.2,.3\nc,.1,0,.3\nd,.1,.2,.3\n", "land,2020\na,5.5\n",
                           "land,1990,2000,2015\na,5,1,2\n"}) {
    INFO(text);
    CHECK(read(text).starts_with("line 1 could be values, or a header"));
  }
}

TEST_CASE("R's write.table has no name above the labels of its rows") {
  CHECK(read("\"x\" \"y\"\n\"1\" 1.5 2\n\"2\" 2.5 3\n") == "=1,2 x=1.5,2.5 y=2,3");
  CHECK(read("x\ty\na\t1.5\t2\nb\t2.5\t3\n") == "=text x=1.5,2.5 y=2,3");
  CHECK(read("x\ty\n1\t2\t\n3\t4\t\n") == "x=1,3 y=2,4");
  CHECK(read("name,x\na,1,5\n").starts_with("line 2 has 3 fields"));
}

TEST_CASE("tables of unusual shapes") {
  CHECK(read("7") == "7");
  CHECK(read("x\n1\n\n\"\"\n2.5\n") == "x=1,nan,2.5");
  CHECK(table_of("x,y\n").matrix().shape() == Shape{0, 2});
  CHECK(read("1,2,\n3,4,5\n") == "1,3 2,4 nan,5");
  CHECK(read("1,nan\n3,nan\n") == "1,3 nan,nan");
  CHECK(read("x,y\n1,\n2,\n") == "x=1,2 y=nan,nan");
  CHECK(read("a,b\nc,d\n") == "a=text b=text");
  CHECK(read("# x y\n 1.0e+00   2 \n3 4\n") == "x=1,3 y=2,4");
  CHECK(read("1 234\n5\n") == "1234,5");
  CHECK(read(",0\n0,5\n1,7\n") == "=0,1 0=5,7");
  CHECK(read(",0,1\n0,5,6\n1,7,8\n") == "=0,1 0=5,7 1=6,8");
  CHECK(read("id,2020,2021\n1,5,6\n2,7,8\n") == "id=1,2 2020=5,7 2021=6,8");
  CHECK(read("\"a \"\"b\"\"\",\"c\nd\"\n1,2\n") == "a \"b\"=1 c\nd=2");
}

TEST_CASE("what a cell may hold") {
  CHECK(read("x,y\n1,\nNA,n/a\n#N/A,NULL\n-inf,Infinity\nTRUE,false\n") == "x=1,nan,nan,-inf,1 y=nan,nan,nan,inf,0");
  CHECK(read("x;y\nWAHR;FALSCH\nVRAI;FAUX\n1;1\n") == "x=1,1,1 y=0,0,1");
  CHECK(read("-0\n1e999\n1e-999\n007\n9007199254740993\n123456789012345678901234567890\n") ==
        "-0,inf,0,7,9007199254740992,1.2345678901234568e+29");
  for (const char* cell : {"1.2.3", "1e", "--1", "+-1", "-", "0x10", "12%", "$5", "(5)", "5-", "1 23", "05.01.2024"}) {
    INFO(cell);
    CHECK(read(fmt::format("x,y\n1.5,2\n{},3\n", cell)) == "x=text y=2,3");
  }
}

TEST_CASE("numbers of any length are rounded as strtod rounds them") {
  Random random(4);
  std::string text = "0.5\n";
  std::vector<double> expected{0.5};
  for (int row = 0; row < 20'000; ++row) {
    std::string number = random.one_of({"", "-"});
    const auto add_digits = [&] {
      for (std::int64_t left = random.between(1, 18); left > 0; --left)
        number += static_cast<char>('0' + random.below(10));
    };
    add_digits();
    if (random.percent(70)) number += '.', add_digits();
    if (random.percent(10)) number += fmt::format("e{}", random.between(-330, 310));
    expected.push_back(std::strtod(number.c_str(), nullptr));
    text += random.percent(20) ? '"' + number + "\"\n" : number + '\n';
  }
  CHECK(table_of(text).matrix().to_vector<double>() == expected);
}

TEST_CASE("thousands are set apart in threes, by any one separator") {
  Random random(5);
  std::string text = "0,5;0\n";
  std::vector<double> expected{0.5};
  for (int row = 0; row < 2000; ++row) {
    std::string plain = std::to_string(random.between(1, 999) * random.one_of({1, -1})), grouped = plain;
    const char* separator = random.one_of({".", ".", " ", "'", "\u202f"});
    for (std::int64_t left = random.between(1, 7); left > 0; --left) {
      const std::string group = fmt::format("{:03}", random.below(1000));
      plain += group;
      grouped += separator + group;
    }
    const std::string fraction = random.percent(50) ? std::to_string(random.below(10'000)) : "";
    expected.push_back(std::strtod(fmt::format("{}.{}", plain, fraction).c_str(), nullptr));
    text += fmt::format("{}{}{};0\n", grouped, fraction.empty() ? "" : ",", fraction);
  }
  CHECK(table_of(text, {.decimal = ','})(all, 0).to_vector<double>() == expected);
  for (const char* cell : {"1.23", "1.2345", "0.123", "1234.567", "1.234.56,7", "1.234 567", "1.234.", "1.234e3"}) {
    INFO(cell);
    CHECK(read(fmt::format("x;y\n{};3\n", cell), {.decimal = ','}) == "x=text y=3");
  }
}

TEST_CASE("small integers are read wherever they stand") {
  CHECK(read("9,10,99,100,0\n-1,07, 5,,42\n") == "9,-1 10,7 99,5 100,nan 0,42");
  CHECK(read("1 22  3 \n4  5 66\n") == "1,4 22,5 3,66");
  CHECK(read("1,2\n3,4,5,6\n").starts_with("line 2 has 4 fields"));
}

TEST_CASE("a bad cell is reported by line and column, when its column is used") {
  const Table table = table_of("name,Price,n\n\"a\nb\",1,2\n\nc,1\x1b!,3\nd,oops,4\n", {.device = device()});
  CHECK(table["n"].device() == device());
  CHECK(show(table.coerced()) == "f64 [[nan, 1, 2], [nan, nan, 3], [nan, nan, 4]]");
  CHECK(table(2, -1).item<double>() == 4);
  CHECK(table(all, slice(2, none)).shape() == Shape{3, 1});
  CHECK(table(slice(0, 0)).shape() == Shape{0, 3});
  CHECK_ERROR_HAS(R"(a.csv: line 5, column 2 ("Price"): "1\x1b!" is not a number)", table["price"]);
  CHECK_ERROR_HAS("line 2, column 1", table.matrix());
  CHECK_ERROR_HAS("column 1", table(newaxis, 0, slice(none, none, -2)));
  CHECK_ERROR_HAS(R"(no column has the name "cost"; there are "name", "Price", "n")", table["cost"]);
  CHECK_ERROR_HAS("columns 1 and 2 both have the name", table_of("x,x\n1,2\n")["x"]);
  CHECK_ERROR_HAS("there is no header", table_of("1,2\n")["x"]);
  CHECK(table_of("x,X\n1,2\n").find("X") == 1);
}

TEST_CASE("a file that can be read in two ways names the cause, and the option that settles it") {
  CHECK_ERROR_HAS("\"1.234\" could have a decimal mark or a thousands separator", table_of("x;y\n1.234;2\n")["x"]);
  CHECK(read("x;y\n1.234;2\n", {.decimal = ','}) == "x=1234 y=2");
  CHECK(read("x;y\n1.234;2\n", {.decimal = '.'}) == "x=1.234 y=2");
  CHECK(read("x,y\n1.234,\"5,678\"\n") == "x=text y=text");
  CHECK(read("x,y\n1.234,\"5,678\"\n", {.decimal = ','}) == "x=1234 y=5.678");
  CHECK(read("x,y\n1.234,1\n987,2\n") == "x=1.234,987 y=1,2");
  CHECK(read("x\ty\n1.234\t1\n987.000\t2\n") == "x=1.234,987 y=1,2");
  CHECK(read("x\ty\n1.234\t1\n987\t2\n") == "x=text y=1,2");
  CHECK(read("\xfe\xff\0x\0\n\0\x31\0.\0\x32\0\x33\0\x34"s) == "x=text");
  CHECK(read("month;x\n10.2024;3,500\n") == "month=10.2024 x=text");
  CHECK(read("month;x\n10.2024;3,5\n11.2024;4\n") == "month=text x=3.5,4");
  CHECK(read("x;y;z\n1.5;1.250;1,5\n") == "x=text y=text z=1.5");
  CHECK(read("x,ids\n1.5,\"1,2\"\n2,\"3,4\"\n") == "x=1.5,2 ids=text");
  CHECK(read("x\ty\n1,234\t2\n") == "x=text y=2");
  CHECK_ERROR_HAS("line 3, column 2 (\"y\"): \"2.5\" does not have the decimal mark",
                  table_of("x;y\n1,5;2\n1,5;2.5\n")["y"]);

  CHECK(read("x\n1,5\n2,25\n").starts_with("the commas in line 2 could set apart columns"));
  CHECK(read("x\n1,5\n2,25\n", {.decimal = ','}) == "x=1.5,2.25");
  CHECK(read("x\n1,5\n2,25\n", {.delimiter = ','}) == "1,2 5,25");
  CHECK(read("x\n1,234.5\n2,500.25\n").starts_with("the commas in line 2"));
  CHECK(read("x\n1,234.5\n2,500.25\n", {.delimiter = ';'}) == "x=1234.5,2500.25");
  CHECK(read("x\n1.230\n987\n") == "x=text");
  CHECK(read("1,5\n2,05\n").starts_with("the commas in line 1"));
  CHECK(read("1.234,50\n7,25\n").starts_with("the commas in line 1"));
  CHECK(read("1.234,50\n7,25\n", {.decimal = ','}) == "1234.5,7.25");
  CHECK(read("1,5\n2\n").ends_with("one column with decimal commas, set decimal"));

  CHECK(read("1 234\n5 678\n").starts_with("the spaces in line 2 could set apart columns or thousands"));
  CHECK(read("1 234\n5 678\n", {.delimiter = ';'}) == "1234,5678");

  CHECK(read(",0,1\n1,1,0\n").starts_with("line 1 could be values, or a header"));
  CHECK(read("land,2020,2021\na,5,6\n").starts_with("line 1 could be values, or a header"));
  CHECK(read("0,1\n0.5,0.25\n").starts_with("line 1 could be values, or a header"));
  CHECK(read("land,2020,2021\na,5,6\n", {.header = true}) == "land=text 2020=5 2021=6");
  CHECK(read("0,1\n0.5,0.25\n", {.header = false}) == "0,0.5 1,0.25");
  CHECK(read("1,two\n3,4\n").starts_with("line 1, column 2: \"two\" is not a number"));

  CHECK_ERROR_HAS("skip_lines", table_of("x,y\nm,kg\n1,2\n")["x"]);
  CHECK(read("x,y\nm,kg\n1,2\nThe end\n", {.skip_lines = {4, 2}}) == "x=1 y=2");
}

TEST_CASE("a cell far down the file shows what the ambiguous ones above it mean") {
  std::string text = "x;y\n";
  for (int row = 0; row < 1000; ++row) text += "1.500;2,250\n";
  const Table table = table_of(text + "3;0,5\n");
  CHECK(table(0).to_vector<double>() == std::vector{1500.0, 2.25});
  CHECK(table(-1).to_vector<double>() == std::vector{3.0, 0.5});
}

TEST_CASE("a file that is no table says why") {
  CHECK(read("\n,,\n# nothing\n") == "the file has no rows");
  CHECK(read("x,y\n1,2\n3").starts_with("line 3 has 1 field, but the header has 2"));
  CHECK(read("x,y\n1,5,2,5\n").starts_with("line 2 has 4 fields, but the header has 2"));
  CHECK(read("x,y\n1,\"a\n2,b\n").starts_with("line 2, column 2: a quote is not closed"));
  CHECK(read("x,y\n1,\"a\n2,\"b\n3,c\n").starts_with("line 2, column 2: a quote is not closed"));
  CHECK(read("x\0,\0y\0"s).ends_with("holds a NUL byte"));
  CHECK(read("\xff\xfex\0y"s).ends_with("truncated or damaged"));
  CHECK(read("1,2\n", {.delimiter = '1'}).starts_with("the delimiter is"));
  CHECK(read("1,2\n", {.max_bytes = 3}).starts_with("the text takes 4 bytes"));
  CHECK(read("1,2\n", {.max_bytes = 4}).starts_with("the matrix takes"));
}

TEST_CASE("memory stays in proportion to a file that is wide at the top and long below") {
  std::string text;
  for (int column = 0; column < 20'000; ++column) text += "1,";
  text.append(20'000, '\n');
  CHECK(table_of(text, {.max_bytes = 20 * text.size()}).shape() == Shape{1, 20'000});
}

TEST_CASE("saving CSV") {
  const Scratch scratch;
  const std::string path = scratch.path("a.csv");
  const auto saved = [&](const Expr& x, const CsvStyle& style = {}) {
    save_csv(path, x, style);
    return contents_of(path);
  };
  CHECK(saved(matrix(f32, {{0.1F, -2}, {-nan, -inf}})) == "0.1,-2.0\nnan,-inf\n");
  CHECK(saved(asarray({~std::uint64_t{0}})) == "18446744073709551615\n");
  CHECK(saved(asarray({true, false}), {.names = {"ok"}}) == "ok\n1\n0\n");
  CHECK(saved(matrix(f64, {{1.5, 1e300}}), {{"a;b", "5\""}, ';', ','}) == "\"a;b\";\"5\"\"\"\n1,5;1e+300\n");
  CHECK_ERROR_HAS("1 names for 2 columns", saved(iota(f64, {1, 2}), {.names = {"x"}}));
  CHECK_ERROR_HAS("not shape (1, 1, 1)", saved(iota(f64, {1, 1, 1})));
  CHECK_ERROR_HAS("not c64", saved(empty({1}, c64)));
  CHECK_ERROR_HAS("needs another delimiter", saved(iota(f64, {1}), {.decimal = ','}));
}

TEST_CASE("random matrices come back from CSV with the same bits, in each style") {
  const Scratch scratch;
  Random random(2);
  for (int trial = 0; trial < 200; ++trial) {
    const std::int64_t rows = random.between(1, trial % 10 == 0 ? 400 : 4), columns = random.between(1, 5);
    std::vector<double> cells(rows * columns);
    for (double& cell : cells) {
      const auto whole = static_cast<double>(random.between(-3000, 3000));
      cell = random.one_of({whole, whole / 100, std::bit_cast<double>(random.bits())});
      if (std::isnan(cell) || random.percent(3)) cell = nan;
    }
    CsvStyle style{.delimiter = random.one_of({',', ';', '\t', '|', ' '})};
    if (style.delimiter == ';' && random.percent(50)) style.decimal = ',';
    for (int column = 0; column < columns && trial % 2 == 0; ++column)
      style.names.push_back(fmt::format("{}{}", trial % 4 == 0 && columns > 1 ? "" : "c", column));
    const Tensor x = borrow(cells.data(), {rows, columns});
    save_csv(scratch.path("a.csv"), x, style);
    INFO(contents_of(scratch.path("a.csv")));
    const Table table = load_csv(scratch.path("a.csv"));
    CHECK(table.names() == style.names);
    CHECK(identical(table.matrix(), x));
  }
}

}  // namespace
}  // namespace test
