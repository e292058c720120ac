// Windows libraries that are built here, byte by byte, and the names in them.

#include <gmock/gmock.h>

#include "abi/library_names.hpp"
#include "abi/link.hpp"
#include "abi/missing_symbols.hpp"
#include "abi/torch_use.hpp"
#include "diagnose/judge.hpp"
#include "numbers.hpp"
#include "system/binary/formats.hpp"

namespace matrix {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* hooks = "?hooks@Node@autograd@torch@@UEAAAEAHXZ";
constexpr const char* const_hooks = "?hooks@Node@autograd@torch@@UEBAAEAHXZ";

/// A DLL of one section. "#7" imports by ordinal.
std::string dll(const Strings& exports, const std::map<std::string, Strings>& imports = {},
                std::string data = {}) {
  constexpr std::size_t base = 0x1000;
  const auto put = [&](const std::string& bytes) {
    data += bytes + '\0';
    return base + data.size() - bytes.size() - 1;
  };
  std::string names;
  for (const std::string& name : exports) names += u32(put(name));
  const std::string table = u32(put(names));
  const std::size_t exported = put(std::string(16, '\0') + u32(1) + u32(exports.size()) +
                                   u32(exports.size()) + table + table + u32(0));
  std::string libraries;
  for (const auto& [library, symbols] : imports) {
    std::string entries;
    for (const std::string& symbol : symbols)
      entries += u64(symbol[0] == '#' ? 1ULL << 63U | std::stoul(symbol.substr(1)) : put(u16(0) + symbol));
    const std::string list = u32(put(entries + u64(0)));
    libraries.append(list).append(u64(0)).append(u32(put(library))).append(list);
  }
  const std::size_t imported = put(libraries + std::string(20, '\0'));
  const std::string head = "MZ" + std::string(58, '\0') + u32(64) + "PE\0\0"s + u16(0x8664) + u16(1) +
                           std::string(12, '\0') + u32(128) + u16(0x20b) + std::string(106, '\0') + u32(2) +
                           u64(exported) + u64(imported);
  return head + ".rdata\0\0"s + u32(data.size()) + u32(base) + u32(data.size()) + u32(head.size() + 40) +
         std::string(16, '\0') + data;
}

class Windows : public testing::Test, public LibrarySource {
 protected:
  const Library* open(const std::string& path) override { return exists(path) ? &files.at(path) : nullptr; }
  bool exists(const std::string& path) override { return files.contains(path); }

  const Library& add(const std::string& path, const std::string& bytes) {
    write_file(folder / "file", bytes);
    return files[path] = Library(read_shared_object(folder / "file", ReadDepth::whole, path));
  }

