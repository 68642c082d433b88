// The part of the language that is plain Python. The expected output is that of CPython.
#include <random>

#include "scripts.hpp"

using test::check_scripts;

TEST_SUITE_BEGIN("Python" * doctest::skip(!test::on_cpu()));

TEST_CASE("numbers are Python's") {
  check_scripts({
      {"1 + 2 * 3 - 4 / 5, -2**2, 2**-1, 2**3**2, 5 & 3 | 8 ^ 1, 1 << 2 + 1, ~5, -5 >> 1",
       "(6.2, -4, 0.5, 512, 9, 8, -6, -3)"},
      {"7 // 2, -7 // 2, -7 % 3, 7 % -3, 7.5 // 2, -7.5 % 2, -0.0 // 1, 5.0 % inf",
       "(3, -4, 2, -2, 3.0, 0.5, -0.0, 5.0)"},
      {"1e16, 1e15, 1e-5, 0.0001, -0.0, .5, 5., 1e400, 0.1 + 0.2",
       "(1e+16, 1000000000000000.0, 1e-05, 0.0001, -0.0, 0.5, 5.0, inf, 0.30000000000000004)"},
      {"0xff, 0b11, 0o17, 1_000, -9223372036854775808, True + True, True & False",
       "(255, 3, 15, 1000, -9223372036854775808, 2, False)"},
      {"1j * 1j, (1 + 2j) / 2, 2j**2, -1j, complex(1, -0.0), (-4)**0.5 != 0",
       "((-1+0j), (0.5+1j), (-4+0j), (-0-1j), (1-0j), True)"},
      {"1 < 2 < 3, 1 < 3 < 2, 1 == 1.0, 2**53 + 1 == 2.0**53, nan == nan, None is None, 1 if 0 else 2",
       "(True, False, True, False, False, True, 2)"},
      {"0 or 'a', 1 and [], not [], int('-12'), int(-2.7), int('ff', 16), float(' 1e3 '), float('-inf')",
       "('a', [], True, -12, -2, 255, 1000.0, -inf)"},
  });
}

