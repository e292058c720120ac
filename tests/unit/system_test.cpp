#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <thread>

#include "model/state.hpp"
#include "services/tools/shortage.hpp"
#include "system/process/log_writer.hpp"

namespace matrix {
namespace {

using testing::HasSubstr;

Outcome shell(const std::string& script, double timeout = 60) {
  return Runner().run({.words = {"sh", "-c", script}, .env = own_environment(), .timeout = timeout});
}

Secrets knowing(const StringMap& variables) {
  Secrets secrets;
  secrets.learn(variables);
  return secrets;
}

TEST(Runner, TellsAnExitStatusFromASignal) {
  EXPECT_EQ(shell("exit 11").describe(), "exit status 11");
  EXPECT_EQ(shell("kill -SEGV $$").describe(), "SIGSEGV");
}

TEST(Runner, EndsAHangingChildAfterManyQuickOnes) {
  for (int i = 0; i < 20; ++i) ASSERT_TRUE(shell("true").ok());
  EXPECT_TRUE(shell("exec >&- 2>&-; sleep 300", 0.1).timed_out);
}

TEST(Runner, AChildThatCannotStartWritesNothingThatItsParentHadBuffered) {
  const ScratchFolder folder;
  std::FILE* file = std::fopen((folder / "buffered").c_str(), "w");
  ASSERT_NE(file, nullptr);
  std::fputs("once", file);
  EXPECT_THROW(Runner().run({.words = {"/bin/true"}, .folder = folder / "absent"}), InfrastructureError);
  wait(nullptr);
  std::fclose(file);
  EXPECT_EQ(read_file(folder / "buffered"), "once");
}

TEST(Runner, LeavesNoDaemonBehind) {
  const Outcome outcome = shell("setsid sleep 300 & echo $!");
  ASSERT_TRUE(outcome.ok());
  EXPECT_EQ(kill(std::stoi(outcome.tail), 0), -1);
}

TEST(Runner, KeepsTheOutputOfChildrenOfManyThreadsApart) {
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back(
        [i] { EXPECT_EQ(shell("echo " + std::to_string(i)).tail, std::to_string(i) + "\n"); });
  }
}

TEST(LogWriter, MasksASecretWhereverTheOutputIsCut) {
  const std::string secret = "https://me:hunter2hunter2@host/ and hunter2hunter2 ";
  const Secrets secrets = knowing({{"TOKEN", "hunter2hunter2"}});
  for (const std::size_t before : {std::size_t{0}, LogWriter::tail_limit}) {
    for (std::size_t cut = 0; cut < secret.size(); ++cut) {
      LogWriter log({}, secrets);
      log.write(std::string(before, 'x') + secret.substr(0, cut));
      log.write(secret.substr(cut));
      const std::string tail = log.finish();
      ASSERT_EQ(tail.substr(before), "https://***@host/ and *** \n") << cut;
    }
  }
}

TEST(Secrets, AreKnownByTheirVariablesNames) {
  for (const char* name : {"HF_TOKEN", "PGPASSWORD", "MYSQL_PWD", "api-key", "NPM_AUTH", "accessToken"})
    EXPECT_EQ(knowing({{name, "0123456789"}}).mask("a 0123456789"), "a ***") << name;
  for (const char* name : {"TOKENIZERS_PARALLELISM", "CACHE_KEY", "KEYBOARD", "PATH", "GIT_AUTHOR_NAME"})
    EXPECT_EQ(knowing({{name, "0123456789"}}).mask("a 0123456789"), "a 0123456789") << name;
}

TEST(Secrets, APathIsNoSecretButBase64MayLookLikeOne) {
  for (const char* name : {"PWD", "SSH_AUTH_SOCK", "TOKEN_FILE", "GOOGLE_APPLICATION_CREDENTIALS"})
    EXPECT_EQ(knowing({{name, "/some/where"}}).mask("/some/where"), "/some/where") << name;
  EXPECT_EQ(knowing({{"AWS_SECRET_ACCESS_KEY", "/some/where"}}).mask("/some/where"), "***");
}

TEST(Secrets, OneThatStartsWithAnotherIsMaskedWhole) {
  EXPECT_EQ(knowing({{"A_TOKEN", "0123456789"}, {"B_TOKEN", "0123456789abc"}}).mask("0123456789abc"), "***");
}

TEST(Secrets, AreFoundInUrls) {
  const StringMap masked{
      {"https://me:pw@host/x", "https://***@host/x"},
      {"https://me:p@w@host:8/a@b", "https://***@host:8/a@b"},
      {"https://me:base/64@host/x", "https://***@host/x"},
      {"https://host/t/abc/channel", "https://host/t/***/channel"},
      {"https://host/x?a=1&X-Amz-Signature=abc", "https://host/x?a=1&X-Amz-Signature=***"}};
  for (const auto& [url, wanted] : masked) EXPECT_EQ(mask_urls(url), wanted);
  for (const char* url :
       {"ssh://git@host/x", "https://host:8/x@v1", "http://[::1]:8/x@v1", "file:///a:b/c@d"})
    EXPECT_EQ(mask_urls(url), url);
  EXPECT_EQ(knowing({{"INDEX", "https://me:pass%40word@host"}}).mask("pass@word pass%40word"), "*** ***");
  EXPECT_EQ(knowing({{"GIT", "https://0123456789:x-oauth-basic@host"}}).mask("0123456789"), "***");
}

TEST(Secrets, AreFoundAmongTheOptionsInAValue) {
  for (const char* value :
       {"http://host/cache|bearer-token=0123456789|read-only", "http://host bearer-token=0123456789",
        "Authorization: Bearer 0123456789", "--password 0123456789 -v", R"({"token": "0123456789"})"})
    EXPECT_EQ(knowing({{"SETTINGS", value}}).mask("a 0123456789"), "a ***") << value;
  for (const char* value : {"--token-file=/0123456789", "mend the token 0123456789", "key=0123456789"})
    EXPECT_EQ(knowing({{"SETTINGS", value}}).mask("a /0123456789"), "a /0123456789") << value;
  EXPECT_EQ(mask_urls("remote_storage = http://host|bearer-token=abc|read-only"),
            "remote_storage = http://host|bearer-token=***|read-only");
}

TEST(Secrets, AreMaskedInOtherSpellings) {
  const Secrets secrets = knowing({{"TOKEN", "hunter2/\"hunter2"}, {"PGPASSWORD", "abc"}});
  const StringMap masked{{"hunter2%2F%22hunter2", "***"},
                         {R"("hunter2/\"hunter2")", "\"***\""},
                         {"Basic bWU6aHVudGVyMi8iaHVudGVyMg==", "Basic bWU6***g=="},
                         {"Basic YTpodW50ZXIyLyJodW50ZXIy", "Basic YTp***"},
                         {"PGPASSWORD=abc and abc", "PGPASSWORD=*** and abc"}};
  for (const auto& [text, wanted] : masked) EXPECT_EQ(secrets.mask(text), wanted);
}

