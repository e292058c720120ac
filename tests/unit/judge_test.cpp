// `judge` on evidence as it is stored.

#include "diagnose/judge.hpp"

#include <gmock/gmock.h>

#include "diagnose/package_binaries.hpp"
#include "model/json.hpp"

namespace matrix {
namespace {

constexpr const char* binary = "/env/ext/_C.so";

/// An extension whose one binary has these further fields of a BinaryLinkage.
Evidence linked(const std::string& fields = "") {
  return from_json_text<Evidence>(R"({"depth": "linked", "python": {"version": "3.10.4"},
      "torch": {"version": "1.12.0", "folder": "/env/torch"}, "roots": ["/env/ext"], "binaries": ["/env/ext/_C.so"],
      "linkage": {"inspected": true, "binaries": [{"path": "/env/ext/_C.so", "uses_torch": true)" +
                                  fields + "}]}}");
}

/// With an import that the loader's `error` ended, or that went well.
Evidence tried(Evidence evidence, Depth depth, const std::string& error = "", bool swallowed = false) {
  evidence.depth = depth;
  evidence.probes = {{.name = "import", .ending = ProbeEnding::returned, .passed = true}};
  if (error.empty()) evidence.loaded = {binary};
  if (!error.empty()) evidence.failed_loads = {{binary, error}};
  if (!error.empty() && !swallowed)
    evidence.probes = {
        {.name = "import", .ending = ProbeEnding::raised, .raised = RaisedException{"ImportError", error}}};
  return evidence;
}

std::string outcome(const Evidence& evidence) {
  const Verdict verdict = judge(evidence);
  return std::string(to_string(verdict.state)) +
         (verdict.causes.empty() ? "" : " " + to_string(verdict.causes[0].id));
}

std::string symbol(const std::string& fields) {
  return R"(, "missing": [{"name": "_ZN2at1fEv", )" + fields + "}]";
}

TEST(Judge, PassesOnlyWhatProbesHaveRun) {
  EXPECT_EQ(outcome(linked()), "links");
  EXPECT_EQ(outcome(tried(linked(), Depth::imported)), "links");
  Evidence probed = tried(linked(), Depth::probed);
  EXPECT_EQ(outcome(probed), "pass");
  probed.loaded.clear();
  EXPECT_EQ(outcome(probed), "error");
}

TEST(Judge, SparesAStrayModuleBesideOperatorsForThisPython) {
  Evidence evidence = linked(R"(, "registers": true)");
  evidence.linkage.binaries.push_back(evidence.linkage.binaries.front());
  evidence.linkage.binaries.back().path = "/env/ext/trial/stray.cpython-39-x86_64-linux-gnu.so";
  evidence.linkage.binaries.back().is_module = true;
  EXPECT_EQ(outcome(evidence), "fail python-abi");
  evidence.linkage.binaries.front().path = "/env/ext/_C.abi3.so";
  EXPECT_EQ(outcome(evidence), "links");
}

TEST(Judge, NamesOneCauseHoweverFarThePackageWasTried) {
  const std::string undefined = "_C.so: undefined symbol: _ZN2at1fEv";
  const std::vector<std::array<std::string, 3>> faults{
      {"torch-version", symbol(R"("owner": "torch")"), undefined},
      {"cxx11-abi", symbol(R"("owner": "torch", "difference": "string-abi")"), undefined},
      {"cxx-stdlib", symbol(R"("owner": "torch", "difference": "stdlib")"), undefined},
      {"borrowed-symbol", symbol(R"("owner": "runtime")"), undefined},
      {"own-symbol", symbol(R"("owner": "own")"), undefined},
      {"python-abi", symbol(R"("owner": "python")"), undefined},
      {"missing-library", R"(, "missing_libraries": ["libnvjpeg.so.12"])",
       "libnvjpeg.so.12: cannot open shared object file"},
      {"system-runtime", R"(, "missing_versions": [{"version": "GLIBC_2.99", "library": "/lib/libc.so.6"}])",
       "version `GLIBC_2.99' not found (required by _C.so)"}};
  for (const auto& [cause, fields, error] : faults) {
    EXPECT_EQ(outcome(linked(fields)), "fail " + cause);
    for (const Depth depth : {Depth::imported, Depth::probed}) {
      for (const bool swallowed : {false, true})
        EXPECT_EQ(outcome(tried(linked(fields), depth, error, swallowed)), "fail " + cause);
    }
  }
}

TEST(Judge, FailsOnPaperOnlyWhatNoHostCouldMend) {
  const Evidence evidence = linked(R"(, "missing_libraries": ["libavcodec.so.58"])");
  EXPECT_EQ(outcome(evidence), "unknown missing-library");
  EXPECT_EQ(outcome(tried(evidence, Depth::probed, "libavcodec.so.58: cannot open shared object file")),
            "fail missing-library");
  Cell cell;
  record(judge(evidence), cell);
  EXPECT_FALSE(cell.cause);
  EXPECT_EQ(cell.warnings.at(0).id, CauseId::missing_library);
}

TEST(Judge, NeverHoldsOurTroubleAgainstThePackage) {
  const Evidence driverless = tried(linked(R"(, "missing_libraries": ["libcuda.so.1"])"), Depth::probed,
                                    "libcuda.so.1: cannot open shared object file");
  EXPECT_EQ(judge(driverless).state, State::unavailable);
  Evidence killed = tried(linked(symbol(R"("owner": "torch")")), Depth::probed);
  killed.probes = {{.name = "import", .ending = ProbeEnding::killed}};
  EXPECT_EQ(outcome(killed), "error");
  EXPECT_FALSE(is_repeatable(killed, judge(killed)));
}

TEST(Judge, KeepsAProvenFailureWhereThereIsNoDriver) {
  const std::string no_driver = R"(, "missing_libraries": ["libcuda.so.1"])";
  for (const Depth depth : {Depth::imported, Depth::probed}) {
    for (const bool swallowed : {false, true}) {
      const auto without_driver = [&](const std::string& fields) {
        return judge(tried(linked(no_driver + fields), depth, "libcuda.so.1: cannot open shared object file",
                           swallowed));
      };
      EXPECT_EQ(without_driver("").compatibility(), Compatibility::not_judged);
      const Verdict verdict = without_driver(symbol(R"("owner": "torch")"));
      EXPECT_EQ(verdict.state, State::fail);
      EXPECT_EQ(ids_of(verdict.causes), std::vector{CauseId::torch_version});
    }
  }
}

TEST(Judge, SaysWhetherAPairCanBeRecommended) {
  const auto changed = [](void (*change)(Evidence&)) {
    Evidence evidence = linked();
    change(evidence);
    return evidence;
  };
  const Evidence excluded = changed([](Evidence& one) { one.declared_torch = ">=2"; });
  const std::vector<std::pair<Evidence, std::string_view>> cases{
      {linked(), "compatible"},
      {linked(R"(, "driver_libraries": ["libcuda.so.1"])"), "compatible"},
      {linked(R"(, "missing_libraries": ["libavcodec.so.58"])"), "needs-host-library"},
      {linked(R"(, "layout_changes": [{"subject": "the size of c10::Stream", "built": 8}])"), "doubtful"},
      {changed([](Evidence& one) { one.linkage.later_torch = "1.13"; }), "doubtful"},
      {excluded, "doubtful"},
      {tried(excluded, Depth::probed), "compatible"},
      {changed([](Evidence& one) { one.machine.gpus = {{"H100", "sm_90"}}; }), "needs-other-gpu"},
      {linked(symbol(R"("owner": "torch")")), "incompatible"},
      {changed([](Evidence& one) { one.obstacle = NoVerdict(); }), "not-judged"}};
  for (const auto& [evidence, expected] : cases) {
    Cell cell;
    record(judge(evidence), cell);
    EXPECT_EQ(to_string(judge(evidence).compatibility()), expected) << to_json_text(evidence);
    EXPECT_EQ(to_string(from_json_text<Cell>(to_json_text(cell)).compatibility()), expected);
  }
}

TEST(Exemptions, SayWhyABinaryDoesNotCount) {
  const std::string lacks_symbol = R"(, "uses_torch": true)" + symbol(R"("owner": "torch")");
  const std::vector<std::array<std::string, 3>> cases{
      {"other.so", lacks_symbol, ""},
      {"extra/trial.so", lacks_symbol, "optional"},
      {"_C_cuda.so", lacks_symbol, ""},
      {"_C3.so", lacks_symbol, ""},
      {"_C3.so", R"(, "uses_torch": true, "missing_libraries": ["libcudart.so.12"])", ""},
      {"_C_cuda.so", R"(, "uses_torch": true, "missing_libraries": ["libtorch_cuda.so"])", "alternative"},
      {"libplain.so", R"(, "is_module": false)" + symbol(R"("owner": "own")"), "no-extension"},
      {"libplain.so", R"(, "unreadable": "it is cut short")", ""},
      {"libhelp.so", R"(, "uses_torch": true, "is_module": false, "missing_libraries": ["libcublas.so.12"])",
       "gpu-helper"},
      {"libhelp.so", R"(, "uses_torch": true, "registers": true, "missing_libraries": ["libcublas.so.12"])",
       ""},
      {"stray.cpython-39-x86_64-linux-gnu.so", "", "stray-module"},
      {"video.so", R"(, "uses_torch": true, "missing_libraries": ["libavcodec.so.58"])", "host-feature"}};
  for (const auto& [name, fields, expected] : cases) {
    Evidence evidence = linked((R"(}, {"path": "/env/ext/)" + name).append("\"").append(fields));
    evidence.linkage.binaries.front().path = "/env/ext/_C.abi3.so";
    evidence.optional = {"extra/*"};
    const Exemption* exemption = PackageBinaries(evidence).exemption_of(evidence.linkage.binaries.back());
    EXPECT_EQ(exemption == nullptr ? "" : exemption->name, expected) << name << fields;
    EXPECT_EQ(judge(evidence).state == State::links, !expected.empty()) << name << fields;
  }
}

TEST(Judge, TakesEvidenceWithoutADepthForThatOfProbes) {
  EXPECT_EQ(from_json_text<Evidence>(R"({"package": "ext"})").depth, Depth::probed);
}

}  // namespace

}  // namespace matrix
