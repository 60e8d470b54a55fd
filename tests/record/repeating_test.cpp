// One run harms nothing, and the second run of --twice harms nothing in silence.
#include <fcntl.h>
#include <gmock/gmock.h>

#include "base/descriptor.h"
#include "support/shell.h"

namespace rafter::test {
namespace {

using testing::HasSubstr;

class Repeating : public InAShell {
 protected:
  void expect_no_second_run(const std::string& reason) const {
    EXPECT_EQ(report()["run"]["passes"].size(), 1);
    EXPECT_TRUE(report()["total"]["flops"].is_null());
    EXPECT_THAT(warning("not-counted"), HasSubstr(reason));
  }

  // Runs `rafter record --twice` at a terminal of its own, at which `typed` is typed.
  void at_a_terminal(std::vector<std::string> command, const std::string& typed) const {
    const Descriptor keyboard(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
    ASSERT_EQ(unlockpt(keyboard.get()), 0);
    const Descriptor terminal(open(ptsname(keyboard.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
    ASSERT_EQ(write(keyboard.get(), typed.data(), typed.size()), typed.size());
    const std::string name = ptsname(keyboard.get());
    command.insert(command.begin(), {"record", "--twice"});
    run_rafter(command, {.folder = folder_.path(), .before_exec = [&] {
                           dup2(open(name.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC), STDIN_FILENO);
                         }});
  }
};

TEST_F(Repeating, NeverLosesInputThatCanBeReadOnlyOnce) {
  const std::string lines = shell("seq 1000 | tee in; mkfifo named").out;
  for (const auto& [start, end, reason] :
       {std::tuple("", "sort -n -o copy <(seq 1000)", "the pipe '/dev/fd/"),
        {"", "sh -c 'cat <&3 >copy' 3<in", "descriptor 3"},
        {"", "sh -c 'cat <&3 >copy' 3< <(seq 1000)", "descriptor 3"},
        {"", "sh -c 'cat in >&3' 3>copy", "descriptor 3"},
        {"cat in >named &", "sh -c 'cat named >copy'", "the pipe 'named'"}}) {
    for (const std::string flags : {"", "--twice"}) {
      SCOPED_TRACE(flags + " " + end);
      shell(std::string("rm -f copy; ") + start + " rafter record " + flags + " " + end);
      EXPECT_EQ(file("copy"), lines);
      EXPECT_EQ(report()["total"]["instructions"].is_null(), !flags.empty());
      if (!flags.empty()) expect_no_second_run(reason);
    }
  }
}

TEST_F(Repeating, NeverLosesWhatWasTyped) {
  at_a_terminal({"tee", "notes"}, "a note\n\4");
  EXPECT_EQ(file("notes"), "a note\n");
  expect_no_second_run("terminal");
}

TEST_F(Repeating, GoesOnPastChannelsThatWereNotUsed) {
  at_a_terminal({"true"}, "for the shell\n");
  if (warning("not-counted").find("may have") != std::string::npos)
    GTEST_SKIP() << "this system does not report on pipes";
  EXPECT_EQ(report()["run"]["passes"].size(), 2);
  shell("echo >in; rafter record --twice true 3<in 4< <(echo) 5>log");
  EXPECT_EQ(report()["run"]["passes"].size(), 2);
}

TEST_F(Repeating, GivesEveryPassTheSameInputAndKeepsItOffTheDisk) {
  const std::string sum = shell("seq 2000000 | tee numbers | cksum").out;
  for (const std::string source : {"cat numbers |", "<numbers"}) {
    shell("rm -f sums; " + source + " TMPDIR=/proc rafter record --twice sh -c 'cksum >>sums'");
    EXPECT_EQ(file("sums"), sum + sum);
  }
}

TEST_F(Repeating, LeavesUnreadInputForTheNextReader) {
  EXPECT_EQ(
      shell("printf 'a\\nb\\n' | { rafter record --twice sh -c 'read line; echo got $line'; cat; }")
          .out,
      "got a\nb\n");
  EXPECT_EQ(shell("yes | rafter record --twice head -n 1").out, "y\n");
}

TEST_F(Repeating, IsNotNeededToCountAProgramThatResumes) {
  shell("rafter record lives resume");
  EXPECT_EQ(file("steps"), "20\n");
  EXPECT_EQ(report()["total"]["flops"]["fp64"], 20e6);
}

TEST_F(Repeating, DoesNotFollowASignal) {
  shell("rafter record --twice lives checkpoint & await ready; kill -USR1 $!; wait");
  EXPECT_EQ(std::ranges::count(file("steps"), '\n'), 1);
  expect_no_second_run("signal 10");
}

TEST_F(Repeating, EndsARunThatWaitsForEver) {
  const Outcome outcome = shell(
      "mkfifo named; echo 'cat named' >script; echo once >named & rafter record --twice sh script");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "once\n");
  EXPECT_THAT(warning("pass-cut"), HasSubstr("waited for input"));
  EXPECT_TRUE(report()["total"]["flops"].is_null());
}

// Only the second run is slow. It has a grandchild in a session of its own.
const std::string slow_again =
    "rafter record --twice sh -c 'mkdir first || { (setsid sh -c \"echo \\$\\$ >pid; mv pid ready; "
    "exec sleep 100\" &); while :; do sleep 0.1; done; }' & await ready; ";
const std::string await_its_end =
    "timeout 60 sh -c 'while grep -qs \"^State:.[^Z]\" /proc/$(cat ready)/status; do sleep 0.01; "
    "done'";

TEST_F(Repeating, WarnsOfARunThatWasCut) {
  EXPECT_EQ(shell(slow_again + "kill $!; wait; " + await_its_end).status, 0);
  EXPECT_THAT(warning("pass-cut"), testing::AllOf(HasSubstr("signal 15"), HasSubstr("Files")));
  EXPECT_TRUE(report()["total"]["flops"].is_null());
}

TEST_F(Repeating, EndsWhenRafterIsKilled) {
  EXPECT_EQ(shell(slow_again + "kill -9 $!; " + await_its_end).status, 0);
}

}  // namespace
}  // namespace rafter::test
