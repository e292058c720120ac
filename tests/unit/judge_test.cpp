// `judge` on evidence as it is stored.

#include "diagnose/judge.hpp"

#include <gmock/gmock.h>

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
  evidence.probes = {{.name = "import", .ending = Ending::returned, .passed = true}};
  if (error.empty()) evidence.loaded = {binary};
  if (!error.empty()) evidence.failed_loads = {{binary, error}};
  if (!error.empty() && !swallowed)
    evidence.probes = {{.name = "import", .ending = Ending::raised, .raised = Raised{"ImportError", error}}};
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
  killed.probes = {{.name = "import", .ending = Ending::killed}};
  EXPECT_EQ(outcome(killed), "error");
  EXPECT_FALSE(is_repeatable(killed, judge(killed)));
}

TEST(Judge, TakesEvidenceWithoutADepthForThatOfProbes) {
  EXPECT_EQ(from_json_text<Evidence>(R"({"package": "ext"})").depth, Depth::probed);
}

}  // namespace

}  // namespace matrix
