#include "services/project_files/uv_settings.hpp"

#include <gtest/gtest.h>

#include "services/tools/conda.hpp"

namespace matrix {
namespace {

TEST(UvSettings, SayWhetherUvMayPickOtherFiles) {
  struct Case {
    std::string file;
    std::string text;
    bool changes;
    StringMap env;
  };
  const std::string index = "index-url = 'http://index.example/simple'";
  const std::string user = "home/.config/uv/uv.toml";
  const std::vector<Case> cases{{user, "", false},
                                {user, "link-mode = 'copy'\n[pip]\nsystem = true", false},
                                {user, index, true},
                                {user, "[pip]\nno-index = true", true},
                                {user, "resolution = 'lowest'", true},
                                {user, "a-key-of-next-year = 1", true},
                                {user, "not TOML", true},
                                {user, index, false, {{"UV_NO_CONFIG", "1"}}},
                                {user, index, true, {{"UV_NO_CONFIG", "0"}}},
                                {user, index, false, {{"XDG_CONFIG_HOME", "{root}/elsewhere"}}},
                                {user, index, false, {{"UV_CONFIG_FILE", "{root}/ours.toml"}}},
                                {"ours.toml", index, true, {{"UV_CONFIG_FILE", "{root}/ours.toml"}}},
                                {"etc/uv/uv.toml", index, true},
                                {"etc/xdg/uv/uv.toml", index, true},
                                {"b/uv/uv.toml", index, true, {{"XDG_CONFIG_DIRS", "{root}/a:{root}/b"}}},
                                {"uv.toml", index, true},
                                {"pyproject.toml", "[tool.uv]\n" + index, true},
                                {"pyproject.toml", "[tool.uv.pip]\nprerelease = 'allow'", true},
                                {"pyproject.toml", "[project]\nname = 'app'", false},
                                {user, "", true, {{"UV_EXTRA_INDEX_URL", "http://index.example"}}},
                                {user, "", true, {{"UV_EXCLUDE_NEWER", "2020-01-01"}}},
                                {user, "", false, {{"UV_HTTP_TIMEOUT", "5"}}}};
  for (const Case& one : cases) {
    const ScratchFolder root;
    write_file(root / one.file, one.text);
    const StringMap env = expand(overlaid({{"HOME", "{root}/home"}}, one.env), {{"root", root.path()}});
    EXPECT_EQ(read_uv_settings(env, root.path()).changes_resolution, one.changes)
        << one.file << ": " << one.text << testing::PrintToString(one.env);
  }
}

TEST(CondaSettings, EachChangesTheKeyOfAnAnswer) {
  const ScratchFolder folder;
  Toolbox tools(folder / "cache");
  tools.installer = {{"HOME", folder.path()}, {"CONDARC", folder / "ours.yaml"}};
  std::set<std::string> keys{conda_settings_key(tools).hash()};
  tools.installer["TMPDIR"] = folder.path();
  EXPECT_TRUE(keys.contains(conda_settings_key(tools).hash()));
  for (const char* file : {".condarc", ".mambarc", ".config/conda/condarc.d/a.yaml", "ours.yaml"}) {
    write_file(folder / file, "channel_alias: http://mirror.example\n");
    EXPECT_TRUE(keys.insert(conda_settings_key(tools).hash()).second) << file;
  }
  tools.installer["CONDA_OVERRIDE_CUDA"] = "12.4";
  EXPECT_FALSE(keys.contains(conda_settings_key(tools).hash()));
}

}  // namespace
}  // namespace matrix
