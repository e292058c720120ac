#include "system/files/text_file.hpp"

#include <gmock/gmock.h>

#include "model/state.hpp"

namespace matrix {
namespace {

using std::string_literals::operator""s;

TEST(TextFiles, EveryWayOfSavingGivesTheSameText) {
  for (const std::string& bytes :
       {"é\nz\n"s, "é\r\nz\r\n"s, "é\rz\r"s, "é\r\r\nz\n"s, "\ufeffé\n\ufeffz\n"s,
        "\xff\xfe\xe9\0\r\0\n\0z\0\n\0"s, "\xfe\xff\0\xe9\0\n\0z\0\n"s,
        "\xff\xfe\0\0\xe9\0\0\0\n\0\0\0z\0\0\0\n\0\0\0"s, "\0\0\xfe\xff\0\0\0\xe9\0\0\0\n\0\0\0z\0\0\0\n"s})
    EXPECT_EQ(decode_text(bytes), "é\nz\n") << testing::PrintToString(bytes);
}

TEST(TextFiles, BrokenCharactersLoseNoOtherText) {
  EXPECT_EQ(decode_text("\xff\xfex\0\0\xd8y\0z"s), "x\uFFFDy\uFFFD");
  EXPECT_EQ(decode_text("\xff\xfez"), "\uFFFD");
  EXPECT_EQ(decode_text("\xff\xfe"), "");
  EXPECT_EQ(decode_text("# Latin-1 \xe9\n"), "# Latin-1 \xe9\n");
}

TEST(TextFiles, ARefusalNamesTheFileAndTheReason) {
  const ScratchFolder folder;
  write_file(folder / "full", "1234");
  write_file(folder / "large", "12345");
  write_file(folder / "unmarked", "x\0y\0"s);
  EXPECT_EQ(read_text_file(folder / "full", 4), "1234");
  for (const auto& refusal : StringMap{{"large", "the file is larger than the limit"},
                                       {"unmarked", "it is neither UTF-8"},
                                       {"missing", "No such file"},
                                       {".", "Is a directory"}}) {
    const fs::path file = folder / refusal.first;
    EXPECT_THAT([&] { read_text_file(file, 4); },
                testing::ThrowsMessage<BadInput>(testing::StartsWith(file.string() + ": " + refusal.second)));
  }
}

}  // namespace
}  // namespace matrix