  ScratchFolder folder;
  std::map<std::string, Library> files;
};

TEST_F(Windows, BindsANameToOneDll) {
  const Library& user =
      add("/e/_C.pyd", dll({}, {{"A.dll", {"f", "#2", "#3"}}, {"b.dll", {"f"}}, {"cudart64_110.dll", {}}}));
  const SharedObject& library = add("/e/a.DLL", dll({"f", "g"})).object;
  EXPECT_EQ(user.traits.machine, "Windows x86-64");
  EXPECT_EQ(user.traits.cuda, "11");
  EXPECT_THAT(user.object.needed, ElementsAre("a.dll", "b.dll", "cudart64_110.dll"));
  std::vector<bool> bound;
  bound.reserve(user.object.imports.size());
  for (const Import& import : user.object.imports) bound.push_back(library.defines(import));
  EXPECT_THAT(bound, ElementsAre(true, true, false, false));
}

TEST_F(Windows, FindsWhatHeadersLeave) {
  const std::string texts =
      R"(INTERNAL ASSERT FAILED at "C:\\torch\\include\\c10/core/Device.h":12, please)"s + '\0' +
      "__pybind11_internals_v5_msvc__\0"s;
  const SharedObject& file =
      add("_C.pyd", dll({}, {{"c10.dll", {hooks}}, {"python3.dll", {"PyErr_Clear"}}}, texts)).object;
  EXPECT_THAT(file.fingerprint.landmarks, ElementsAre("c10/core/Device.h:12"));
  EXPECT_EQ(file.pybind11, "__pybind11_internals_v5_msvc__");
}

TEST_F(Windows, RefusesADamagedFile) {
  const std::string whole = dll({"f"}, {{"a.dll", {"g"}}});
  for (std::size_t size = 0; size < whole.size(); size += 7)
    EXPECT_THROW(add("a.dll", whole.substr(0, size)), BadBinary) << size;
  // The address of its imports.
  EXPECT_THROW(add("a.dll", std::string(whole).replace(208, 4, u32(0xfffffff0))), BadBinary);
  EXPECT_EQ(add("a.so", "\xCF\xFA\xED\xFE").object.machine, "macOS");
}

TEST_F(Windows, LoadsBesideTheFileFirstInAnyCase) {
  add("/e/_C.pyd", dll({}, {{"zlib.dll", {}}, {"Other.dll", {}}, {"absent.dll", {}}}));
  for (const char* path : {"/e/ZLib.dll", "/system/zlib.dll", "/system/other.dll"}) add(path, dll({}));
  const PackageSet set;
  const Machine machine{.library_folders = {"/system"}};
  Loader loader(*this, set, machine);
  loader.open("/e/ZLib.dll");
  const Closure closure = loader.load(*loader.open("/e/_C.pyd"));
  EXPECT_EQ(closure.by_name.at("zlib.dll")->path, "/e/ZLib.dll");
  EXPECT_EQ(closure.by_name.at("other.dll")->path, "/system/other.dll");
  EXPECT_THAT(closure.missing, ElementsAre("absent.dll"));
}

TEST_F(Windows, NamesADllThatTorchItselfLacks) {
  const PackageSet set{
      .torch = {.folder = "/e/torch", .libraries = {"/e/torch/lib/c10.dll", "/e/torch/lib/gemm.dll"}}};
  add("/e/torch/lib/c10.dll", dll({}, {{"GEMM.dll", {}}, {"KERNEL32.dll", {}}, {"python310.dll", {}}}));
  add("/e/torch/lib/gemm.dll", dll({}, {{"libomp.dll", {}}}));
  const PackageFacts torch{{"torch"}};
  const Machine machine{.cpu = "x86_64", .system = System::windows, .foreign = true};
  const Evidence evidence =
      link(set, torch, machine, *this, describe(set, torch, machine, Depth::linked)).evidence;
  EXPECT_EQ(evidence.linkage.torch_lacks, (StringMap{{"libomp.dll", "gemm.dll"}}));
  EXPECT_THAT(judge(evidence).warnings.at(0).summary, testing::HasSubstr("libomp.dll"));
}

TEST_F(Windows, TracesAMissingImportToItsDllsNearestOverload) {
  const FoundLibrary user{.library =
                              &add("_C.pyd", dll({}, {{"c10.dll", {hooks}}, {"torch_cpu.dll", {hooks}}}))};
  const FoundLibrary torch{
      .name = "torch_cpu.dll",
      .library = &add("torch_cpu.dll", dll({"?hooks@Node@autograd@torch@@QEAAXN@Z", const_hooks}))};
  const auto trace = [&](std::size_t place) {
    const MissingSymbol missing = trace_symbol(user.object().imports.at(place), user, {.torch = {&torch}});
    return std::tuple(missing.owner, missing.library, missing.difference, missing.similar_symbol);
  };
  EXPECT_EQ(trace(0), std::tuple(Owner::torch, "c10.dll", SymbolDifference::none_similar, ""));
  EXPECT_EQ(trace(1), std::tuple(Owner::torch, "torch_cpu.dll", SymbolDifference::parameters, const_hooks));
}

TEST(WindowsNames, SayWhoseADllIs) {
  EXPECT_TRUE(is_torch_library("c10_cuda.dll") && is_torch_library("torch.dll"));
  EXPECT_FALSE(is_torch_library("torchvision.dll") || is_torch_library("torch_scatter.dll"));
  EXPECT_TRUE(is_gpu_library("nvJitLink_120_0.dll") && is_driver_library("nvcuda.dll"));
  EXPECT_TRUE(is_system_library("api-ms-win-crt-heap-l1-1-0.dll") && is_system_library("MSVCP140.dll"));
  EXPECT_FALSE(is_system_library("libomp140.x86_64.dll"));
  EXPECT_TRUE(is_library_of_python("python312.dll", "3.12.1") && is_library_of_python("python3.dll", "3.12"));
  EXPECT_FALSE(is_library_of_python("python311.dll", "3.12"));
  EXPECT_TRUE(is_library_name("a/_C.PYD") && is_library_name("a/libb.dylib"));
}

TEST(MsvcNames, AreReadable) {
  EXPECT_EQ(readable(const_hooks), "torch::autograd::Node::hooks() const -> int&");
  EXPECT_EQ(readable("??0Error@c10@@QEAA@USourceLocation@1@V?$basic_string@DU?$char_traits@D@std@@V?$"
                     "allocator@D@2@@std@@@Z"),
            "c10::Error::Error(c10::SourceLocation, std::string)");
  EXPECT_EQ(readable("?f@@YAXP6A_NPEBD@Z0ZZ"), "f(bool (*)(char const*), char const*, ...)");
  EXPECT_EQ(readable("??_7Error@c10@@6B@"), "c10::Error::`vftable'");
  EXPECT_EQ(readable("?f@@YAXP6"), "?f@@YAXP6");
}

TEST(MsvcNames, StayAsTheyAreWhereTheyWouldNotEnd) {
  std::string doubling = "V?$A@H@@";
  for (int level = 0; level < 40; ++level) doubling.insert(0, "V?$A@").append("V1@@@");
  std::string deep;
  for (int level = 0; level < 1000; ++level) deep += "PEA";
  for (const std::string& name : {"?f@@YAX" + doubling + "@Z", "?f@@YAX" + deep + "H@Z"})
    EXPECT_EQ(demangle(name), name);
}

TEST(MsvcNames, HaveAPlace) {
  EXPECT_THAT(scopes_of(hooks).scopes,
              ElementsAre("torch@", "autograd@torch@", "Node@autograd@torch@", "hooks@Node@autograd@torch@"));
  EXPECT_THAT(overload_prefixes(hooks), ElementsAre("?hooks@Node@autograd@torch@@"));
  EXPECT_TRUE(in_torch_namespace("??1?$ArrayRef@H@c10@@QEAA@XZ"));
  EXPECT_FALSE(in_torch_namespace("?size@?$vector@VTensor@at@@@std@@QEBA_KXZ") ||
               in_torch_namespace("?at@@YAXXZ"));
  EXPECT_TRUE(scopes_of("?_Xlength_error@std@@YAXPEBD@Z").standard && scopes_of("??2@YAPEAX_K@Z").standard);
  EXPECT_TRUE(is_torch_caster("?load@?$type_caster@VTensor@at@@X@detail@pybind11@@QEAA_NVhandle@3@_N@Z"));
  EXPECT_TRUE(is_registration("??0Library@torch@@QEAA@W4Kind@01@@Z"));

  TorchUse use;
  use.add({"?call@add@_ops@at@@SAXAEBVTensor@3@@Z", "torch_cpu.dll", false});
  EXPECT_TRUE(use.handles_tensors);
  EXPECT_THAT(use.types, IsEmpty());
  use.add({"??1IValue@c10@@QEAA@XZ", "torch_cpu.dll", false});
  EXPECT_THAT(use.types, ElementsAre("c10::IValue"));
}

}  // namespace
}  // namespace matrix
