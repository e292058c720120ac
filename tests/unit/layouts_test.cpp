// Which binaries are known to rely on the layout of a tensor.

#include "abi/layouts.hpp"

#include <gmock/gmock.h>

namespace matrix {
namespace {

using namespace std::string_view_literals;
using testing::ElementsAre;
using testing::IsEmpty;

TorchRelease release_with_numel_at(int offset) {
  return {.layouts = SymbolSet(Strings{"c10::TensorImpl", "c10::TensorImpl\tbit policy_\t1330",
                                       "c10::TensorImpl\toffset numel_\t" + std::to_string(offset)})};
}

bool relies_on_numel(const Strings& imports, const BuildFingerprint& fingerprint) {
  TorchUse use{.fingerprint = fingerprint};
  for (const std::string& name : imports) use.add({name, "", false});
  return layout_changes(use, release_with_numel_at(152), release_with_numel_at(160)).at(0).certain;
}

TEST(TensorLayout, CountsOnlyForABinaryThatLooksIntoTensors) {
  const std::string add = "_ZN2at4_ops10add_Tensor4callERKNS_6TensorES4_RKN3c106ScalarE";
  EXPECT_FALSE(relies_on_numel({add, "_ZNK3c1010TensorImpl15decref_pyobjectEv"}, {}));
  EXPECT_FALSE(relies_on_numel({add}, {.landmarks = {"ATen/core/ivalue.h:7"}, .flag_offsets = {165}}));
  EXPECT_TRUE(relies_on_numel({add}, {.flag_offsets = {166}}));
  EXPECT_TRUE(relies_on_numel({add}, {.landmarks = {"c10/core/TensorImpl.h:7"}}));
  EXPECT_TRUE(relies_on_numel({"_ZNK2at10TensorBase8data_ptrIfEEPT_v"}, {}));
}

TEST(TensorLayout, FlagsAreFoundInCodeButNotOnTheStack) {
  const auto x86 = [](std::string_view code) {
    BuildFingerprint fingerprint;
    fingerprint.read_x86_flags("\x90\x90\x90\x90\x90\x90" + std::string(code));
    return fingerprint.flag_offsets;
  };
  EXPECT_THAT(x86("\x0f\xb6\x87\xa6\0\0\0"sv), ElementsAre(166));          // movzbl 0xa6(%rdi),%eax
  EXPECT_THAT(x86("\x41\xf6\x84\x24\xa6\0\0\0\x08"sv), ElementsAre(166));  // testb $8,0xa6(%r12)
  EXPECT_THAT(x86("\x0f\xb6\x84\x24\xa6\0\0\0"sv), IsEmpty());             // movzbl 0xa6(%rsp),%eax
  EXPECT_THAT(x86("\xb8\xa6\0\0\0"sv), IsEmpty());                         // mov $0xa6,%eax
  BuildFingerprint arm;
  arm.read_arm_flags("\x01\x98\x42\x39\xe1\x9f\x42\x39"sv);  // ldrb w1, [x0, #166]; ldrb w1, [sp, #167]
  EXPECT_THAT(arm.flag_offsets, ElementsAre(166));
}

}  // namespace
}  // namespace matrix
