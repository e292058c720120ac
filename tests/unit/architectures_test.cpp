#include "services/build/architectures.hpp"

#include <gtest/gtest.h>

namespace matrix {
namespace {

TEST(DefaultArchitectures, AreOnlyThoseThatNvccAndTorchKnow) {
  const Build with_kernels{.device_code = {"_C.so"}};
  EXPECT_EQ(default_architectures(with_kernels, {"8.9", "9.0"}, "11.8.89", "11.8"), "6.0+PTX;8.9;9.0");
  EXPECT_EQ(default_architectures(with_kernels, {"8.9", "9.0"}, "11.8.89", "11.3"), "6.0+PTX;8.6");
  EXPECT_EQ(default_architectures(with_kernels, {"12.0"}, "12.6.85", "12.8"), "6.0+PTX");
}

TEST(DefaultArchitectures, AreThisMachinesAloneForARecipeThatSaysNothingOfKernels) {
  EXPECT_EQ(default_architectures({}, {"7.5", "9.0"}, "13.0.88", "13.0"), "7.5+PTX;9.0");
  EXPECT_EQ(default_architectures({}, {"9.0"}, "13.0.88", "13.0"), "9.0+PTX");
  EXPECT_EQ(default_architectures({}, {}, "13.0.88", "13.0"), "7.5+PTX");
}

TEST(DefaultArchitectures, AreNoOlderThanTheFloorOrThanNvccAllows) {
  EXPECT_EQ(default_architectures({.min_gpu_arch = "7.0"}, {"6.1", "7.0"}, "12.4.131", "12.4"), "7.0+PTX");
  EXPECT_EQ(default_architectures({.min_gpu_arch = "7.0"}, {"7.0", "10.0"}, "13.0.88", "13.0"),
            "7.5+PTX;10.0");
}

}  // namespace
}  // namespace matrix
