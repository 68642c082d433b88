// Hosts that run out of memory or of disk, or are killed.
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "hosts/scenarios.hpp"

// Stands in for the C library's. A write that is long enough to be a kernel stops half way.
extern "C" ssize_t write(int fd, const void* buf, std::size_t n) {
  const bool is_killed = hosts::variant() == "killed";
  if (fd <= STDERR_FILENO || (!is_killed && hosts::variant() != "disk-full")) return syscall(SYS_write, fd, buf, n);
  if (!is_killed && n < 100) return errno = ENOSPC, -1;
  const ssize_t written = syscall(SYS_write, fd, buf, n < 100 ? n : n / 2);
  if (is_killed && n >= 100) raise(SIGKILL);
  return written;
}

namespace hosts {
namespace {

using namespace weft;

constexpr std::int64_t mebibyte = 1 << 20;

/// Lets the address space grow by so much, and no more.
void leave_room(std::int64_t bytes) {
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit limit{static_cast<rlim_t>(pages * sysconf(_SC_PAGESIZE) + bytes), RLIM_INFINITY};
  setrlimit(RLIMIT_AS, &limit);
}

void attempt(std::string_view name, const std::function<bool()>& action) try {
  fmt::print("{}: {}\n", name, action() ? "works" : "is wrong");
} catch (const Error& error) {
  const std::string_view message = error.what();
  fmt::print("{}: {}\n", name, message.substr(0, message.find(" for ")));
}

}  // namespace

void out_of_memory() {
  alarm(300);
  set_threads(4);
  set_pool_limit(1024 * mebibyte);
  const auto allocates = [](std::int64_t bytes) { return [=] { return empty({bytes}, u8).size() == bytes; }; };
  const Tensor x = asarray(std::vector(300 * 300, 1.0)).reshape({300, 300});
  const auto multiplies = [&] { return eval(matmul(x, x)).to_vector<double>() == std::vector(300 * 300, 300.0); };

  leave_room(100 * mebibyte);
  attempt("64 MiB", allocates(64 * mebibyte));
  attempt("80 MiB, while the pool holds 64", allocates(80 * mebibyte));
  attempt("a compilation, while it holds 80", [] { return distinct_kernel_works(1); });
  attempt("200 MiB", allocates(200 * mebibyte));
  attempt("the first product", multiplies);
  attempt("small blocks without end", [] {
    std::vector<Tensor> held(10'000);
    for (Tensor& each : held) each = empty({100'000}, u8);
    return false;
  });

  attempt("a formula without end", [&] {
    for (Expr formula = x;;) formula = formula + x;
    return false;
  });
  attempt("a long text, while the pool holds the rest", [] {
    release_memory();
    leave_room(300 * mebibyte);
    empty({256 * mebibyte}, u8);
    return !Interpreter({}).run("'x' * 99_000_000");
  });

  release_memory();
  leave_room(4 * mebibyte);
  attempt("a compilation without room", [] { return distinct_kernel_works(2); });
  attempt("a warm call without room", [] { return distinct_kernel_works(1); });

  leave_room(16'384 * mebibyte);
  system_info();
  leave_room(40 * mebibyte);
  attempt("a product with room for one caller", multiplies);
  leave_room(4096 * mebibyte);
  attempt("everything, with room again", [] { return distinct_kernel_works(2) && libraries_work(); });
}

}  // namespace hosts
