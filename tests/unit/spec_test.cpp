// Matrix files, recipes and the flags that describe a machine: what they mean, and how a mistake is reported.

#include "helpers.hpp"
#include "spec/machine_section.hpp"
#include "spec/matrix_file.hpp"

namespace matrix {
namespace {

constexpr const char* good_matrix = R"(name: test
python: 3.10
torch:
  - version: 1.12.0
    variants: [cpu]
extensions:
  - recipe: canary
    build-with: self
)";

std::string matrix_error(const std::string& text) {
  return bad_input_of([&] { parse_matrix(text, "matrix.yaml"); });
}

TEST(MatrixFile, NamesAMistakeAndItsLine) {
  struct Mistake {
    std::string good;  ///< The part of `good_matrix` that is replaced.
    std::string bad;
    Strings lines;  ///< The message must name one of these lines.
    Strings words;
  };
  const std::string with_probe =
      "recipe:\n      name: mine\n      git: here\n      probes:\n        - name: first\n          ";
  const std::vector<Mistake> mistakes{
      {"extensions:", "extentions:", {"6"}, {"extentions", "extensions"}},
      {"variants:", "varients:", {"5"}, {"varients", "variants"}},
      {"build-with:", "build_with:", {"8"}, {"build_with", "build-with"}},
      {"    variants: [cpu]", "    version: 1.13.0", {"5"}, {"version"}},
      {"python: 3.10", "python: a: b", {"2"}, {}},
      {"[cpu]", "{cpu: yes}", {"5"}, {"variants"}},
      {"variants: [cpu]", "nightly: 2022-07-21", {"4", "5"}, {"version", "nightly"}},
      {"build-with: self", "releases: 1.0\n    commits: v1", {"7", "8", "9"}, {"releases", "commits"}},
      {"version: 1.12.0", "nightly: 2022-13-45", {"4"}, {"2022-13-45"}},
      {"variants: [cpu]", "latest: many", {"5"}, {"many"}},
      {"3.10", "three", {"2"}, {"three"}},
      {"3.10", "3.12t", {"2"}, {"3.13t"}},
      {"canary", "functroch", {"7"}, {"functroch", "functorch"}},
      {"canary", "FUNCTORCH", {"7"}, {"mean 'functorch'"}},
      {"python: 3.10", "python:\u00a03.10", {"2", "3"}, {"no-break space"}},
      {"canary", "absent/recipe.yaml", {"7"}, {"absent/recipe.yaml"}},
      {"build-with: self", "toolchain: clang", {"8"}, {"clang"}},
      {"self\n", "self\nexpect:\n  - {torch: '*', cause: pybind-abi}", {"10"}, {"pybind11-abi"}},
      {"recipe: canary", with_probe + "imports: mine", {"12"}, {"imports", "import"}},
      {"recipe: canary", with_probe + "timeout: 5", {"11", "12"}, {"import", "code"}}};
  ASSERT_NO_THROW(parse_matrix(good_matrix, "matrix.yaml"));
  for (const Mistake& mistake : mistakes) {
    SCOPED_TRACE(mistake.bad);
    const std::string error = matrix_error(replace_all(good_matrix, mistake.good, mistake.bad));
    const Strings place = split(error, ':');
    EXPECT_TRUE(error.starts_with("matrix.yaml:") && contains(mistake.lines, place.at(1))) << error;
    EXPECT_TRUE(contains_all(error, mistake.words));
  }
}

TEST(MatrixFile, NamesTheRecipesFileForAMistakeInARecipe) {
  const ScratchFolder folder;
  write_file(folder / "mine.yaml", "name: mine\nbuild:\n  kind: cmak\n");
  const std::string text = replace_all(good_matrix, "canary", "mine.yaml");
  EXPECT_TRUE(contains_all(bad_input_of([&] { parse_matrix(text, folder / "matrix.yaml"); }),
                           {"mine.yaml:3:", "cmake"}));
}

TEST(MatrixFile, RefusesTextThatIsNoMatrix) {
  const Strings texts{
      "", "just words", "- a list", "name: only", {'\0', '\1', '\2'}, std::string(5000, '['), "&a [*a]"};
  for (const std::string& text : texts)
    EXPECT_TRUE(contains_all(matrix_error(text), {"matrix.yaml"})) << text;
}

TEST(MatrixFile, RefusesANameThatIsAnOptionOrLeavesItsFolder) {
  struct Case {
    std::string row;  ///< A row whose {} stands for `good` or `bad`.
    std::string good;
    std::string bad;
  };
  const std::vector<Case> cases{
      {"recipe: {name: ext}, git: ., commits: '{}'", "main", "--upload-pack=x"},
      {"recipe: {name: ext}, commits: main, git: '{}'", ".", "--upload-pack=x"},
      {"recipe: {name: ext}, releases: 1.0, requires: '{}'", "six", "--index-url=http://127.0.0.1"},
      {R"(recipe: {name: ext}, releases: 1.0, requires: "{}")", "six", R"(six\n-r other.txt)"},
      {"recipe: {name: ext}, releases: 1.0, index: '{}'", "wheels", "--offline"},
      {"recipe: {name: ext}, releases: 1.0, variants: '{}'", "cpu", "../cpu"},
      {"recipe: {name: ext}, releases: 1.0, id: '{}'", "inside", "../../outside"},
      {"path: ., recipe: {name: '{}'}", "ext", "../ext"},
      {"path: ., recipe: {name: ext, build: {folder: '{}'}}", "python", "../.."},
      {"recipe: {name: ext}, conda: '{}'", "ext", "--help"}};
  for (const Case& one : cases) {
    const std::string text = "torch: {version: 1.12.0}\nextensions: {" + one.row + "}";
    SCOPED_TRACE(text);
    EXPECT_NO_THROW(parse_matrix(replace_all(text, "{}", one.good), "matrix.yaml"));
    EXPECT_TRUE(contains_all(matrix_error(replace_all(text, "{}", one.bad)), {"matrix.yaml:2:"}));
  }
}

TEST(MatrixFile, DoesNotQuoteASecretBesideAMistake) {
  for (const char* column : {"{versoin: 1, index: 'https://me:Zq7xWa-0123456789@127.0.0.1/'}",
                             "{versoin: 1, index: 'https://me:Zq7xWa/b-0123456789@127.0.0.1/'}",
                             "{versoin: 1, env: {GITHUB_PAT: Zq7xWb-0123456789}}",
                             "{version: 1, env: {DB_PASS: Zq7xWc-0123456789: x}}"}) {
    const std::string error =
        matrix_error(std::string("extensions: {recipe: canary}\ntorch: ") + column + "\n");
    EXPECT_TRUE(contains_all(error, {"matrix.yaml:2"}));
    EXPECT_FALSE(contains(error, "Zq7xW")) << error;
  }
}

TEST(MatrixFile, RefusesAFilePastALimit) {
  const auto list_of = [](std::size_t count, const std::string& item) {
    return "[" + join(Strings(count, item), ", ") + "]";
  };
  std::string nested_aliases = "x-0: &a0 [x]\n";
  for (int level = 0; level < 12; ++level) {
    nested_aliases += replace_all("x-{}: &a{} ", "{}", std::to_string(level + 1));
    nested_aliases += list_of(9, "*a" + std::to_string(level)) + "\n";
  }
  const StringMap files{
      {"1 MB", std::string(1'000'001, '#')},
      {"nested more than 32", "a: " + std::string(40, '[') + std::string(40, ']')},
      {"200000 values", nested_aliases},
      {"20 MB of text", "x-a: &a " + std::string(900'000, 'x') + "\nx-b: " + list_of(30, "*a")}};
  const ScratchFolder folder;
  for (const auto& [limit, text] : files) {
    write_file(folder / "matrix.yaml", text);
    EXPECT_TRUE(
        contains_all(bad_input_of([&] { read_matrix(folder / "matrix.yaml"); }), {"matrix.yaml", limit}));
  }
}

constexpr const char* saved_matrix = R"(# Prüfung
name: café
python: 3.10
x-common: &common
  variants: cpu
torch:
  - <<: *common
    version: 2.10
  - <<: [*common]
    nightly: 2022-07-21
extensions:
  recipe: ext.yaml
  releases: 1.10
expect:
  torch: 1.13.*
  cause: torch-version
)";

constexpr const char* saved_recipe = R"(name: ext
env:
  NUMBER: 3.10
  WORD: no
probes:
  - command: |
      test "$NUMBER" = 3.10
      test "$WORD" = \
        no
  - code: |
      assert len('''é
      ''') == 2
)";

TEST(MatrixFile, MeansTheSameHoweverItIsSaved) {
  const std::map<std::string, std::string (*)(const std::string&)> ways{
      {"LF", [](const std::string& text) { return text; }},
      {"CRLF with a byte order mark",
       [](const std::string& text) { return "\ufeff" + replace_all(text, "\n", "\r\n"); }},
      {"CR alone", [](const std::string& text) { return replace_all(text, "\n", "\r"); }},
      {"UTF-16", as_windows_utf16},
      {"document marks and no last newline",
       [](const std::string& text) { return "%YAML 1.2\n---\n" + text + "..."; }}};
  const ScratchFolder folder;
  for (const auto& [way, save] : ways) {
    SCOPED_TRACE(way);
    write_file(folder / "matrix.yaml", save(saved_matrix));
    write_file(folder / "ext.yaml", save(saved_recipe));
    const MatrixFile file = read_matrix(folder / "matrix.yaml");
    EXPECT_EQ(file.name, "café");
    ASSERT_EQ(file.columns.size(), 2);
    EXPECT_EQ(file.columns[0].selection.versions, Strings{"2.10"});
    EXPECT_EQ(file.columns[1].selection.nights, Strings{"20220721"});
    for (const ColumnEntry& column : file.columns) {
      EXPECT_EQ(column.variants, Strings{"cpu"});
      EXPECT_EQ(column.pythons, Strings{"3.10"});
    }
    EXPECT_EQ(file.expect.at(0).torches, Strings{"1.13.*"});
    EXPECT_EQ(file.rows.at(0).selection.versions, Strings{"1.10"});
    const Recipe& recipe = *file.rows.at(0).common.recipe;
    EXPECT_EQ(recipe.env, (StringMap{{"NUMBER", "3.10"}, {"WORD", "no"}}));
    ASSERT_EQ(recipe.probes.size(), 3);
    EXPECT_EQ(recipe.probes[0].targets, Strings{"ext"});
    EXPECT_EQ(recipe.probes[1].code, "test \"$NUMBER\" = 3.10\ntest \"$WORD\" = \\\n  no\n");
    EXPECT_EQ(recipe.probes[2].code, "assert len('''é\n''') == 2\n");
  }
}

TEST(ShippedRecipes, AreValidAndKnownByTheNamesOfTheirFiles) {
  Strings names;
  for (const fs::directory_entry& file : fs::directory_iterator(MATRIX_SOURCE_DIR "/recipes")) {
    if (file.path().extension() == ".yaml") names.push_back(file.path().stem());
  }
  EXPECT_TRUE(contains(names, "canary"));
  for (const std::string& name : names) {
    const MatrixFile file =
        parse_matrix("torch: {version: 1.12.0}\nextensions: {git: here, commits: main, recipe: " + name + "}",
                     "matrix.yaml");
    EXPECT_EQ(file.rows.at(0).common.recipe->name, name);
  }
}

TEST(MachineFlags, RefuseAMachineThatCannotExist) {
  const std::map<std::string, MachineFlags> machines{
      {"H100", {.gpus = {"h10O"}}}, {"new", {.driver = "new"}}, {"linux-x86_64", {.platform = "beos"}}};
  for (const auto& one : machines)
    EXPECT_TRUE(contains_all(bad_input_of([&] { read_machine(one.second); }), {one.first}));
}

}  // namespace

}  // namespace matrix
