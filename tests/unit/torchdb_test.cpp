// The torch records that are shipped, and the files that hold records.

#include "abi/layouts.hpp"
#include "helpers.hpp"
#include "model/json.hpp"
#include "torchdb/database.hpp"
#include "torchdb/details.hpp"

namespace matrix {
namespace {

const TorchDb& shipped_records() {
  static const TorchDb database(ScratchFolder().path(), true);
  return database;
}

const TorchSummary& shipped_summary(const std::string& version, const std::string& cpu) {
  for (const TorchSummary* summary : shipped_records().summaries()) {
    if (summary->version == version && summary->cpu == cpu) return *summary;
  }
  throw std::out_of_range("torch " + version + " is not shipped for " + cpu);
}

TEST(ShippedRecords, HaveEveryReleaseForBothProcessors) {
  std::map<std::string, Strings> versions;
  for (const TorchSummary* summary : shipped_records().summaries()) {
    const std::string json = to_json_text(TorchListing{{*summary}});
    SCOPED_TRACE(json);
    append_once(versions[summary->cpu], summary->version);
    for (const std::string& field :
         {summary->commit, summary->released, summary->string_abi, summary->pybind11})
      EXPECT_FALSE(field.empty());
    EXPECT_FALSE(summary->wheels.empty());
    EXPECT_TRUE(summary->cpu == "aarch64" || !summary->cuda.empty());
    EXPECT_EQ(summary->cuda.empty(), summary->device_code.empty());
    EXPECT_FALSE(contains(json, "://"));
  }
  EXPECT_EQ(versions["x86_64"], versions["aarch64"]);
  EXPECT_EQ(versions["x86_64"].at(0), "1.11.0");
}

TEST(ShippedRecords, TakeUnderTwelveMegabytes) {
  std::uintmax_t size = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(MATRIX_SOURCE_DIR "/torches")) {
    if (file.path().extension() == ".torch") size += file.file_size();
  }
  EXPECT_GT(size, 0);
  EXPECT_LT(size, 12'000'000);
}

TEST(ShippedRecords, ListTheGpuCodeThatTorchWasCompiledFor) {
  // libtorch_cuda.so of 2.8.0 also has a few kernels for sm_50, sm_60 and sm_89.
  EXPECT_EQ(join(shipped_summary("2.8.0", "x86_64").device_code, " "),
            "sm_70 sm_75 sm_80 sm_86 sm_90 sm_100 sm_120");
  EXPECT_EQ(join(shipped_summary("2.8.0", "aarch64").device_code, " "), "");
  EXPECT_EQ(join(shipped_summary("2.16.0", "aarch64").device_code, " "), "sm_80 sm_90 sm_100 sm_110 sm_120");
}

TEST(ShippedRecords, HaveTheLayoutsThatWereMeasured) {
  const std::vector<std::pair<std::string, std::string>> facts{{"c10::TensorImpl", "size"},
                                                               {"c10::StorageImpl", "size"},
                                                               {"torch::CppFunction", "size"},
                                                               {"torch::Library", "size"},
                                                               {"c10::Error", "size"},
                                                               {"c10::TensorImpl", "offset numel_"},
                                                               {"c10::DispatchKey", "value CPU"},
                                                               {"c10::DispatchKey", "value Autograd"},
                                                               {"c10::DispatchKey", "value Meta"}};
  // These values of the facts were measured with sizeof and offsetof, without matrix.
  const std::map<std::string, std::vector<std::int64_t>> measured{
      {"1.13.1", {192, 80, 96, 96, 168, 168, 43, 117, 53}},
      {"2.2.2", {192, 96, 96, 120, 168, 168, 49, 128, 63}},
      {"2.3.1", {184, 88, 96, 120, 168, 160, 48, 143, 62}},
      {"2.8.0", {184, 96, 96, 120, 128, 160, 50, 151, 65}},
      {"2.9.1", {184, 96, 104, 120, 128, 160, 50, 151, 65}},
      {"2.14.1", {176, 96, 104, 120, 128, 152, 49, 150, 64}}};
  for (const auto& [version, values] : measured) {
    const TorchRecord record = shipped_records().record(shipped_summary(version, "x86_64"));
    std::vector<std::int64_t> recorded;
    recorded.reserve(facts.size());
    for (const auto& [type, fact] : facts) recorded.push_back(layout_of(record.layouts, type).at(fact));
    EXPECT_EQ(recorded, values) << version;
  }
}

/// A record of torch 7.MINOR.0. Each minor version drops one of 500 symbols, adds one, and changes a layout.
TorchRecord small_record(int minor) {
  const std::string version = "7." + std::to_string(minor) + ".0";
  Strings exports;
  for (int number = minor; number < minor + 500; ++number)
    exports.push_back("function_" + std::to_string(symbol_key(std::to_string(number))));
  TorchRecord record{
      .summary = {.version = version,
                  .cpu = "x86_64",
                  .wheels = {{"torch-" + version + "-py3-none-any.whl", version}}},
      .wheels = {PackageFacts()},
      .layouts = SymbolSet(layout_entries(
          {{.type = "torch::CppFunction", .kind = "size", .value = std::int64_t{8} * minor}}))};
  record.wheels[0].files["torch/lib/libtorch_cpu.so"].library =
      Library(SharedObject{.soname = "libtorch_cpu.so", .exports = SymbolSet(exports)}, CxxAbi::unknown);
  return record;
}

/// All that `matrix torchdb show` says of a record, but for the path of its file.
std::string shown(TorchRecord record) {
  record.summary.source.clear();
  return to_json_text(TorchListing{.details = {details_of(record, {})}});
}

Strings all_shown(const fs::path& folder) {
  const TorchDb database(folder);
  Strings records;
  for (const TorchSummary* summary : database.summaries())
    records.push_back(shown(database.record(*summary)));
  return records;
}

TEST(RecordFiles, InAChainHoldWhatLoneOnesDoInLessRoom) {
  const ScratchFolder folder;
  Strings written;
  std::vector<fs::path> alone;
  std::vector<fs::path> chained;
  for (const int minor : {1, 2, 3}) {
    written.push_back(shown(small_record(minor)));
    alone.push_back(TorchDb(folder / "alone").add(small_record(minor), false));
    chained.push_back(TorchDb(folder / "chain").add(small_record(minor), true));
  }
  EXPECT_EQ(all_shown(folder / "alone"), written);
  EXPECT_EQ(all_shown(folder / "chain"), written);
  EXPECT_LT(fs::file_size(chained[2]), fs::file_size(alone[2]) / 2);
  fs::remove(chained[1]);
  EXPECT_TRUE(contains_all(bad_input_of([&] { all_shown(folder / "chain"); }),
                           {chained[2].string() + " builds on one that is gone"}));
}

TEST(RecordFiles, ThatAreDamagedAreNamed) {
  const ScratchFolder folder;
  const fs::path file = TorchDb(folder.path()).add(small_record(1), false);
  const std::string bytes = read_file(file);
  std::string flipped = bytes;
  flipped[bytes.size() - 60] ^= 1;
  for (const std::string& damaged :
       Strings{"", bytes.substr(0, 40), bytes.substr(0, bytes.size() - 9), flipped}) {
    write_file(file, damaged);
    EXPECT_TRUE(contains_all(bad_input_of([&] { all_shown(folder.path()); }), {file.string()}))
        << damaged.size();
  }
}

}  // namespace

}  // namespace matrix
