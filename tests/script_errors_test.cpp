// The interpreter's errors and limits, and what it offers a prompt.
#include <pthread.h>

#include <atomic>
#include <random>
#include <thread>

#include "scripts.hpp"

using test::check_scripts;
using test::repeated;
using test::run;
using weft::Interpreter;
using Words = std::vector<std::string>;

TEST_SUITE_BEGIN("interpreter" * doctest::skip(!test::on_cpu()));

TEST_CASE("a report has the file, the line, a caret and the callers") {
  test::Session session;
  session.interpreter.run("def f(é):\r\n\treturn é + ones(4)\r\n", "library.py");
  CHECK(ERROR_OF(session.interpreter.run("\xef\xbb\xbfx = 1\ny = f(ones(3))", "main.py")) ==
        "library.py:2:11: add: shapes (3,) and (4,) do not broadcast\n"
        "\treturn é + ones(4)\n"
        "\t         ^\n"
        "called from main.py:2:5");
  CHECK(session.run("print(x)") == "1");
  CHECK(ERROR_OF(session.interpreter.run(repeated(" 1 +", 1000).substr(1) + ")")).size() < 400);
}

TEST_CASE("a typo gets the nearest name") {
  check_scripts({
      {"sqr(2)", "1:1: 'sqr' is not defined; did you mean 'sqrt'?"},
      {"total = 1; ttoal", "1:12: 'ttoal' is not defined; did you mean 'total'?"},
      {"def f(alpha): return alhpa\nf(1)", "1:22: 'alhpa' is not defined; did you mean 'alpha'?"},
      {"true", "1:1: 'true' is not defined; did you mean 'True'?"},
      {"qqqqq", "1:1: 'qqqqq' is not defined"},
      {"ones(1).shpe", "1:9: 'ndarray' has no attribute 'shpe'; did you mean 'shape'?"},
      {"np.linalg.nrom", "1:11: 'linalg' has no attribute 'nrom'; did you mean 'norm'?"},
      {"sum([1], axsi=0)", "1:1: sum has no parameter 'axsi'; did you mean 'axis'?"},
      {"{'price': 1}['pirce']", "1:13: there is no key 'pirce'; did you mean 'price'?"},
      {"math.pi", "1:1: 'math' is not defined; import it first"},
  });
}

TEST_CASE("Python that the language lacks is named, and nothing before it runs") {
  check_scripts({
      {"print(1)\nclass A: pass", "2:1: classes are not supported"},
      {"try: pass", "1:1: 'try' statements are not supported"},
      {"with a: pass", "1:1: 'with' statements are not supported"},
      {"def f(): yield 1", "1:10: 'yield' is not supported; return a list"},
      {"@a\ndef f(): pass", "1:1: decorators are not supported"},
      {"match a:\n  case 1: pass", "1:1: 'match' statements are not supported"},
      {"(a := 1)", "1:4: assignment expressions (:=) are not supported"},
      {"{1, 2}", "1:1: sets are not supported; use a list, or unique"},
      {"f(**a)", "1:3: unpacking with ** is not supported"},
      {"a.b = 1", "1:3: assigning to an attribute is not supported"},
      {"b'a'", "1:1: bytes literals are not supported"},
      {"(a for a in b)", "1:1: a generator expression is supported only as the sole argument of a call; use [...]"},
      {"import os", "1:8: importing 'os' is not supported; there are numpy, scipy, math, time and sys"},
      {"open('a')", "1:1: Python's 'open' is not supported"},
  });
}

TEST_CASE("mistakes of syntax") {
  check_scripts({
      {"a = [1,\nb = 2", "1:5: this '[' is never closed"},
      {"(1]", "1:3: ']' does not close the '(' before it"},
      {"a = 'b", "1:5: this string is never closed"},
      {"f'{1 +}'", "1:7: expected an expression, found the end of the text"},
      {"1 − 2", "1:3: unexpected character '−'"},
      {"2x", "1:1: '2x' is not a number"},
      {"010", "1:1: an integer cannot start with 0; octal is 0o"},
      {"if 1:\npass", "2:1: expected an indented block, found 'pass'"},
      {"if 1:\n    a\n  b", "3:3: this indentation matches no outer block"},
      {"if 1:\n\ta\n  b", "3:3: the indentation mixes tabs and spaces"},
      {"f() = 1", "1:1: this cannot be assigned to"},
      {"for a in b:\n  def f(): break", "2:12: 'break' is outside any loop"},
  });
}