TEST(Secrets, AUrlIsShownWithTheNamesThatItWasWrittenWith) {
  const StringMap variables{
      {"DEPLOY", "abc"}, {"LOGIN", "me"}, {"INDEX", "https://me:pw@other/xyz/simple"}, {"V", "1.0"}};
  Secrets secrets;
  secrets.learn_references("-f https://${LOGIN}@host/${DEPLOY}/wheels --index-url=${INDEX} ext==${V}",
                           variables);
  const StringMap masked{{"https://host/abc/wheels, abc 1.0", "https://host/${DEPLOY}/wheels, abc 1.0"},
                         {"https://me@host/abc/a.whl", "https://${LOGIN}@host/${DEPLOY}/a.whl"},
                         {"https://other/xyz/simple/ext/", "${INDEX}/ext/"}};
  for (const auto& [text, wanted] : masked) EXPECT_EQ(secrets.mask(text), wanted);
}

TEST(Secrets, ACommandStillRuns) {
  const Secrets secrets = knowing({{"REPO_TOKEN", "0123456789"}, {"PROJECT_KEY", "scatter"}});
  const StringMap masked{
      {"pip install scatter -f https://host/scatter/", "pip install scatter -f https://host/scatter/"},
      {"pip install a -i https://host/0123456789/s", "pip install a -i https://host/${REPO_TOKEN}/s"},
      {"pip install 'a @ https://host/a.whl?token=0123456789'",
       R"(pip install 'a @ https://host/a.whl?token='"${REPO_TOKEN}"'')"}};
  for (const auto& [command, wanted] : masked) {
    EXPECT_EQ(secrets.mask_command(command), wanted);
    EXPECT_EQ(secrets.mask_command(wanted), wanted);
  }
}

