#include "packages/version.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "text/text.hpp"

namespace matrix {
namespace {

bool satisfies(const char* version, const char* specifier) {
  const auto parsed = Specifier::parse(specifier);
  return parsed && parsed->admits(version);
}

TEST(Version, OrdersAsInstallersDo) {
  const Strings rising{
      "1.9.1",       "1.12.0.dev20220301", "1.12.0a0",     "1.12.0rc1", "1.12.0", "1.12.0+cpu",
      "1.12.0+cu92", "1.12.0+cu102",       "1.12.0.post2", "2.9",       "2.10.0", "old-host"};
  for (std::size_t i = 0; i < rising.size(); ++i) {
    for (std::size_t j = 0; j < rising.size(); ++j) {
      EXPECT_EQ(version_less(rising[i], rising[j]), i < j) << rising[i] << " < " << rising[j];
    }
  }
}

TEST(Version, RefusesWhatIsNotAVersion) {
  for (const char* text :
       {"", "latest", "1..2", "1.12.0-conda", ">=2.8", "-1", "1.99999999999999999999999"}) {
    EXPECT_FALSE(Version::parse(text)) << text;
  }
}

TEST(Version, MeetsSpecifiers) {
  EXPECT_TRUE(satisfies("1.12.0+cpu", "==1.12"));
  EXPECT_FALSE(satisfies("1.12.0+cpu", "==1.12.0+cu102"));
  EXPECT_FALSE(satisfies("1.12.0", ">=1.12.1, <1.13"));
  EXPECT_TRUE(satisfies("1.12.1", ">=1.12.1, <1.13"));
  EXPECT_TRUE(satisfies("2.3.1", "==2.3.*"));
  EXPECT_FALSE(satisfies("2.3.1", "!=2.3.*"));
  EXPECT_TRUE(satisfies("2.3.1", "~=2.3.0"));
  EXPECT_FALSE(satisfies("2.4.0", "~=2.3.0"));
  EXPECT_TRUE(satisfies("2.4.0", ""));
}

RC_GTEST_PROP(Version, ReleasesOrderAsTheirNumbers,
              (std::array<std::uint16_t, 3> a, std::array<std::uint16_t, 3> b)) {
  const auto text = [](const auto& parts) {
    return join({std::to_string(parts[0]), std::to_string(parts[1]), std::to_string(parts[2])}, ".");
  };
  RC_ASSERT(version_less(text(a), text(b)) == (a < b));
}

}  // namespace
}  // namespace matrix
