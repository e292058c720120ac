#include "services/tools/uv_errors.hpp"

#include <gmock/gmock.h>

#include "services/tools/uv_downloads.hpp"

namespace matrix {
namespace {

Outcome uv_printed(const std::string& output) {
  Outcome outcome;
  outcome.tail = output;
  return outcome;
}

TEST(UvErrors, ThePremisesLeaveOutWhatTheUserNeverRequired) {
  const std::string end = ", we can conclude that your requirements are unsatisfiable.";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"Because ext>=2 depends on torch>=2.8 and you require torch==2.7, we can conclude that your "
       "requirements and ext>=2 are incompatible. And because you require ext==2.0" +
           end,
       "ext>=2 depends on torch>=2.8 and you require torch==2.7."},
      {"Because ext==2.0 depends on torch==2.8 and you require ext==2.0, we can conclude that you require "
       "torch==2.8. And because you require torch==2.7" +
           end,
       "ext==2.0 depends on torch==2.8; you require torch==2.7."},
      {"Because you require ext==2.0 and other depends on ext==2.0.1" + end, "other depends on ext==2.0.1."},
      {"Because you require ext==2.0.1 and other depends on ext<2" + end,
       "you require ext==2.0.1 and other depends on ext<2."},
  };
  for (const auto& [explanation, premises] : cases) EXPECT_EQ(premises_of(explanation, "ext==2.0"), premises);
  for (const std::string& other :
       {std::string("No such thing."), "Because we know from (1) that ext is bad" + end})
    EXPECT_EQ(premises_of(other, "ext==2.0"), other);
}

TEST(UvDownloads, NameTheLargestFileAndCountThoseThatAreWhole) {
  Strings told;
  const Listener listener = [&](const Event& event) { told.push_back(event.text); };
  {
    UvDownloads downloads(listener);
    downloads.read("Resolved 2 packages in 3ms\nDownloading numpy (100.0MiB)\nDownloading tor");
    downloads.read("ch (1.0GiB)\n");
    downloads.read(" Downloaded numpy\n");
    downloads.read(" Downloaded torch\nPrepared 2 packages in 9s\n");
  }
  EXPECT_THAT(told, testing::ElementsAre(testing::StartsWith("fetching numpy: 0"),
                                         testing::StartsWith("fetching torch and 1 more file: 0"),
                                         "fetching torch: 104 MB of 1.2 GB", ""));
}

TEST(UvErrors, EachHasAStateAKindAndAStatus) {
  struct Case {
    std::string output;
    State state;
    ErrorKind kind;
    int status = 0;
    bool transient = false;
  };
  const std::string fetch = "error: Failed to fetch: `http://index.example/ext/`\n  cause: ";
  const std::string unsolved = "error: No solution found when resolving dependencies\n  cause: Because ext ";
  constexpr State unavailable = State::unavailable;
  const std::vector<Case> cases{
      {fetch + "tcp connect error", unavailable, ErrorKind::unreachable},
      {fetch + "tcp connect error: timed out", unavailable, ErrorKind::unreachable},
      {fetch + "Connection reset by peer", unavailable, ErrorKind::connection_lost, 0, true},
      {fetch + "HTTP status server error (503 Service Unavailable)", unavailable, ErrorKind::http, 503, true},
      {fetch + "HTTP status server error (501 Not Implemented)", unavailable, ErrorKind::http, 501},
      {fetch + "HTTP status client error (429 Too Many Requests)", unavailable, ErrorKind::http, 429, true},
      {fetch + "HTTP status client error (404 Not Found)", unavailable, ErrorKind::http, 404},
      {unsolved + "was not found", unavailable, ErrorKind::not_published},
      {unsolved + "was not found\nhint: no credentials (401 Unauthorized)", unavailable, ErrorKind::http,
       401},
      {unsolved + "is not cached\nhint: the network was disabled", unavailable, ErrorKind::unreachable},
      {fetch + "Permission denied", State::error, ErrorKind::other},
      {"error: something new", State::error, ErrorKind::other}};
  for (const Case& one : cases) {
    SCOPED_TRACE(one.output);
    try {
      throw_uv_error(uv_printed(one.output));
    } catch (const InfrastructureError& error) {
      EXPECT_EQ(error.state(), one.state);
      EXPECT_EQ(error.kind(), one.kind);
      EXPECT_EQ(error.http_status(), one.status);
      EXPECT_EQ(error.is_transient(), one.transient);
    }
  }
}

TEST(UvErrors, NoSolutionNamesItsPackagesThoughTheMessageIsCut) {
  const std::string because = "Because " + std::string(900, 'x') + " needs Torch_Scatter[cpu]>=2 and ext.";
  try {
    throw_uv_error(uv_printed("error: No solution found when resolving dependencies\n  cause: " + because));
  } catch (const NotPublished& error) {
    EXPECT_EQ(error.explanation(), "Because ... needs Torch_Scatter[cpu]>=2 and ext.");
    EXPECT_EQ(error.what(), "not published: " + error.explanation());
    EXPECT_THAT(error.packages(), testing::IsSupersetOf({"torch-scatter", "ext"}));
    EXPECT_THAT(error.packages(), testing::Not(testing::Contains("torch")));
  }
}

TEST(UvErrors, APackageWithOnlyASourceIsNamed) {
  try {
    throw_uv_error(uv_printed("error: No solution found\nhint: Wheels are required for `ext` because"));
  } catch (const NoWheels& error) {
    EXPECT_EQ(error.package, "ext");
  }
}

}  // namespace
}  // namespace matrix
