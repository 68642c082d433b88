// Files and pictures in the language.
#include "files.hpp"
#include "scripts.hpp"

namespace test {
namespace {

using namespace weft;

/// An interpreter in which `at + name` is a file of a scratch folder.
struct FileSession : Session {
  FileSession() { run("at = '" + scratch.path("") + "'"); }

  const Scratch scratch;
};

TEST_CASE("a script saves and loads arrays and archives as NumPy does") {
  FileSession session;
  CHECK(session.run("save(at + 'x', [1, 2])\nx = load(at + 'x.npy')\nprint(x, x.dtype)") == "[1 2] int64");
  CHECK(session.run("savez_compressed(at + 'z', x, y=0.5)\nz = load(at + 'z.npz')") == "");
  CHECK(session.run("print(z.files, len(z), 'y' in z, z['arr_0'])") == "['y', 'arr_0'] 2 True [1 2]");
  CHECK(session.run("for name, value in z.items(): print(name, value)") == "y 0.5\narr_0 [1 2]");
  CHECK(session.run("save(at + 'x.npy', x, cmap='gray')") == "1:1: save: cmap, vmin and vmax are for .png");
  CHECK(session.run("save(at, x)").ends_with("has no file's name in it"));
  CHECK(session.run("save(at + 'x.png', [[1, 2]], cmap='gray')") == "");
  CHECK(contents_of(session.scratch.path("x.png")).starts_with("\x89PNG"));
}

TEST_CASE("in a script, a table of numbers is a matrix whose columns have names") {
  FileSession session;
  session.scratch.write("a.csv", "x;y\n1,5;2\n3;\n");
  CHECK(session.run("d = load(at + 'a.csv')\nprint(d.columns, d['Y'], d[1, 'x'], d.T[0])") ==
        "['x', 'y'] [ 2. nan] 3.0 [1.5 3. ]");
  CHECK(session.run("print('x' in d, 'z' in d)") == "True False");
  CHECK(session.run("d['y'] = 4\nd *= 2\nprint(d)") == "[[3. 8.]\n [6. 8.]]");
  CHECK(session.run("save(at + 'b.tsv', d)") == "");
  CHECK(contents_of(session.scratch.path("b.tsv")) == "x\ty\n3.0\t8.0\n6.0\t8.0\n");
  CHECK(session.run("print(repr(load(at + 'b.tsv', skiprows=1, skip_lines=[3])))") == "array([[3., 8.]])");
  CHECK(session.run("load(at + 'b.tsv', header=0)") == "1:1: load: header is True or False, not 0");
}

TEST_CASE("in a script, a column of text fails only when it is used") {
  FileSession session;
  session.scratch.write("a.csv", "x,name,y\n1,a,2\n3,b,4\n");
  CHECK(session.run("d = load(at + 'a.csv')\nprint(d.shape, len(d), d[0, ::2], d[['y', 'x']][1])") ==
        "(2, 3) 2 [1. 2.] [4. 3.]");
  for (const char* use : {"d['name']", "d[0]", "d[:, [0, 1]]", "d + 1", "d.T"}) {
    INFO(use);
    CHECK(session.run(use).c_str() == doctest::Contains("line 2, column 2 (\"name\"): \"a\" is not a number"));
  }
  CHECK(session.run("print(d)") ==
        "Table of shape (2, 3)\ncolumns: \"x\", \"name\", \"y\"\nwith text, shown as nan: \"name\"\n"
        "[[ 1. nan  2.]\n [ 3. nan  4.]]");
}

TEST_CASE("a script draws for its terminal, and a formula can neither draw nor touch a file") {
  FileSession session;
  const Tensor x = matrix(f64, {{0, 1}, {2, 4}});
  CHECK(session.run("plot([0., 2], [1., 4], points=True)") + '\n' ==
        plot(x(all, 0), x(all, 1), {20, 8}, Marks::points));
  CHECK(session.run("imshow([[0., 1], [2, 4]], vmax=2)") + '\n' == imshow(x, {20, 8}, {.high = 2}));
  for (const char* text : {"load('a.npy')", "np.save('a.npy', x)", "savez('a', x)", "plot(x)", "imshow(x)"}) {
    INFO(text);
    CHECK(ERROR_OF(formula(text, {"x"})).c_str() == doctest::Contains("formula"));
  }
}

}  // namespace
}  // namespace test