TEST_CASE("mistakes at run time") {
  check_scripts(
      {
          {"2**63", "1:2: the result of ** does not fit in an int, which has 64 bits; use a float"},
          {"1 << 63", "1:3: the result of << does not fit in an int, which has 64 bits; use a float"},
          {"int(1e19)", "1:1: 1e+19 does not fit in an int, which has 64 bits"},
          {"1.0 / 0", "1:5: division by zero"},
          {"~True", "1:1: ~ does not take 'bool'; use not"},
          {"a, b = 1, 2, 3", "1:1: 3 values cannot be unpacked into 2 targets"},
          {"assert 1 > 2, f'not {1}'", "1:1: assertion failed: not 1"},
          {"(lambda a: a)(1, a=2)", "1:2: lambda was given 'a' twice"},
          {"def f(): x += 1\nf()",
           "1:10: the local variable 'x' has no value yet; to use a global one, declare it global"},
          {"sum(x, axis=1.5)", "1:1: sum: axis: expected an integer, found 'float'"},
          {"max(x, 0.0)", "1:1: max: the second argument is an axis; to compare two operands, use maximum"},
          {"x.max(0, None)", "1:3: max: takes an array and an axis, and the rest by keyword"},
          {"x += 0.5", "1:3: in place: a result of float64 does not fit an array of int64; assign it, or cast it"},
          {"x[:] = [1, 2]", "1:2: a value of shape (2,) does not broadcast to the shape (3,) that it is assigned to"},
          {"x[[True]]", "1:2: a mask of shape (1,) does not match shape (3,) from axis 0"},
          {"eye(3)[[0], [3]]", "1:1: index: 3 is out of range for an axis of extent 3"},
          {"array([[1, 2], [3]])", "1:1: the items of a list have shapes (2,) and (1,), and so make no array"},
          {"array([300], uint8)", "1:1: array: 300 does not fit in u8"},
          {"if x: pass",
           "1:4: an array of shape (3,) is neither true nor false; use any or all, or & and | between arrays"},
      },
      "x = arange(3)");
}

TEST_CASE("a fault that shows only in a kernel leaves the variables as they were") {
  test::Session session;
  CHECK(session.run("x = arange(3); y = 1; kept = []\ny = x[x + 1]").starts_with("2:6: index: 3 is out of range"));
  CHECK(session.run("def f():\n  kept.extend([x[x + 1], x + 1])\n  1 / 0\nf()") == "3:5: division by zero");
  CHECK(session.run("print(y, kept[1])") == "1 [1 2 3]");
  CHECK(session.run("print(kept[0])").starts_with("1:1: index: 3 is out of range"));
}

TEST_CASE("nesting, recursion and length have limits") {
  CHECK(run("print" + repeated("(", 150) + "1" + repeated(")", 150)) == "1");
  CHECK(run(repeated("(", 100000)) == "1:201: brackets are nested more than 200 deep");
  for (const char* prefix : {"-", "not ", "lambda: ", "2**", "1 if 0 else "}) {
    CHECK(run(repeated(prefix, 10000) + "1").ends_with("this is nested more than 200 deep"));
  }
  CHECK(run("print(0" + repeated(" + 1", 4000) + ")") == "4000");
  CHECK(run("0" + repeated(" + 1", 10000)).ends_with("this chains more than 5000 operations"));
  CHECK(run("def f(n): return n and 1 + f(n - 1)\nprint(f(999))\nf(1000)") ==
        "999\n1:28: calls are nested more than 1000 deep");
  CHECK(run("[0] * 10**12") == "1:5: a list or a string has at most 100000000 items; use an array");
  CHECK(run("a = []\nfor k in range(300000): a = [a]\nprint(a)") ==
        "3:1: this is nested too deeply for the thread's stack");
}

TEST_CASE("a small stack is never overrun") {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 256 << 10);
  const auto body = [](void* reports) -> void* {
    *static_cast<Words*>(reports) = {run("def f(): f()\nf()"), run("0" + repeated(" + 1", 4000)),
                                     run("a = [1]\nfor k in range(9999): a = zip(a)\nlist(a)")};
    return nullptr;
  };
  Words reports;
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, body, &reports) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  for (const std::string& report : reports) CHECK(report.ends_with("nested too deeply for the thread's stack"));
}