TEST_CASE("strings count characters, and format as Python's do") {
  check_scripts({
      {"'a' + 'b' * 2, 'héllo'[1], 'héllo'[::-1], len('é'), 'a' in 'cat', 'a' 'b', 'a' < 'b'",
       "('abb', 'é', 'olléh', 1, True, 'ab', True)"},
      {R"("it's", 'a\n\x41\u00e9\101', r'a\n', """a"b""")", R"(("it's", 'a\nAéA', 'a\\n', 'a"b'))"},
      {"'-'.join('a b  c'.split()), 'a,,b'.split(','), ' a '.strip(), 'ab'.upper(), 'aba'.replace('a', 'xx')",
       "('a-b-c', ['a', '', 'b'], 'a', 'AB', 'xxbxx')"},
      {R"(f'{3.14159:.2f}|{42:5d}|{42:<5}|{"a":>4}|{7:*^7}|{-5:03}|{1.5:+}|{255:#x}|{True}|{True:d}')",
       "'3.14|   42|42   |   a|***7***|-05|+1.5|0xff|True|1'"},
      {"f'{1234567:,}|{1234567.891:,.2f}|{12:010,}|{0.256:.1%}|{12345.678:.3e}|{1e-7:g}|{nan:5.1f}'",
       "'1,234,567|1,234,567.89|00,000,012|25.6%|1.235e+04|1e-07|  nan'"},
      {R"(f'{100.0:.3}|{12.0:.3}|{0.5:.3}|{1 + 2j:.1f}|{"x"!r}|{{}}|{3:{2 + 2}d}|{1 + 1 = }|{1 != 2}|{"abc":.2}')",
       R"("1e+02|12.0|0.5|1.0+2.0j|'x'|{}|   3|1 + 1 = 2|True|ab")"},
      {"'%5.2f %d %s %r %-4d|%05d %x %%' % (3.14159, 2.7, 'a', 'a', 3, -42, 255)",
       R"(" 3.14 2 a 'a' 3   |-0042 ff %")"},
      {"'{} {:.1f} {a:>3} {{'.format(1, 2.25, a='z'), '{1}{0}'.format('a', 'b')", "('1 2.2   z {', 'ba')"},
      {R"(print(1, 'a', None, sep=', ', end='!\n'))", "1, a, None!"},
  });
}

TEST_CASE("containers and iterators") {
  check_scripts({
      {"[1, 2] + [3], [0] * 3, (1,), (), [1, 2, 3][::-1], [1, 2, 3][5:], (1, 2) < (1, 3), [1, [2]] == [1, [2]]",
       "([1, 2, 3], [0, 0, 0], (1,), (), [3, 2, 1], [], True, True)"},
      {"list(range(10, 0, -3)), range(10)[2:8:2], len(range(5)), 3 in range(5), range(0) == range(2, 2)",
       "([10, 7, 4, 1], range(2, 8, 2), 5, True, True)"},
      {"[(a, b) for a in range(3) for b in range(a) if b != 1], {k: k * k for k in range(3)}, [*'ab', 1]",
       "([(1, 0), (2, 0)], {0: 0, 1: 1, 2: 4}, ['a', 'b', 1])"},
      {"list(zip([1, 2], 'abc')), list(enumerate('ab', 1)), list(reversed([1, 2])), list(map(len, ['a', '']))",
       "([(1, 'a'), (2, 'b')], [(1, 'a'), (2, 'b')], [2, 1], [1, 0])"},
      {"sorted([3, 1, 2], reverse=True), sorted(['bb', 'a', 'c'], key=len), list(filter(None, [0, 1]))",
       "([3, 2, 1], ['a', 'c', 'bb'], [1])"},
      {"a = [3, 1]; b = a; a += [5]; a.insert(0, 9); a.sort(); a[1:2] = [7, 7]; del a[0]; a.pop(), b, b.index(7)",
       "(9, [7, 7, 5], 0)"},
      {"d = dict(a=1); d[2] = 0; d[2.0] += 1; d['b'] = 3; del d['a']; d, list(d.items()), d.get('c', 0), 2 in d",
       "({2: 1, 'b': 3}, [(2, 1), ('b', 3)], 0, True)"},
      {"isinstance(1, int), isinstance([], (tuple, list)), isinstance(1, float), isinstance(ones(1), ndarray)",
       "(True, True, False, True)"},
  });
}

TEST_CASE("statements, functions and scopes") {
  check_scripts({
      {"a, (b, *c), d = 1, (2, 3, 4), 5\n"
       "a, b = b, a\n"
       "x = y = c\n"
       "a, b, x, y is c",
       "(2, 1, [3, 4], True)"},
      {"for k in range(9):\n"
       "  if k == 1: continue\n"
       "  elif k == 3: break\n"
       "  else: print(k)\n"
       "else: print('no')\n"
       "while k: k -= 1\n"
       "else: print('done')",
       "0\n2\ndone"},
      {"total = (1 +\n  2)  # a comment\n\ntotal \\\n  + 1", "4"},
      {"def f(a, b=2, *c, d: int = 4) -> tuple: return a, b, c, d\n"
       "f(1), f(1, 3, 4, 5, d=0), f(b=1, a=0), f(*[1, 2])",
       "((1, 2, (), 4), (1, 3, (4, 5), 0), (0, 1, (), 4), (1, 2, (), 4))"},
      {"def f(): return g * 2\ng = 1; f()\ng = 5; f()", "2\n10"},
      {"def f():\n  global z\n  z = 3\nf(); z", "3"},
      {"def counter():\n"
       "  n = 0\n"
       "  def step():\n"
       "    nonlocal n\n"
       "    n += 1\n"
       "    return n\n"
       "  return step\n"
       "c = counter(); c(), c(), counter()()",
       "(1, 2, 1)"},
      {"k = 7\n[f() for f in [lambda: k for k in range(3)]], k", "([2, 2, 2], 7)"},
      {"def f(n): return 1 if n < 2 else n * f(n - 1)\nf(20)", "2432902008176640000"},
      {"def f(n):\n"
       "  total = 0\n"
       "  for k in range(n):\n"
       "    if k == 0: first = 5\n"
       "    own = k * 2\n"
       "    total += first + own\n"
       "  else: print(own)\n"
       "  return total\n"
       "f(3)",
       "4\n21"},
      {"import math, numpy as xp\n"
       "from numpy import linalg as la\n"
       "math.floor(-2.5), xp.pi == math.pi, la.norm is linalg.norm",
       "(-3, True, True)"},
  });
}

TEST_CASE("NumPy's sum, max and their kin are Python's on what is not an array") {
  check_scripts({
      {"max(3, 0), min(3, 0), max(1, 2.5, 2), max('a', 'b'), min([3, -4], key=abs)", "(3, 0, 2.5, 'b', 3)"},
      {"sum(k * k for k in range(4)), any(k > 2 for k in [1]), all(k for k in []), abs(-3)", "(14, False, True, 3)"},
      {"max([[1, 5], [3, 2]], 0), max(arange(3)[1], 0)", "(array([3, 5]), np.int64(1))"},
      {"argv, int(argv[1]) + 1", "(['test.py', '7'], 8)"},
  });
}

TEST_CASE("an int gives the exact result or an error") {
  __extension__ using Wide = __int128;
  std::mt19937_64 random(1);
  const auto draw = [&] { return static_cast<std::int64_t>(random()) >> random() % 64; };
  test::Session session;
  for (int trial = 0; trial < 2000; ++trial) {
    const std::int64_t a = trial % 50 == 0 ? INT64_MIN : draw();
    const std::int64_t b = draw() | 1;
    const Wide left = ((Wide{a} % b) + b) % b;
    const std::vector<std::pair<std::string, Wide>> results{
        {"+", Wide{a} + b}, {"-", Wide{a} - b}, {"*", Wide{a} * b}, {"%", left}, {"//", (a - left) / b}};
    for (const auto& [op, exact] : results) {
      const std::string text = "print(" + std::to_string(a) + ' ' + op + ' ' + std::to_string(b) + ')';
      const std::string printed = session.run(text);
      CAPTURE(text);
      if (exact == static_cast<std::int64_t>(exact)) {
        CHECK(printed == std::to_string(static_cast<std::int64_t>(exact)));
      } else {
        CHECK(printed.ends_with("does not fit in an int, which has 64 bits; use a float"));
      }
    }
  }
}

TEST_SUITE_END();
