// What a pasted error proves, and what it leaves open.

#include "diagnose/explain.hpp"

#include <nlohmann/json.hpp>

#include "helpers.hpp"
#include "model/json.hpp"
#include "torchdb/database.hpp"

namespace matrix {
namespace {

const std::string new_abi_symbol =
    "_ZN3c105ErrorC2ENS_14SourceLocationENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE";
const std::string pasted_site = "/opt/env/lib/python3.10/site-packages";
const Strings loader_errors{
    "ImportError: " + pasted_site +
        "/ext/_C.cpython-310-x86_64-linux-gnu.so: undefined symbol: " + new_abi_symbol,
    "OSError: " + pasted_site + "/ext/ops.so: undefined symbol: aoti_torch_get_current_device_index",
    "ImportError: /lib/libstdc++.so.6: version `GLIBCXX_3.4.29' not found (required by " + pasted_site +
        "/ext/_C.so)",
    "ImportError: libtorch_cuda_cu.so: cannot open shared object file: No such file or directory"};

/// The findings of `matrix explain` for a user who has added no torch records.
std::vector<Cause> explained(const std::string& text) {
  static const TorchDb shipped(ScratchFolder().path(), true);
  const auto releases_with_symbol = [](const std::string& symbol) {
    return shipped.releases_exporting(symbol, "x86_64").text();
  };
  return explain_text(text, releases_with_symbol).findings;
}

std::string explained_as_json(const std::string& text) { return to_json_text(Findings{explained(text)}); }

/// The lines of a terminal that is `width` characters wide.
Strings cut_at(const std::string& text, std::size_t width) {
  Strings pieces;
  for (std::size_t start = 0; start < text.size(); start += width)
    pieces.push_back(text.substr(start, width));
  return pieces;
}

/// The lines of a page that breaks at spaces, and cuts only a word that is longer than a line.
Strings wrapped_at(std::string text, std::size_t width) {
  Strings pieces;
  while (text.size() > width) {
    const std::size_t space = text.rfind(' ', width);
    const std::size_t word_end = std::min(text.find(' ', width + 1), text.size());
    const std::size_t end = space != std::string::npos && word_end - space - 1 <= width ? space : width;
    pieces.push_back(trim(text.substr(0, end)));
    text = trim(text.substr(end));
  }
  pieces.push_back(text);
  return pieces;
}

TEST(Explain, GivesPastedErrorsTheirLabelledCauses) {
  const auto file = nlohmann::json::parse(read_file(MATRIX_SOURCE_DIR "/tests/unit/pasted_errors.json"));
  ASSERT_FALSE(file.at("cases").empty());
  for (const auto& one : file.at("cases")) {
    const auto text = one.at("text").get<std::string>();
    const Strings found = id_texts(explained(text));
    SCOPED_TRACE(text + "\ngives " + join(found, ", "));
    EXPECT_TRUE(one.at("first").is_null() || one.at("first").get<std::string>() == found.at(0));
    for (const std::string& id : one.at("among").get<Strings>()) EXPECT_TRUE(contains(found, id)) << id;
    for (const std::string& id : one.at("never").get<Strings>()) EXPECT_FALSE(contains(found, id)) << id;
  }
}

TEST(Explain, SaysWhatIsProvenAndWhatIsOpen) {
  const std::vector<Cause> found =
      explained("/home/a/.local/lib/python3.9/site-packages/e/_C.so: undefined symbol: _ZN2at3addEl");
  EXPECT_TRUE(contains_all(full_text(found.at(0)), {"The text proves: ", "at::add(long)",
                                                    "It leaves open: torch-version and shadowed-install"}));
  EXPECT_TRUE(contains_all(found.at(1).summary, {"user site"}));

  const std::string frames =
      "RuntimeError: Dimension out of range (expected to be in range of [-3, 2], but got 3)\n"
      "Exception raised from maybe_wrap_dim_slow at ../c10/core/WrapDimMinimal.cpp:29 (most recent call "
      "first):\n"
      "frame #0: c10::Error::Error(c10::SourceLocation, std::string) + 0x42 (0x7f7706643612 in " +
      pasted_site + "/torch/lib/libc10.so)";
  EXPECT_TRUE(contains_all(full_text(explained(frames).at(0)), {"TORCH_SHOW_CPP_STACKTRACES"}));
  EXPECT_TRUE(contains_all(explained("RuntimeError: operator torchvision::nms does not exist").at(0).fix,
                           {"matrix doctor"}));
}

TEST(Explain, JoinsASymbolThatWasWrapped) {
  const Cause first = explained("OSError: /a b/x.so: undefined symbol: " + new_abi_symbol.substr(0, 30) +
                                "\n" + new_abi_symbol.substr(30) + "\nDone\n")
                          .at(0);
  EXPECT_EQ(id_text(first), "cxx11-abi");
  EXPECT_TRUE(contains_all(full_text(first),
                           {"/a b/x.so wants c10::Error::Error(c10::SourceLocation, std::__cxx11::string)"}));
}

/// A traceback that ends in `error`. Each line starts with `prefix`, whose {second} counts the lines.
std::string logged_traceback(const Strings& error, const std::string& prefix) {
  Strings log{"Traceback (most recent call last):", "    import ext"};
  append(log, error);
  log.emplace_back("Done");
  for (std::size_t line = 0; line < log.size(); ++line)
    log[line].insert(0, replace_all(prefix, "{second}", (line < 10 ? "0" : "") + std::to_string(line)));
  return join(log, "\r\n");
}

TEST(Explain, GivesAWrappedAndPrefixedErrorThePlainAnswer) {
  const Strings prefixes{"", "2026-01-05T03:04:{second}.1234567Z ", "E   ",
                         "#12 1{second}.5 \x1b[31m[rank0]:\x1b[0m "};
  std::vector<std::size_t> widths;
  for (std::size_t width = 33; width < 100; width += 3) widths.push_back(width);
  widths.insert(widths.end(), {100, 120});
  for (const std::string& error : loader_errors) {
    const std::string plain = explained_as_json(error);
    for (std::size_t turn = 0; turn < widths.size(); ++turn) {
      for (const Strings& pieces : {cut_at(error, widths[turn]), wrapped_at(error, widths[turn] + 60)}) {
        const std::string text = logged_traceback(pieces, prefixes[turn % prefixes.size()]);
        EXPECT_EQ(explained_as_json(text), plain) << text;
      }
    }
  }
}

TEST(Explain, KeepsApartLinesThatOnlyLookWrapped) {
  for (const std::string& error : loader_errors) {
    const std::string ranks = replace_all("[rank0]: {}\n[rank1]: {}\n[rank2]: {}\n", "{}", error);
    EXPECT_EQ(explained_as_json(ranks), explained_as_json(error));
  }
  const std::string& error = loader_errors[1];
  EXPECT_EQ(explained_as_json(error + "\n" + replace_all(error, "ops", "abc")), explained_as_json(error));
}

TEST(Explain, JoinsOtherMessagesThatWereWrapped) {
  const std::string error =
      "RuntimeError: Only a single TORCH_LIBRARY can be used to register the namespace ext";
  for (const Strings& pieces : {cut_at(error, 35), wrapped_at(error, 45)}) {
    const std::string text = "03:04:05 " + join(pieces, "\n03:04:05 ") + "\n";
    EXPECT_EQ(id_text(explained(text).at(0)), "duplicate-registration") << text;
  }
}

TEST(Explain, TellsAStableAbiFunctionFromANameLikeIt) {
  EXPECT_EQ(id_text(explained("/a/ops.so: undefined symbol: torch_library_impl").at(0)), "torch-version");
  EXPECT_EQ(id_texts(explained("/a/ops.so: undefined symbol: torch_mine_init")),
            (Strings{"own-symbol", "torch-version"}));
}

TEST(Explain, AnswersFragments) {
  const Strings fragments{"undefined symbol:", "' not found (required by ", "cannot open shared object file",
                          "a: fatal error: ' file not found",
                          "undefined symbol: _ZN" + std::string(5000, '9')};
  for (const std::string& text : fragments) EXPECT_FALSE(explained(text).empty()) << text;
}

}  // namespace

}  // namespace matrix
