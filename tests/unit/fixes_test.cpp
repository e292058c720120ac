#include <gtest/gtest.h>

#include "abi/built_for.hpp"
#include "abi/prefix_scan.hpp"
#include "fixes/fix.hpp"
#include "fixes/torch_needs.hpp"
#include "gpu/variants.hpp"
#include "model/json.hpp"

namespace matrix {
namespace {

TEST(Installer, WritesOneInstallForEachProgram) {
  using Program = Installer::Program;
  const Install plain{{"ext==1.0", "numpy<2"}};
  const Install private_index{{"ext"}, {.extra_indexes = {"https://me:secret@example.org/simple"}}};
  const Install build{
      .requirements = {"ext"}, .no_deps = true, .builds_in_place = true, .variables = {"CXX=g++"}};
  const std::vector<std::tuple<Installer, Install, std::string>> cases{
      {{}, plain, "pip install ext==1.0 'numpy<2'"},
      {{Program::pip, "/my env/python"}, plain, "'/my env/python' -m pip install ext==1.0 'numpy<2'"},
      {{Program::uv, "/env/python"}, plain, "uv pip install --python /env/python ext==1.0 'numpy<2'"},
      {{Program::conda}, plain, "conda install -c conda-forge ext==1.0 'numpy<2'"},
      {{}, private_index, "pip install ext --extra-index-url https://example.org/simple"},
      {{Program::uv},
       private_index,
       "uv pip install ext --extra-index-url https://example.org/simple --index-strategy unsafe-best-match"},
      {{}, build, "CXX=g++ pip install --no-deps --no-build-isolation ext"}};
  for (const auto& [installer, install, expected] : cases) EXPECT_EQ(installer.command(install), expected);
}

TEST(Fix, AFactOpensAdviceButNeverFollowsACommand) {
  Cause cause{.fix = "Rebuild it."};
  add_to_fix(cause, "The same binary passes on 1.11");
  EXPECT_EQ(cause.fix, "The same binary passes on 1.11. Rebuild it.");
  set_fix(cause, {"Install this", {{"ext==1.0"}}}, {});
  add_to_fix(cause, "The same binary passes on 1.11");
  EXPECT_EQ(cause.fix, "Install this: pip install ext==1.0");
  EXPECT_EQ(cause.evidence, Strings{"The same binary passes on 1.11"});
}

TEST(TorchNeeds, AnOldTorchComesWithAnOldNumpy) {
  for (const std::string old :
       {"==2.2.2", "==2.2.2+cpu", "==2.2.*", "<2.3", ">=1.12.1,<1.13", "~=2.1.0", "<=2.2.2"})
    EXPECT_EQ(install_of_torch(old).requirements, (Strings{"torch" + old, "numpy<2"}));
  for (const std::string recent :
       {"==2.3.0", "==2.3.1", "==2.10.0", ">=2.0", "<2.4", "~=2.1", "!=2.3.0", "==2.*", "<2.3.1", ""})
    EXPECT_EQ(install_of_torch(recent).requirements, Strings{"torch" + recent});
  EXPECT_EQ(with_limits({"setuptools", "wheel"}, needs_of_torch("2.1.2+cpu").to_build),
            (Strings{"setuptools<70", "wheel"}));
  EXPECT_EQ(needs_of_torch("2.2.0.dev20231010").to_build, Strings());
  EXPECT_EQ(needs_of_torch("2.12.1").compiler, "a C++17 compiler (g++ 9 or later)");
}

TEST(Variants, SuitTheGpusAndTheDriver) {
  const auto newest = [](const std::string& architecture, const std::string& driver) {
    const Strings found = variants_for({.stated = {.gpus = {{"", architecture}}, .driver = driver}});
    return found.empty() ? "" : found.front();
  };
  EXPECT_EQ(newest("sm_70", ""), "cu129");
  EXPECT_EQ(newest("sm_80", "470"), "cu118");
  EXPECT_EQ(newest("sm_120", "470"), "");
  EXPECT_TRUE(newest("gfx942", "").starts_with("rocm"));
}

TEST(Variants, ThoseThatTheIndexListsTakeTheirPlaceAmongTheKnown) {
  const auto first_two = [](const std::string& architecture) {
    Strings found = variants_for({.stated = {.gpus = {{"", architecture}}}},
                                 {"cpu", "", "cu199", "cu134", "rocm99.0", "rocm10.1", "xpu"});
    found.resize(2);
    return found;
  };
  EXPECT_EQ(first_two("sm_90"), (Strings{"cu199", "cu134"}));
  EXPECT_EQ(first_two("sm_70"), (Strings{"cu129", "cu128"}));
  EXPECT_EQ(first_two("gfx942"), (Strings{"rocm99.0", "rocm10.1"}));
}

TEST(BuiltFor, EachBinaryNarrowsWhatTheOthersAllow) {
  const std::vector<std::array<std::string, 3>> cases{
      {R"("binaries": [{"built_for": "2.1.0 to 2.4.1"}, {"built_for": "2.3.0 to 2.3.1"}, {}])",
       "2.3.0 to 2.3.1", "2.3.0 to 2.3.1"},
      {R"("fitting_builds": "2.1.0, 2.3.1 to 2.5.0", "binaries": [{"built_for": "2.1.0 to 2.4.1"}])",
       "2.1.0 to 2.4.1", "2.1.0, 2.3.1 to 2.4.1"},
      {R"("fitting_builds": "1.12.0+cpu", "binaries": [{}])", "", "1.12.0+cpu"},
      {R"("binaries": [{"stable_abi": true, "built_for": "2.10.0 to 2.16.0"}])", "", "2.10.0 to 2.16.0"},
      {R"("binaries": [{"built_for": "2.7.0", "copies_for": ["2.6", "2.7"]}])", "2.7.0", "2.6, 2.7"}};
  for (const auto& [fields, built_for, suitable] : cases) {
    const Linkage linkage = from_json_text<Evidence>(R"({"linkage": {)" + fields + "}}").linkage;
    EXPECT_EQ(package_built_for(linkage).text(), built_for);
    EXPECT_EQ(suitable_torches(linkage).text(), suitable);
  }
}

TEST(UsesTorch, TheFirstBytesOfALibraryTellWhatItsTablesTell) {
  const std::vector<std::pair<std::string, bool>> symbols{
      {"_ZN2at4onesEv", true},      {"_ZNK3c106Device3strEv", true},    {"_ZN5torch7LibraryD1Ev", true},
      {"_ZN4c10d5StoreD2Ev", true}, {"aoti_torch_get_dim", true},       {"torch_call_dispatcher", true},
      {"THPVariableClass", true},   {"_ZN4ours1fEN2at6TensorE", false}, {"torch_scatter_version", false},
      {"_ZN6atomic1fEv", false}};
  for (const auto& [name, expected] : symbols) {
    SharedObject binary;
    binary.imports.emplace_back(name, "", false);
    EXPECT_EQ(uses_torch(binary), expected) << name;
    PrefixScan glance(true);
    glance.take('\0' + name + '\0');
    EXPECT_EQ(glance.answer() == PrefixScan::Answer::uses_torch, expected) << name;
  }
}

}  // namespace
}  // namespace matrix
