#include "engine/actions.hpp"

#include <gmock/gmock.h>

namespace matrix {
namespace {

using testing::ElementsAre;

/// Columns a and b on one Python, under these rows.
ActionGraph graph_of(const std::vector<Row>& rows) {
  return actions_of(lay_out({}, {{.name = "a", .python = "3"}, {.name = "b", .python = "3"}}, rows, {}));
}

Strings needs_of(const ActionGraph& graph, const std::string& name) {
  Strings lines;
  for (const ActionId id : needed_for(graph, [&](const Action& action) { return action.name == name; }))
    lines.push_back(std::string(to_string(graph[id].kind)) + " " + graph[id].name);
  return lines;
}

TEST(Actions, ABuildIsMadeOnceAndNeedsItsOwnTorchWhereverItRuns) {
  const ActionGraph graph = graph_of({{.name = "ext", .python = "3", .build_with = {"a"}}});
  EXPECT_EQ(graph.size(), 6);
  EXPECT_THAT(needs_of(graph, "ext~a/b/3"),
              ElementsAre("install a/3", "fetch ext~a/3", "build ext~a/3", "install b/3", "probe ext~a/b/3"));
}

TEST(Actions, AProbeNeedsItsBaselinesTorchButNotItsProbe) {
  const ActionGraph graph =
      graph_of({{.name = "ext", .kind = RowKind::release, .python = "3", .baseline = "a"}});
  EXPECT_THAT(needs_of(graph, "ext/b/3"),
              ElementsAre("install a/3", "download ext/3", "install b/3", "probe ext/b/3"));
}

TEST(Actions, EachInputHasItsName) {
  const ActionGraph graph = graph_of({{.name = "ext", .python = "3", .baseline = "a", .build_with = {"b"}}});
  const auto name = [&](std::optional<ActionId> id) {
    return id ? std::string(to_string(graph[*id].kind)) + " " + graph[*id].name : "";
  };
  const auto names = [&](const ActionInputs& inputs) {
    return Strings{name(inputs.source), name(inputs.binary), name(inputs.torch)};
  };
  const Action& probe = graph.back();
  EXPECT_THAT(names(probe.inputs), ElementsAre("", "build ext~b/3", "install b/3"));
  EXPECT_THAT(names(probe.baseline), ElementsAre("", "build ext~b/3", "install a/3"));
  EXPECT_THAT(names(graph[required_input(probe.inputs.binary)].inputs),
              ElementsAre("fetch ext~b/3", "", "install b/3"));
}

TEST(Actions, ACellThatCannotRunNeedsNothing) {
  const ActionGraph graph =
      graph_of({{.name = "ext", .kind = RowKind::release, .python = "3", .obstacle = NoVerdict()}});
  EXPECT_THAT(needs_of(graph, "ext/a/3"), ElementsAre("probe ext/a/3"));
}

}  // namespace

}  // namespace matrix
