// `link` on libraries that exist only as values.

#include "abi/link.hpp"

#include <gmock/gmock.h>

#include <map>

namespace matrix {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* old_error = "_ZN3c105ErrorC1ESs";
constexpr const char* new_error = "_ZN3c105ErrorC1ENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE";

Library library(const std::string& name, const Strings& exports, const Strings& imports = {},
                Strings needed = {}) {
  SharedObject object{
      .machine = "x86-64", .soname = name, .needed = std::move(needed), .runpath = {"$ORIGIN"}};
  for (const std::string& symbol : imports) object.imports.emplace_back(symbol, "", false);
  std::vector<std::uint64_t> keys;
  // As SharedObject::mentions looks a namespace up.
  for (const std::string& symbol : exports) keys.push_back(symbol_key(scopes_of(symbol).scopes.at(0)) * 5);
  object.exports = SymbolSet({exports.begin(), exports.end()}, keys);
  return Library(std::move(object));
}

/// A machine's files, a torch's wheel and an extension's.
class Link : public testing::Test, public LibrarySource {
 protected:
  const Library* open(const std::string& path) override { return exists(path) ? &host.at(path) : nullptr; }
  bool exists(const std::string& path) override { return host.contains(path); }

  LinkResult link_with(Library binary) {
    extension.files["ext/_C.so"] = {std::move(binary)};
    return link(set, extension, machine, *this, describe(set, extension, machine, Depth::linked));
  }
  BinaryLinkage linkage_of(Library binary) {
    return link_with(std::move(binary)).evidence.linkage.binaries.at(0);
  }

  std::map<std::string, Library> host;
  Machine machine{.cpu = "x86_64", .library_folders = {"/usr/lib"}};
  PackageFacts torch{.files = {{"torch/lib/libc10.so", {library("libc10.so", {old_error})}}}};
  PackageFacts extension{.binaries = {"/site-packages/ext/_C.so"}};
  PackageSet set{
      .torch = {.folder = "/site-packages/torch", .libraries = {"/site-packages/torch/lib/libc10.so"}},
      .packages = {&extension, &torch}};
};

TEST_F(Link, BindsToTheTorchThatIsImported) {
  const BinaryLinkage linkage = linkage_of(library("_C.so", {}, {old_error}, {"libc10.so"}));
  EXPECT_TRUE(linkage.uses_torch);
  EXPECT_THAT(linkage.missing, IsEmpty());
  EXPECT_THAT(linkage.missing_libraries, IsEmpty());
}

TEST_F(Link, FindsAMissingSymbolsTwinOfTheOtherStringAbi) {
  const LinkResult linked = link_with(library("_C.so", {}, {new_error}, {"libc10.so"}));
  const MissingSymbol& missing = linked.evidence.linkage.binaries.at(0).missing.at(0);
  EXPECT_EQ(std::tuple(missing.owner, missing.difference, missing.similar_symbol),
            std::tuple(Owner::torch, SymbolDifference::string_abi, old_error));
  extension.files.clear();
  EXPECT_EQ(linked.uses.at(0).imports.at(0).plain_key, symbol_key(new_error));
}

TEST_F(Link, SearchesTheGivenMachineAndLibraryPathAndNothingElse) {
  const auto missing = [&] {
    return linkage_of(library("_C.so", {}, {}, {"libc.so.6", "libz.so.1"})).missing_libraries;
  };
  host["/opt/libc.so.6"] = library("libc.so.6", {});
  host["/mine/libz.so.1"] = library("libz.so.1", {});
  EXPECT_THAT(missing(), ElementsAre("libc.so.6", "libz.so.1"));
  machine.library_folders = {"/opt"};
  EXPECT_THAT(missing(), ElementsAre("libz.so.1"));
  set.library_path = {"/mine"};
  EXPECT_THAT(missing(), IsEmpty());
}

TEST_F(Link, TrustsARequirementOnlyWhereItsMarkerHolds) {
  const auto missing = [&](const std::string& cpu) {
    extension.metadata.requirements = {Requirement::lenient("nvidia-x; platform_machine == '" + cpu + "'")};
    return linkage_of(library("_C.so", {}, {}, {"libcudart.so.12"})).missing_libraries;
  };
  EXPECT_THAT(missing("x86_64"), IsEmpty());
  EXPECT_THAT(missing("aarch64"), ElementsAre("libcudart.so.12"));
}

TEST_F(Link, BlamesATorchWhoseLibrariesDoNotBelongTogether) {
  set.torch.libraries.emplace_back("/site-packages/torch/lib/libtorch_cpu.so");
  const auto failure = [&](const char* wanted) {
    torch.files["torch/lib/libtorch_cpu.so"] = {library("libtorch_cpu.so", {}, {wanted}, {"libc10.so"})};
    return link_with(library("_C.so", {})).evidence.torch.failure;
  };
  EXPECT_EQ(failure(old_error), "");
  EXPECT_THAT(failure(new_error), testing::HasSubstr(new_error));
}

}  // namespace

}  // namespace matrix
