// Version 2 of the control groups has one tree for all controllers, and version 1 has a tree for each.
#include "backends/cpu/quota.hpp"

#include <algorithm>
#include <climits>
#include <fstream>

namespace weft::backends::cpu {
namespace {

using Amount = std::optional<std::int64_t>;

/// So many microseconds in each period. A group without a limit has a quota of "max" or -1.
Amount cores_of(const std::string& folder, bool unified) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (unified) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return {};
  return std::min<std::int64_t>((quota - 1) / period + 1, INT_MAX);
}

Amount bytes_of(const std::string& folder, bool unified) {
  std::int64_t bytes = 0;
  std::ifstream(folder + (unified ? "/memory.max" : "/memory.limit_in_bytes")) >> bytes;
  return bytes > 0 ? Amount(bytes) : std::nullopt;
}

Amount tightest(const std::string& root, const std::string& controller, auto limit_of) {
  const std::string listed = ',' + controller + ',';
  const std::string top = root + "/sys/fs/cgroup";
  const std::string own_tree = top + '/' + controller;
  Amount least;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string number, controllers, path;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    const bool unified = controllers.empty();
    if (!unified && (',' + controllers + ',').find(listed) == std::string::npos) continue;
    // A container may see its own group at the top, whatever its path says, and this finds that too.
    for (path += path.ends_with('/') ? "" : "/"; path.starts_with('/');) {
      path.erase(path.rfind('/'));
      const Amount limit = limit_of((unified ? top : own_tree) + path, unified);
      if (limit) least = std::min(*limit, least.value_or(*limit));
    }
  }
  return least;
}

}  // namespace

std::optional<int> cores_in_quota(const std::string& root) { return tightest(root, "cpu", cores_of); }

std::optional<std::int64_t> bytes_in_quota(const std::string& root) { return tightest(root, "memory", bytes_of); }

}  // namespace weft::backends::cpu
