#include <fmt/format.h>
#include <gmock/gmock.h>

#include "model/evidence.hpp"
#include "model/json.hpp"

namespace matrix {
namespace {

TEST(PlatformNames, AreOneStringInJson) {
  const std::map<std::string, PlatformName> cases{{"", {}},
                                                  {"linux-aarch64", {System::gnu_linux, "aarch64"}},
                                                  {"linux-ppc64le", {System::gnu_linux, "ppc64le"}},
                                                  {"windows-x86_64", {System::windows, "x86_64"}}};
  for (const auto& [text, platform] : cases) {
    Evidence evidence;
    evidence.machine.platform = platform;
    const std::string json = to_json_text(evidence);
    EXPECT_THAT(json, testing::HasSubstr(fmt::format(R"("platform":"{}")", text)));
    EXPECT_EQ(from_json_text<Evidence>(json).machine.platform, platform) << text;
  }
}

}  // namespace
}  // namespace matrix
