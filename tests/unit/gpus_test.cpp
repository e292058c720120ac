// The names of GPUs, the platforms and drivers that go with them, and the variables that hide them.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "gpu/drivers.hpp"
#include "gpu/names.hpp"
#include "gpu/visibility.hpp"
#include "model/state.hpp"
#include "spec/machine_section.hpp"

namespace matrix {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string refusal_of_machine(const MachineFlags& words) {
  try {
    read_machine(words);
  } catch (const BadInput& fault) {
    return fault.what();
  }
  return {};
}

TEST(GpuNames, AreReadAsPeopleAndToolsWriteThem) {
  const StringMap architectures{{"Radeon 780M", "gfx1103"},
                                {"AMD Radeon 890M Graphics", "gfx1150"},
                                {"Radeon 860M", "gfx1152"},
                                {"GeForce GTX 860M", "sm_50"},
                                {"GTX 780M", ""},
                                {"GTX 580", ""},
                                {"NVIDIA RTX A400", "sm_86"},
                                {"NVIDIA RTX 3500 Ada Generation Laptop GPU", "sm_89"},
                                {"NVIDIA RTX 4000 SFF Ada Generation", "sm_89"},
                                {"NVIDIA RTX PRO 1000 Blackwell Generation Laptop GPU", "sm_120"},
                                {"Quadro P400", "sm_61"},
                                {"Quadro K620", "sm_50"},
                                {"Quadro M4000", "sm_52"},
                                {"NVIDIA TITAN X (Pascal)", "sm_61"},
                                {"GeForce GTX TITAN X", "sm_52"},
                                {"l2", "sm_89"},
                                {"A100X", "sm_80"},
                                {"GB200 NVL72", "sm_100"},
                                {"Rubin", "sm_107"}};
  for (const auto& [name, architecture] : architectures)
    EXPECT_EQ(find_gpu(name).value_or(Gpu()).architecture, architecture) << name;
}

TEST(GpuNames, ThatAreUnknownGetNoneOfAnotherMaker) {
  EXPECT_THAT(refusal_of_machine({.gpus = {"Radeon 980M"}}),
              testing::AllOf(HasSubstr("(gfx"), Not(HasSubstr("(sm_"))));
  EXPECT_THAT(refusal_of_machine({.gpus = {"Intel Arc B580"}}), HasSubstr("NVIDIA and AMD only"));
}

TEST(ArmOnlyGpus, ImplyTheirPlatformAndRefuseAnother) {
  for (const char* name : {"gh200", "gb200", "gb300", "DGX Spark", "Jetson Orin", "t4g", "sm_87", "12.1"})
    EXPECT_EQ(read_machine(MachineFlags{.gpus = {name}}).platform.text(), "linux-aarch64") << name;
  for (const char* name : {"h200", "b200", "t4", "sm_90", "sm_99"})
    EXPECT_TRUE(read_machine(MachineFlags{.gpus = {name}}).platform.empty()) << name;
  EXPECT_THAT(refusal_of_machine({.gpus = {"gh200"}, .platform = "linux-x86_64"}),
              HasSubstr("only with an Arm"));
  EXPECT_THAT(refusal_of_machine({.gpus = {"h100", "gh200"}}), HasSubstr("different wheels"));
  EXPECT_EQ(refusal_of_machine({.gpus = {"h100", "gh200"}, .platform = "linux-aarch64"}), "");
  // Flags replace the GPUs of a matrix file, and with them the platform that they implied.
  EXPECT_TRUE(
      read_machine({.gpus = {"h100"}}, read_machine(MachineFlags{.gpus = {"gh200"}})).platform.empty());
}

TEST(Drivers, RunAGpuFromItsFirstBranchToItsLast) {
  const auto runs = [](const char* gpu, const char* driver) {
    return gpus_without_driver(read_machine(MachineFlags{.gpus = {gpu}, .driver = driver})).empty();
  };
  EXPECT_FALSE(runs("RTX 5090", "565.77"));
  EXPECT_TRUE(runs("RTX 5090", "570"));
  EXPECT_FALSE(runs("h100", "470"));
  EXPECT_TRUE(runs("v100", "580.95.05"));
  EXPECT_TRUE(runs("v100", "582.16"));
  EXPECT_FALSE(runs("v100", "590"));
  EXPECT_TRUE(runs("gfx942", "535"));
  EXPECT_TRUE(runs("b200", ""));
}

TEST(Drivers, OfTheTableAreTooOldForWhatIsNewerThanTheTable) {
  EXPECT_EQ(driver_for_ptx("9.4"), "615");
  EXPECT_EQ(driver_for_ptx(""), "");
  EXPECT_TRUE(is_older_driver("620", driver_for_ptx("19.0")));
  EXPECT_TRUE(is_older_driver("620", driver_for_cuda("24.0", System::gnu_linux)));
  EXPECT_EQ(driver_for_cuda("13.99", System::gnu_linux), "580");
}

std::string architectures_of(const std::vector<Device>& devices) {
  Strings names;
  for (const Device& device : devices) names.push_back(device.gpu.architecture);
  return join(names, " ");
}

TEST(VisibleDevices, OfCudaFollowItsListAndOrder) {
  const std::vector<Device> devices{
      {{"", "sm_50"}, "GPU-aa11"}, {{"", "sm_120"}, "GPU-bb22"}, {{"", "sm_86"}, "GPU-cc33"}};
  const StringMap lists{{"1", "sm_120"}, {"2, 0", "sm_86 sm_50"}, {"0,2,-1,1", "sm_50 sm_86"},       {"", ""},
                        {"3", ""},       {"NoDevFiles", ""},      {"GPU-cc,GPU-aa11", "sm_86 sm_50"}};
  for (const auto& [list, visible] : lists)
    EXPECT_EQ(architectures_of(visible_to_cuda(devices, {{"CUDA_VISIBLE_DEVICES", list}})), visible) << list;
  EXPECT_EQ(architectures_of(visible_to_cuda(devices, {})), "sm_120 sm_86 sm_50");
  EXPECT_EQ(architectures_of(visible_to_cuda(devices, {{"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}})),
            "sm_50 sm_120 sm_86");
}

TEST(VisibleDevices, OfRocmFollowBothListsAndTheOverride) {
  const std::vector<Device> devices{
      {{"", "gfx1100"}, "GPU-00aa"}, {{"", "gfx1031"}, "GPU-00bb"}, {{"", "gfx1036"}}};
  const std::vector<std::pair<StringMap, std::string>> cases{
      {{}, "gfx1100 gfx1031 gfx1036"},
      {{{"ROCR_VISIBLE_DEVICES", "GPU-00BB"}}, "gfx1031"},
      {{{"ROCR_VISIBLE_DEVICES", "1,2"}, {"HIP_VISIBLE_DEVICES", "1"}}, "gfx1036"},
      {{{"CUDA_VISIBLE_DEVICES", "1"}}, "gfx1031"},
      {{{"CUDA_VISIBLE_DEVICES", "1"}, {"HIP_VISIBLE_DEVICES", "0"}}, "gfx1100"},
      {{{"HIP_VISIBLE_DEVICES", "-1"}}, ""},
      {{{"HIP_VISIBLE_DEVICES", "1"}, {"HSA_OVERRIDE_GFX_VERSION", "9.0.10"}}, "gfx90a"}};
  for (const auto& [variables, visible] : cases)
    EXPECT_EQ(architectures_of(visible_to_rocm(devices, variables)), visible)
        << testing::PrintToString(variables);
}

}  // namespace
}  // namespace matrix