TEST_CASE("any mangling of a script runs, or gives a ScriptError") {
  const std::string script =
      "def f(a, b=2, *c):\n  return [k * b for k in a if k], {'x': c}\n"
      "p, (q, *r) = f((1, 2.5e1, 3j)), 'é\\x41z'\nif p[0][::-1] != r and not q:\n  del r[0]\nelse: r += [1 << 2]\n"
      "print(f'{q!r:>{3}} {0x1f:,d}', '%d' % -7, (lambda: p)())\n";
  REQUIRE(run(script) == "'é' 31 -7 ([2, 50.0, 6j], {'x': ()})");
  std::mt19937 random(2);
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = script;
    for (int edit = 0; edit <= trial % 3; ++edit) {
      text.replace(random() % text.size(), random() % 3, script.substr(random() % script.size(), random() % 4));
    }
    CAPTURE(text);
    CHECK(run(text).find("internal error") == std::string::npos);
    CHECK_NOTHROW(Interpreter::is_incomplete(text));
  }
}

TEST_CASE("an interrupt stops a loop, and keeps the variables") {
  for (const char* endless : {"while True: n += 1", "n = 1; -1 in range(10**18)"}) {
    test::Session session;
    session.run("n = 0");
    std::atomic<bool> is_done = false;
    std::thread other([&] {
      for (; !is_done; session.interpreter.interrupt()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    });
    bool was_interrupted = false;
    try {
      session.interpreter.run(endless);
    } catch (const weft::ScriptError& error) {
      was_interrupted = error.details().interrupted;
    }
    is_done = true;
    other.join();
    CHECK(was_interrupted);
    CHECK(session.run("print(n > 0)") == "True");
  }
}

TEST_CASE("a prompt echoes values, and knows when to read on") {
  CHECK(test::Session().run("1 + 1; None; _ * 2; 'a'\ndef f(): 5\nf()", Interpreter::Echo::yes) == "2\n4\n'a'");
  CHECK(run("1 + 1") == "");
  for (const char* text : {"(1 +\n", "a = '''b\n\n", "1 + \\\n", "if a:\n", "def f():\n  pass\n", "for a in b: c\n",
                           "a = 1\nif a:\n  b\nelse:\n  c\n"}) {
    CHECK_MESSAGE(Interpreter::is_incomplete(text), std::string(text));
  }
  for (const char* text :
       {"", "\n", "# if\n", "a = 1\n", "1 +\n", "'a\n", ")\n", "if a:\n  b\n\n", "if a:\n  b\nc\n"}) {
    CHECK_MESSAGE(!Interpreter::is_incomplete(text), std::string(text));
  }
}

TEST_CASE("exit ends a script, and gives its status") {
  test::Session session;
  CHECK(session.interpreter.run("def main(): exit(3)\nif __name__ == '__main__': main()\nprint(1)") == 3);
  CHECK(session.interpreter.run("print(__file__)", "a.py") == std::nullopt);
  CHECK(session.run("import sys; sys.exit('no data')") == "a.py\n1:17: no data");
}

TEST_CASE("completion and help") {
  test::Session session;
  const Interpreter& interpreter = session.interpreter;
  session.run("whale = ones(2)\ndef f(a, b=1):\n  'Adds.'");
  CHECK(interpreter.completions("wh") == Words{"whale", "where", "while"});
  CHECK(interpreter.completions("whale.sh") == Words{"whale.shape"});
  CHECK(interpreter.completions("np.linalg.no") == Words{"np.linalg.norm"});
  CHECK(interpreter.completions("random.randn") == Words{"random.randn"});
  CHECK(interpreter.completions("nothing.").empty());
  CHECK(interpreter.help("f") == "f(a, b=...)\n  Adds.\n");
  CHECK(interpreter.help("arcsin") == "arcsin(x)\n  The inverse of sin.\n  Also asin.\n");
  CHECK(session.run("help(arcsin)") + '\n' == interpreter.help("arcsin"));
  CHECK(interpreter.help().find(" logsumexp") != std::string::npos);
  for (const std::string& name : interpreter.completions("np.")) {
    CHECK_MESSAGE(interpreter.help(name).find("\n  ") != std::string::npos, name);
  }
}

TEST_CASE("the host shares arrays with a script") {
  std::vector<float> data{1, 2, 3};
  test::Session session;
  session.interpreter.set("x", weft::borrow(data.data(), {3}));
  session.run("x *= 2; y = [1, 2.5]");
  CHECK(data == std::vector<float>{2, 4, 6});
  CHECK(test::show(session.interpreter.get("y")) == "f64 [1, 2.5]");
  CHECK(ERROR_OF(session.interpreter.get("z")) == "get: 'z' is not defined");
  CHECK(ERROR_OF(session.interpreter.set("for", weft::ones({1}))) == "set: 'for' cannot be the name of a variable");
}

TEST_SUITE_END();
