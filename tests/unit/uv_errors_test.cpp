#include "services/tools/uv_errors.hpp"

#include <gmock/gmock.h>

namespace matrix {
namespace {

Outcome uv_printed(const std::string& output) {
  Outcome outcome;
  outcome.tail = output;
  return outcome;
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
