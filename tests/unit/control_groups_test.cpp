#include "services/host/control_groups.hpp"

#include <gtest/gtest.h>

namespace matrix {
namespace {

using Limits = std::pair<std::uint64_t, std::uint64_t>;

/// The cores and the memory, where the process is in these groups and `files` lie under /sys/fs/cgroup.
Limits limits_of(const std::string& groups, const std::string& mounts, const StringMap& files) {
  const ScratchFolder root;
  write_file(root / "proc/self/cgroup", groups);
  write_file(root / "proc/self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n" + mounts);
  for (const auto& [name, text] : files) write_file(root / "sys/fs/cgroup" / name, text + "\n");
  const GroupLimits limits = group_limits(root.path());
  return {limits.cores, limits.memory};
}

constexpr const char* unified = "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

TEST(GroupLimits, AreTheTightestOnTheWayUp) {
  EXPECT_EQ(limits_of("0::/slurm/job_7/step_0/task_0\n", unified,
                      {{"slurm/memory.max", "9000"},
                       {"slurm/cpu.max", "250000 100000"},
                       {"slurm/job_7/memory.max", "4000"},
                       {"slurm/job_7/cpu.max", "max 100000"},
                       {"slurm/job_7/step_0/task_0/memory.max", "max"},
                       {"slurm/job_8/memory.max", "10"}}),
            Limits(3, 4000));
}

TEST(GroupLimits, FollowEachControllerOfVersion1) {
  EXPECT_EQ(limits_of("4:memory:/slurm/job_7/step_0\n3:cpu,cpuacct:/user\n1:name=systemd:/other\n0::/\n",
                      "31 22 0:27 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
                      "32 22 0:28 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n",
                      {{"memory/memory.limit_in_bytes", "9223372036854771712"},
                       {"memory/slurm/job_7/memory.limit_in_bytes", "4000"},
                       {"memory/user/memory.limit_in_bytes", "10"},
                       {"cpu,cpuacct/cpu.cfs_quota_us", "-1"},
                       {"cpu,cpuacct/cpu.cfs_period_us", "100000"},
                       {"cpu,cpuacct/user/cpu.cfs_quota_us", "200000"},
                       {"cpu,cpuacct/user/cpu.cfs_period_us", "100000"}}),
            Limits(2, 4000));
}

TEST(GroupLimits, AreFoundWhereAContainerMountsItsOwnGroup) {
  EXPECT_EQ(limits_of("0::/\n", unified, {{"memory.max", "4000"}, {"cpu.max", "50000 100000"}}),
            Limits(1, 4000));
  EXPECT_EQ(
      limits_of("4:memory:/docker/abc/job\n",
                "31 22 0:27 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n",
                {{"memory/memory.limit_in_bytes", "9000"}, {"memory/job/memory.limit_in_bytes", "4000"}}),
      Limits(GroupLimits().cores, 4000));
}

}  // namespace
}  // namespace matrix
