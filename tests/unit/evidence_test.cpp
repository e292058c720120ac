// `judge` on the evidence that runs have saved, and on tables of GPUs and declared requirements.

#include <nlohmann/json.hpp>

#include "diagnose/judge.hpp"
#include "helpers.hpp"
#include "model/json.hpp"
#include "packages/metadata.hpp"
#include "spec/machine_section.hpp"

namespace matrix {
namespace {

Cell judged_cell(const Evidence& evidence) {
  Cell cell;
  record(judge(evidence), cell);
  return cell;
}

TEST(SavedEvidence, GivesTheVerdictThatWasSavedWithIt) {
  const fs::path folder = MATRIX_SOURCE_DIR "/tests/unit/evidence";
  const Strings files = list_files(folder);
  ASSERT_FALSE(files.empty());
  for (const std::string& file : files) {
    SCOPED_TRACE(file);
    const auto saved = nlohmann::json::parse(read_file(folder / file));
    const Cell cell = judged_cell(from_json_text<Evidence>(saved.at("evidence").dump()));
    EXPECT_EQ(to_string(cell.state), saved.at("state").get<std::string>()) << cell.detail;
    EXPECT_EQ(cell.cause ? id_text(*cell.cause) : "", saved.at("cause").get<std::string>());
    EXPECT_EQ(id_texts(cell.also), saved.at("also").get<Strings>());
  }
}

/// What `check` knows of an extension whose one binary links against this torch.
Evidence linking_extension(const std::string& torch) {
  return {.depth = Depth::linked,
          .python = {.version = "3.10.4"},
          .torch = {.version = torch, .folder = "/env/torch"},
          .package = "ext",
          .roots = {"/env/ext"},
          .binaries = {"/env/ext/_C.so"},
          .linkage = {.inspected = true, .binaries = {{.path = "/env/ext/_C.so", .uses_torch = true}}}};
}

/// The verdict on an extension beside a torch for CUDA 12.6. Each of `fat_binaries` lists the targets of one
/// of the extension's source files.
Cell cuda_cell(const Strings& fat_binaries, const MachineFlags& machine) {
  Evidence evidence = linking_extension("1.12.0");
  evidence.machine = read_machine(machine);
  evidence.torch.cuda = "12.6";
  evidence.linkage.torch.device_code.bundles = {{{"sm_70", "sm_80", "sm_90", "sm_100", "sm_120"}, 1}};
  DeviceCode& code = evidence.linkage.binaries.front().traits.device_code;
  for (const std::string& targets : fat_binaries) {
    code.bundles.push_back({split(targets, ' '), 1});
    if (contains(targets, "compute_")) code.ptx_isa = "8.5";
  }
  return judged_cell(evidence);
}

/// The id of the cell's cause, or its state if it has no cause.
std::string cause_or_state(const Cell& cell) {
  return cell.cause ? id_text(*cell.cause) : std::string(to_string(cell.state));
}

TEST(StatedGpu, MustBeServedByOneOfTheTargets) {
  struct Case {
    std::string target;
    Strings served;
    Strings unserved;
  };
  const std::vector<Case> cases{{"sm_80", {"a100", "RTX 4090", "8.6"}, {"v100", "h100"}},
                                {"compute_80", {"a100", "h100", "sm_120"}, {"t4"}},
                                {"sm_90a", {"NVIDIA H100 80GB HBM3"}, {"b200"}},
                                {"compute_90a", {"h100"}, {"b200"}},
                                {"sm_100f", {"b200", "b300"}, {"rtx5090"}}};
  for (const Case& one : cases) {
    SCOPED_TRACE(one.target);
    const Cell cell = cuda_cell({one.target}, {.gpus = one.served});
    EXPECT_EQ(cause_or_state(cell), "links");
    EXPECT_EQ(cell.gpu.value_or(GpuCoverage()).code, Strings{one.target});
    for (const std::string& gpu : one.unserved)
      EXPECT_EQ(cause_or_state(cuda_cell({one.target}, {.gpus = {one.served[0], gpu}})), "gpu-arch") << gpu;
  }
}

TEST(StatedGpu, MustBeServedByTorchToo) {
  EXPECT_EQ(cause_or_state(cuda_cell({"sm_60"}, {})), "links");
  const Cell cell = cuda_cell({"sm_60"}, {.gpus = {"p100"}});
  EXPECT_EQ(cause_or_state(cell), "gpu-arch");
  EXPECT_TRUE(contains_all(cell.cause.value_or(Cause()).summary, {"torch 1.12.0 has no code for P100"}));
  EXPECT_EQ(cause_or_state(cuda_cell({}, {.gpus = {"gfx942"}})), "gpu-arch");
}

TEST(StatedGpu, ThatOnlySomeKernelsServeIsAWarning) {
  const Cell cell = cuda_cell({"sm_80 sm_90", "sm_90a"}, {.gpus = {"a100"}});
  EXPECT_EQ(cause_or_state(cell), "links");
  ASSERT_EQ(id_texts(cell.warnings), Strings{"gpu-arch"});
  EXPECT_TRUE(contains_all(full_text(cell.warnings[0]), {"1 of its 2"}));
}

TEST(StatedGpu, FailsATorchWithoutGpuCodeAndWarnsOfSuchAnExtension) {
  Evidence on_cpu_torch = linking_extension("1.12.0");
  on_cpu_torch.machine = read_machine(MachineFlags{.gpus = {"a100"}});
  EXPECT_EQ(cause_or_state(judged_cell(on_cpu_torch)), "cpu-only");
  const Cell cell = cuda_cell({}, {.gpus = {"a100"}});
  EXPECT_EQ(cause_or_state(cell), "links");
  EXPECT_EQ(id_texts(cell.warnings), Strings{"cpu-only"});
}

TEST(StatedDriver, MustRunTheRuntimeAndCompileThePtx) {
  const Strings code{"compute_80 sm_80"};
  EXPECT_EQ(cause_or_state(cuda_cell(code, {.driver = "470"})), "gpu-driver");
  EXPECT_EQ(cause_or_state(cuda_cell(code, {.gpus = {"a100"}, .driver = "535"})), "links");
  const Cell cell = cuda_cell(code, {.gpus = {"h100"}, .driver = "535"});
  EXPECT_EQ(cause_or_state(cell), "gpu-driver");
  EXPECT_TRUE(contains_all(full_text(cell.cause.value_or(Cause())), {"PTX 8.5 needs driver 555"}));
  EXPECT_EQ(cause_or_state(cuda_cell(code, {.gpus = {"h100"}, .driver = "560.35.03"})), "links");
}

TEST(StatedDriver, MustRunTheGpu) {
  const Cell cell = cuda_cell({"sm_100 sm_120"}, {.gpus = {"RTX 5090", "b200"}, .driver = "535"});
  EXPECT_EQ(cause_or_state(cell), "gpu-driver");
  EXPECT_EQ(cell.cause.value_or(Cause()).fix, "Upgrade the driver to 570 or later.");
  EXPECT_EQ(cell.torch_gpu.value_or(GpuCoverage()).oldest_driver, "570");
  EXPECT_EQ(cause_or_state(cuda_cell({"sm_100 sm_120"}, {.gpus = {"b200"}, .driver = "570"})), "links");
  EXPECT_EQ(cuda_cell({"sm_70"}, {.gpus = {"v100"}, .driver = "590"}).cause.value_or(Cause()).fix,
            "Use a driver of branch 580.");
}

TEST(DeclaredTorch, GivesAWarningIfItExcludesTheTorchAtHand) {
  struct Case {
    std::string torch;
    Strings requirements;
    bool excluded;
  };
  std::vector<Case> cases{
      {"1.12.0", {R"(torch==9.0; sys_platform=="darwin")"}, false},
      {"1.12.0", {"torch[opt-einsum]>=1.0"}, false},
      {"1.12.0", {"torch==9.0; extra=='all'"}, false},
      {"1.12.0", {R"(torch>=1.0; python_version>="3")", R"(torch==9.0; python_version<"3")"}, false},
      {"1.12.0", {R"(torch==9.0; sys_platform=="linux")"}, true},
      {"1.12.0", {"Torch[opt-einsum] (==9.0)"}, true},
      {"1.12.0", {"torch<1.5", "torch>=1.0"}, true},
      {"1.12.0", {"torch>=1.0", "torch<1.5"}, true},
      {"1.12.0.post2", {"torch>1.12"}, true},
      {"1.12.0.post2", {"torch>1.12.post1"}, false},
      {"1.12.0.post2", {"torch>=1.12"}, false}};
  for (const char* prerelease : {"1.13.0.dev20220721", "1.13.0rc1", "1.13.0a0+git1234567"}) {
    cases.push_back({prerelease, {"torch<1.13"}, true});
    cases.push_back({prerelease, {"torch<1.14"}, false});
    cases.push_back({prerelease, {"torch<=1.13"}, false});
  }
  for (const Case& one : cases) {
    const std::string metadata =
        "Name: ext\nVersion: 1.0\nRequires-Dist: " + join(one.requirements, "\nRequires-Dist: ") + "\n";
    SCOPED_TRACE(metadata + "on torch " + one.torch);
    Evidence evidence = linking_extension(one.torch);
    evidence.declared_torch = Metadata::parse(metadata).declared_torch({"x86_64", "2.36", "3.10.4"});
    const Cell cell = judged_cell(evidence);
    EXPECT_EQ(cause_or_state(cell), "links");
    EXPECT_EQ(id_texts(cell.warnings), one.excluded ? Strings{"torch-version"} : Strings());
  }
}

}  // namespace

}  // namespace matrix
