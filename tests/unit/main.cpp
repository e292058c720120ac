#include <gtest/gtest.h>

#include <cstdlib>

int main(int argc, char** argv) {
  // Property tests repeat exactly, unless RC_PARAMS asks for another seed.
  setenv("RC_PARAMS", "seed=20220628", 0);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