RC_GTEST_PROP(Secrets, AreMaskedInAnyText, (const std::string& before, const std::string& after)) {
  RC_ASSERT(
      !contains(knowing({{"TOKEN", "hunter2hunter2"}}).mask(before + "hunter2hunter2" + after), "hunter2"));
}

TEST(Shortage, IsToldFromOrdinaryFailures) {
  for (const char* line :
       {"g++: fatal error: Killed signal terminated program cc1plus",
        "collect2: fatal error: ld terminated with signal 9 [Killed]",
        "make: *** [Makefile:2: all] Error 137", "error: command '/usr/bin/nvcc' failed with exit code -9",
        "MemoryError", "RuntimeError: DataLoader worker (pid 7) is killed by signal: Killed."}) {
    EXPECT_EQ(shortage_in(std::string("before\n") + line + "\nafter\n"), line);
  }
  EXPECT_EQ(shortage_in("$ echo No space left on device\nx.cpp:1: error: 'MemoryError' is unknown\n"
                        "make: *** [Makefile:2: all] Error 1\nKilled 3 mutants\nSegmentation fault"),
            "");
}

class CacheTest : public testing::Test {
 protected:
  Entry obtain() {
    return cache.obtain(key, [&](const fs::path& folder) {
      ++fills;
      write_file(folder / "a/b", "whole");
    });
  }

  ScratchFolder root;
  Cache cache{root / "cache", {}};
  Key key{"things", 1};
  std::atomic<int> fills = 0;
};

TEST_F(CacheTest, ManyThreadsFillOnce) {
  {
    std::vector<std::jthread> threads(8);
    for (auto& thread : threads)
      thread = std::jthread([&] { EXPECT_EQ(read_file(obtain().path / "a/b"), "whole"); });
  }
  EXPECT_EQ(fills, 1);
}

TEST_F(CacheTest, WhatAKilledRunLeftIsNotHandedOut) {
  const fs::path folder = obtain().path;
  fs::remove(folder / Cache::complete_mark);
  write_file(folder / "half", "");
  EXPECT_FALSE(cache.find(key));
  EXPECT_FALSE(fs::exists(obtain().path / "half"));
  EXPECT_EQ(fills, 2);
}

TEST_F(CacheTest, AFolderThatIsDeletedWhileItIsFilledIsNotKept) {
  const auto fill = [](const fs::path& folder) {
    fs::remove_all(folder);
    write_file(folder / "second half", "");
  };
  EXPECT_THAT([&] { cache.obtain(key, fill); }, testing::ThrowsMessage<std::exception>(HasSubstr("deleted")));
  EXPECT_FALSE(cache.find(key));
}

TEST_F(CacheTest, AFolderThatLostAFileIsMadeAgainEvenWhileItIsHeld) {
  const Entry held = obtain();
  write_file(held.path / "a/__pycache__/b.pyc", "");
  held.require_intact();
  fs::remove(held.path / "a/b");
  EXPECT_THROW(held.require_intact(), InfrastructureError);
  obtain().require_intact();
  EXPECT_EQ(fills, 2);
  // Its first holder may have seen it at any stage between.
  EXPECT_THROW(held.require_intact(), InfrastructureError);
  EXPECT_TRUE(cache.find(key));
}

TEST_F(CacheTest, ASweepSparesTheScratchOfALiveRun) {
  const Entry live = cache.scratch();
  const fs::path dead = live.path.parent_path() / "dead";
  write_file(dead / "file", "");
  write_file(dead.string() + ".made-by-matrix", "made by matrix: scratch/dead\n");
  cache.sweep();
  EXPECT_TRUE(fs::exists(live.path));
  EXPECT_FALSE(fs::exists(dead));
}

}  // namespace
}  // namespace matrix
