// Reading the control groups' limits on the processors and the memory, from a made-up tree.
#include "backends/cpu/quota.hpp"

#include <filesystem>
#include <fstream>

#include "support.hpp"

namespace test {
namespace {

using Files = std::initializer_list<std::pair<std::string, std::string>>;

/// 0 if there is no limit.
std::int64_t limit_given(Files files, auto read_limit) {
  const TemporaryFolder root;
  for (const auto& [name, contents] : files) {
    const std::filesystem::path path = root.path() + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << contents;
  }
  return read_limit(root.path()).value_or(0);
}

std::int64_t cores_given(Files files) { return limit_given(files, weft::backends::cpu::cores_in_quota); }
std::int64_t bytes_given(Files files) { return limit_given(files, weft::backends::cpu::bytes_in_quota); }

TEST_CASE("the tightest quota above a process limits its memory") {
  CHECK(bytes_given({{"/proc/self/cgroup", "0::/\n"}, {"/sys/fs/cgroup/memory.max", "max\n"}}) == 0);
  CHECK(bytes_given({{"/proc/self/cgroup", "0::/a/b\n"},
                     {"/sys/fs/cgroup/a/memory.max", "6000000000\n"},
                     {"/sys/fs/cgroup/a/b/memory.max", "7000000000\n"}}) == 6'000'000'000);
  CHECK(bytes_given({{"/proc/self/cgroup", "4:memory:/job\n1:cpu:/\n"},
                     {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"},
                     {"/sys/fs/cgroup/memory/job/memory.limit_in_bytes", "4096\n"}}) == 4096);
}

TEST_CASE("the tightest quota above a process limits its cores") {
  CHECK(cores_given({}) == 0);
  CHECK(cores_given({{"/proc/self/cgroup", "0::/\n"}, {"/sys/fs/cgroup/cpu.max", "max 100000\n"}}) == 0);
  CHECK(cores_given({{"/proc/self/cgroup", "0::/\n"}, {"/sys/fs/cgroup/cpu.max", "10000 100000\n"}}) == 1);
  CHECK(cores_given({{"/proc/self/cgroup", "0::/a/b/c\n"},
                     {"/sys/fs/cgroup/a/cpu.max", "250000 100000\n"},
                     {"/sys/fs/cgroup/a/b/cpu.max", "max 100000\n"},
                     {"/sys/fs/cgroup/a/b/c/cpu.max", "800000 100000\n"}}) == 3);
  CHECK(cores_given({{"/proc/self/cgroup", "3:cpuset:/other\n2:cpu,cpuacct:/docker/123\n"},
                     {"/sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "100000\n"},
                     {"/sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000\n"},
                     {"/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n"},
                     {"/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}) == 2);
}

}  // namespace
}  // namespace test
