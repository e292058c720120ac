#include <dlfcn.h>
#include <gmock/gmock.h>
#include <link.h>
#include <rapidcheck/gtest.h>

#include <random>
#include <set>

#include "mangling/symbol.hpp"
#include "services/scan/disk.hpp"

namespace matrix {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

/// Where the real loader found a library of this process.
std::string path_of(const char* name) {
  const link_map* map = nullptr;
  dlinfo(dlopen(name, RTLD_NOW), RTLD_DI_LINKMAP, static_cast<void*>(&map));
  return map->l_name;
}

Strings scanned(const SymbolSet& set, std::string_view prefix) {
  Strings names;
  set.scan(prefix, [&](const std::string& name) {
    names.push_back(name);
    return true;
  });
  return names;
}

RC_GTEST_PROP(SymbolSet, AnswersAsAPlainSetDoes, ()) {
  const auto word = rc::gen::scale(0.1, rc::gen::container<std::string>(rc::gen::element('a', 'b', '\xe9')));
  const auto names = *rc::gen::container<std::vector<std::string>>(word);
  const std::set<std::string> plain(names.begin(), names.end());
  const SymbolSet built({plain.begin(), plain.end()}, {});
  const SymbolSet set(built.bytes(), nullptr);
  const std::string probe = *word;
  Strings expected;
  std::ranges::copy_if(plain, std::back_inserter(expected),
                       [&](const auto& name) { return name.starts_with(probe); });
  RC_ASSERT(scanned(set, probe) == expected);
  RC_ASSERT(set.has(symbol_key(probe)) == plain.contains(probe));
}

TEST(Elf, BindsVersionsAsTheLoaderDoes) {
  const SharedObject library = read_elf(path_of("libstdc++.so.6"));
  EXPECT_EQ(library.soname, "libstdc++.so.6");
  EXPECT_THAT(library.needed, Contains("libc.so.6"));
  void* real = dlopen("libstdc++.so.6", RTLD_NOW);
  int found = 0;
  for (const char* name : {"_ZNSt19basic_ostringstreamIcSt11char_traitsIcESaIcEEC1Ev", "_Znwm", "_Znothing",
                           "_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE"}) {
    EXPECT_EQ(library.defines(Import(name, "", false)), dlsym(real, name) != nullptr) << name;
    for (const std::string& version : library.versions) {
      const bool there = dlvsym(real, name, version.c_str()) != nullptr;
      EXPECT_EQ(library.defines(Import(name, version, false)), there) << name << '@' << version;
      found += there ? 1 : 0;
    }
  }
  EXPECT_GE(found, 3);
}

TEST(Elf, SurvivesItsRecord) {
  const SharedObject file = read_elf(path_of("libgcc_s.so.1"));
  Packer packer;
  pack(file, packer);
  Unpacker whole{packer.bytes};
  const SharedObject copy = unpack_object(whole, nullptr);
  Packer again;
  pack(copy, again);
  EXPECT_EQ(again.bytes, packer.bytes);
  EXPECT_EQ(copy.imports.size(), file.imports.size());
  EXPECT_TRUE(copy.defines(Import("_Unwind_Resume", "GCC_3.0", false)));
  Unpacker cut{std::string_view(packer.bytes).substr(0, packer.bytes.size() - 1)};
  EXPECT_THROW(unpack_object(cut, nullptr), BadBinary);
}

TEST(Elf, RefusesAFileThatIsCutOff) {
  const ScratchFolder folder;
  const std::string bytes = read_file(path_of("libgcc_s.so.1"));
  for (const std::size_t size : {0UL, 3UL, 40UL, 64UL, 700UL, bytes.size() / 2, bytes.size() - 1}) {
    write_file(folder / "cut.so", bytes.substr(0, size));
    EXPECT_THAT([&] { read_elf(folder / "cut.so"); }, testing::ThrowsMessage<BadBinary>(HasSubstr("cut.so")))
        << size;
  }
}

TEST(Elf, ReadsOrRefusesCorruptFiles) {
  const ScratchFolder folder;
  const std::string bytes = read_file(path_of("libgcc_s.so.1"));
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  int refused = 0;
  constexpr int rounds = 400;
  for (int round = 0; round < rounds; ++round) {
    std::string mutant = bytes;
    // The tables lie at the two ends.
    for (int flip = 0; flip < 8; ++flip) {
      const std::size_t at = flip % 2 == 0 ? random() % 12'000 : mutant.size() - 1 - random() % 3'000;
      mutant[at] = static_cast<char>(random());
    }
    write_file(folder / "mutant.so", mutant);
    try {
      const Library library(read_elf(folder / "mutant.so"));
    } catch (const BadBinary&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, rounds);
}

TEST(LibraryCache, ReadsEachFileOnceWithinItsBudget) {
  const ScratchFolder folder;
  fs::copy_file(path_of("libgcc_s.so.1"), folder / "a.so");
  fs::create_hard_link(folder / "a.so", folder / "b.so");
  LibraryCache memory;
  const auto first = memory.read(folder / "a.so");
  EXPECT_EQ(memory.read(folder / "b.so"), first);
  fs::copy_file(path_of("libm.so.6"), folder / "a.so", fs::copy_options::overwrite_existing);
  EXPECT_EQ(memory.read(folder / "b.so")->object.soname, "libm.so.6");
  EXPECT_EQ(memory.read(folder / "absent.so"), nullptr);

  LibraryCache tiny(1);
  const auto forgotten = tiny.read(folder / "a.so");
  EXPECT_NE(tiny.read(folder / "a.so"), forgotten);
}

TEST(Symbol, PlaceLeavesParametersOut) {
  EXPECT_THAT(scopes_of("_ZNK3c105Error4whatEv").scopes,
              ElementsAre("3c10", "3c105Error", "3c105Error4what"));
  EXPECT_THAT(scopes_of("aoti_torch_get_dim").words, ElementsAre("aoti_", "aoti_torch_"));
  EXPECT_TRUE(in_torch_namespace("_ZTVN5torch8autograd4NodeE"));
  EXPECT_FALSE(in_torch_namespace("_Z12expert_quantRN5torch6stable6TensorES2_l"));
  EXPECT_TRUE(scopes_of("_ZNSt11logic_errorC2EPKc").standard);
  EXPECT_FALSE(scopes_of("_ZN3c103fooESs").standard);
}

TEST(Symbol, TwinsReadTheSameWithoutTheirAbi) {
  const std::map<std::string, CxxAbi> twins{
      {"_ZN3c103sayERKSsPSo", CxxAbi::old_string},
      {"_ZN3c103sayB5cxx11ERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEPSo", CxxAbi::new_string},
      {"_ZN3c103sayERKNSt3__112basic_stringIcNS0_11char_traitsIcEENS0_9allocatorIcEEEEPNS0_13basic_"
       "ostreamIcS3_EE",
       CxxAbi::libcxx}};
  for (const auto& [name, abi] : twins) {
    EXPECT_EQ(without_abi(demangle(name)), "c10::say(std::string const&, std::ostream*)");
    EXPECT_EQ(abi_of(name), abi);
  }
  EXPECT_EQ(abi_of("_ZN3c106useSslEv"), CxxAbi::unknown);
}

RC_GTEST_PROP(Symbol, PartsOfAnyNameLieWithinIt, ()) {
  const std::string name =
      "_Z" + *rc::gen::container<std::string>(rc::gen::elementOf(std::string("NKThGV_1239SaCE")));
  for (const std::string_view scope : scopes_of(name).scopes) RC_ASSERT(contains(name, scope));
  RC_ASSERT(overload_prefixes(name).empty() == scopes_of(name).scopes.empty());
}

}  // namespace
}  // namespace matrix
