#include "reports/printable.hpp"

#include <gtest/gtest.h>

namespace matrix {
namespace {

TEST(Unicode, TextIsAsWideAsATerminalDrawsIt) {
  const std::map<std::string, std::size_t> cases{{"e\u0301", 1},      {"\uD55C", 2},     {"\uFF76", 1},
                                                 {"\uFB01", 1},       {"\U0001D400", 1}, {"\u26A0", 1},
                                                 {"\u26A0\uFE0F", 2}, {"\u2705", 2},     {"漢", 2}};
  for (const auto& [text, width] : cases) EXPECT_EQ(display_width(text), width) << text;
  EXPECT_EQ(fitting_start("e\u0301e\u0301", 1), "e\u0301");
}

TEST(Unicode, BrokenBytesAndControlsAreReplaced) {
  const std::string bad = "\uFFFD";
  const StringMap cases{{"\xC0\xAF", bad + bad},
                        {"\xED\xA0\x80", bad + bad + bad},
                        {"\xF4\x90\x80\x80", bad + bad + bad + bad},
                        {"\xE6\xBC", bad + bad},
                        {"\x7F\xC2\x9B", bad + bad},
                        {"\u2028\u2029\xEF\xBF\xBF", bad + bad + bad},
                        {"\u202Ex\u202C\u2066y\u2069", bad + "x" + bad + bad + "y" + bad},
                        {"é\n\u05D0\u200D", "é\n\u05D0\u200D"}};
  for (const auto& [bytes, text] : cases) EXPECT_EQ(printable(bytes), text) << testing::PrintToString(bytes);
}

}  // namespace
}  // namespace matrix
