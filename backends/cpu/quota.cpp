// A quota is so many microseconds in each period. Version 2 keeps both in one file, and version 1 in two.
#include "backends/cpu/quota.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <fstream>

namespace weft::backends::cpu {
namespace {

/// A group without a limit has a quota of "max" or -1.
std::optional<int> cores_of(const std::string& folder, bool unified) {
  double quota = 0;
  double period = 0;
  if (unified) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return {};
  return static_cast<int>(std::min<double>(std::ceil(quota / period), INT_MAX));
}

}  // namespace

std::optional<int> cores_in_quota(const std::string& root) {
  std::optional<int> least;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string number, controllers, path;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    const bool unified = controllers.empty();
    if (!unified && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    const std::string mount = root + (unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    // A container may see its own group at the top, whatever its path says, and this finds that too.
    for (path += path.ends_with('/') ? "" : "/"; path.starts_with('/');) {
      path.erase(path.rfind('/'));
      if (const auto cores = cores_of(mount + path, unified)) least = std::min(*cores, least.value_or(INT_MAX));
    }
  }
  return least;
}

}  // namespace weft::backends::cpu
