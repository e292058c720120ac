// Failures that no binary explains: an absent module, a compile error at import, an ordinary exception.

#include <gmock/gmock.h>

#include "diagnose/judge.hpp"
#include "services/build/first_error.hpp"

namespace matrix {
namespace {

using testing::HasSubstr;
using testing::Not;

Cause cause_of(const std::string& type, const std::string& message, const std::string& output = "") {
  Evidence evidence;
  evidence.torch.version = "2.7.1";
  evidence.output = output;
  evidence.probes = {{.name = "import",
                      .ending = ProbeEnding::raised,
                      .actual = type + ": " + message,
                      .raised = RaisedException{type, message}}};
  return judge(evidence).causes.at(0);
}

TEST(PlainFailures, NameTheModuleThatIsAbsent) {
  for (const auto& [module, cause] :
       {std::pair("scipy", cause_of("ModuleNotFoundError", "No module named 'scipy'")),
        std::pair("ninja", cause_of("RuntimeError", "Ninja is required to load C++ extensions"))}) {
    EXPECT_EQ(cause.id, CauseId::missing_module);
    EXPECT_THAT(cause.summary, HasSubstr(module));
    EXPECT_THAT(cause.fix, HasSubstr("`requires`"));
  }
}

TEST(PlainFailures, QuoteTheCompilersErrorAtImport) {
  const std::string error = "ops.cpp:3:1: error: 'x' was not declared in this scope";
  for (const Cause& cause :
       {cause_of("RuntimeError", "Error building extension 'ops': [1/2] c++ -c ops.cpp\n" + error),
        cause_of("RuntimeError", "Error building extension 'ops'", error)}) {
    EXPECT_EQ(cause.id, CauseId::build);
    EXPECT_THAT(cause.summary, HasSubstr(error));
  }
}

TEST(PlainFailures, QuoteAnExceptionThatNoRuleExplains) {
  const Cause cause = cause_of("ModuleNotFoundError", "No module named 'torch._six'");
  EXPECT_EQ(cause.id, CauseId::unknown);
  EXPECT_THAT(cause.summary, HasSubstr("torch._six"));
  EXPECT_THAT(cause.fix, Not(HasSubstr("rebuild")));
}

TEST(PlainFailures, AnUnwantedExceptionIsNotTheFaultOfThePybind11Key) {
  Evidence evidence;
  evidence.binaries = evidence.loaded = {"/env/ext/_C.so"};
  evidence.linkage.torch.pybind11 = "torch's key";
  BinaryLinkage& binary = evidence.linkage.binaries.emplace_back();
  binary.path = evidence.binaries.front();
  binary.uses_torch = true;
  binary.traits.pybind11 = "another key";
  binary.layout_changes = {{.subject = "the size of c10::TensorImpl", .built = 8, .certain = true}};
  ProbeEvidence& probe = evidence.probes.emplace_back();
  probe = {.name = "result",
           .kind = ProbeKind::code,
           .ending = ProbeEnding::raised,
           .raised = RaisedException{.type = "RuntimeError", .cpp_frames = true}};
  EXPECT_EQ(judge(evidence).causes.at(0).id, CauseId::pybind11_abi);
  probe.unwanted_exception = true;
  EXPECT_EQ(ids_of(judge(evidence).causes), std::vector{CauseId::torch_layout});
  EXPECT_THAT(ids_of(judge(evidence).warnings), testing::Contains(CauseId::pybind11_abi));
}

TEST(FirstError, TakesAMessageThatStartsOnALaterLine) {
  for (const char* opening : {"RuntimeError: \n", "RuntimeError:\n\n"}) {
    const std::string log =
        std::string("Traceback (most recent call last):\n") + opening + "The toolkit is too old\n";
    EXPECT_EQ(first_error(log), "RuntimeError: The toolkit is too old");
  }
}

}  // namespace
}  // namespace matrix
