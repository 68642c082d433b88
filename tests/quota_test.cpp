// Reading the control groups' limit on the processors, from a made-up tree.
#include "backends/cpu/quota.hpp"

#include <filesystem>
#include <fstream>

#include "support.hpp"

namespace test {
namespace {

/// 0 if there is no limit.
int cores_given(std::initializer_list<std::pair<std::string, std::string>> files) {
  const TemporaryFolder root;
  for (const auto& [name, contents] : files) {
    const std::filesystem::path path = root.path() + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << contents;
  }
  return weft::backends::cpu::cores_in_quota(root.path()).value_or(0);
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
