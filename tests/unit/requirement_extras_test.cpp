#include <gmock/gmock.h>

#include "services/project_files/requirements_file.hpp"

namespace matrix {
namespace {

TEST(Extras, ARequirementKeepsThem) {
  const std::map<std::string, Strings> cases{
      {"ext", {}},
      {"ext[]", {}},
      {"ext[gpu]>=1", {"gpu"}},
      {"ext [ gpu , Dev_Tools ] ; os_name == 'nt'", {"gpu", "Dev_Tools"}},
      {"ext[gpu] @ http://[::1]/ext.whl", {"gpu"}},
      {"ext @ http://[::1]/ext.whl", {}},
      {"ext; os_name == '[a]'", {}},
      {"ext[gpu]>=1.9.*", {"gpu"}}};
  for (const auto& [text, extras] : cases) EXPECT_EQ(Requirement::lenient(text).extras, extras) << text;
}

TEST(Extras, AWheelsPathKeepsThem) {
  const ScratchFolder folder;
  write_file(folder / "ext-1.0-py3-none-any.whl", "");
  RequirementsFile file;
  file.add("ext-1.0-py3-none-any.whl[gpu,cli]", "here", folder.path());
  ASSERT_EQ(file.lines.size(), 1);
  EXPECT_EQ(file.lines[0].requirement.name, "ext");
  EXPECT_EQ(file.lines[0].requirement.extras, (Strings{"gpu", "cli"}));
  EXPECT_THAT(file.lines[0].requirement.url, testing::EndsWith("/ext-1.0-py3-none-any.whl"));
}

}  // namespace
}  // namespace matrix
