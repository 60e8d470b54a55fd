// `rafter record` as a command: statuses, streams, signals and files.
#include <gmock/gmock.h>

#include <csignal>

#include "support/recording.h"
#include "support/shell.h"

namespace rafter::test {
namespace {

using testing::HasSubstr;
namespace fs = std::filesystem;

class Record : public InAShell {
 protected:
  void expect_refusal(const std::string& arguments, int status, const std::string& cause) const {
    const Outcome outcome = shell("rafter " + arguments);
    EXPECT_EQ(outcome.status, status) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
  }
};

TEST_F(Record, RefusesBadInputOnOneLine) {
  shell(
      "echo text >plain; echo text >data; printf '#!/bin/sh\\r\\n' >windows; chmod +x data "
      "windows");
  expect_refusal("record ./absent", 127, "./absent");
  expect_refusal("record plain", 127, "./plain");
  expect_refusal("record ./plain", 126, "chmod");
  expect_refusal("record ./data", 126, "#!");
  expect_refusal("record ./windows", 127, "line endings");
  expect_refusal("record /tmp", 126, "directory");
  expect_refusal("record", 2, "no program");
  expect_refusal("record --wrong true", 2, "--wrong");
  expect_refusal("record --twice --skip 1 true", 2, "--twice");
  expect_refusal("record --twice --once true", 2, "--twice");
  expect_refusal("record --cache L2=huge true", 2, "L2=huge");
  expect_refusal("record -o absent/profile touch ran", 2, "absent/profile");
  EXPECT_FALSE(fs::exists(folder_ / "ran"));
}

TEST_F(Record, RefusesBadProfilesOnOneLine) {
  shell(
      "rafter record true; : >empty; head -c 9000 profile.rafter >cut; cp /bin/true foreign; cp "
      "profile.rafter newer;"
      "printf '\\0\\0\\0\\143' | dd of=newer bs=1 seek=60 conv=notrunc");
  for (const std::string name : {"absent", "empty", "cut", "foreign"})
    expect_refusal("report " + name, 2, name);
  expect_refusal("report newer", 2, "99");
}

TEST_F(Record, PassesOnWordsOutputAndStatus) {
  const Outcome outcome =
      shell("rafter record sh -c 'printf \"<%s>\" \"$@\"; exit 3' sh '' '[a,b]' --once '$HOME'");
  EXPECT_EQ(outcome.out, "<><[a,b]><--once><$HOME>");
  EXPECT_EQ(outcome.status, 3);
}

TEST_F(Record, RunsTheProgramOnceUnlessAsked) {
  for (const std::string flags : {"", "--once", "--timeline", "--all-sets", "--sampler timer",
                                  "--skip 0.001", "--stress short-bursts"}) {
    EXPECT_EQ(shell("rm -f runs; rafter record " + flags + " sh -c 'echo >>runs'; wc -l <runs").out,
              "1\n")
        << flags;
  }
  const Outcome twice = shell("rm runs; rafter record --twice sh -c 'echo >>runs'; wc -l <runs");
  EXPECT_EQ(twice.out, "2\n");
  EXPECT_THAT(twice.err, HasSubstr("runs twice"));
}

TEST_F(Record, GivesCountsAndNoTimesWithAllSets) {
  const Recording recording({program("memory"), "triad", "100000", "5"}, {"--all-sets"});
  EXPECT_EQ(recording.kernel("triad")["flops"]["fp64"], 1e6);
  EXPECT_GT(recording.kernel("triad")["bytes"]["L2"], 1e6);
  EXPECT_TRUE(recording.report()["total"]["seconds"].is_null());
  EXPECT_FALSE(recording.has_warning("not-timed"));
  EXPECT_GT(recording.report()["run"]["footprint_bytes"], 2.4e6);
}

TEST_F(Record, SavesACrashAndDiesOfIt) {
  for (const std::vector<std::string>& flags : {std::vector<std::string>(), {"--twice"}}) {
    const Recording recording({program("hazards"), "crash"}, flags, {.folder = folder_.path()});
    EXPECT_EQ(recording.outcome().signal, SIGSEGV);
    EXPECT_EQ(recording.report()["run"]["complete"], false);
    EXPECT_EQ(recording.report()["run"]["passes"].size(), 1);
    EXPECT_GT(recording.kernel("add_many")["seconds"], 0);
  }
}

TEST_F(Record, DeliversAnInterruptOnceAndSavesTheProfile) {
  for (const std::string target : {"$!", "-$!"}) {
    const Outcome outcome = shell(
        "set -m; rm -f ready; rafter record sh -c 'trap \"echo caught\" INT; : >ready; i=0;"
        "while [ $i -lt 300000 ]; do i=$((i+1)); done' &"
        "until [ -e ready ]; do sleep 0.01; done; kill -INT -- " +
        target + "; wait; rafter report --format json");
    EXPECT_THAT(outcome.out, testing::StartsWith("caught\n{")) << target;
    EXPECT_EQ(parsed(outcome.out.substr(outcome.out.find('{')))["run"]["complete"], false);
  }
}

TEST_F(Record, KeepsTheEarlierProfile) {
  shell("rafter record true");
  const std::string first = read_file(folder_ / "profile.rafter");
  const Outcome full = shell("ulimit -f 20; rafter record false");
  EXPECT_THAT(full.err, HasSubstr("profile.rafter"));
  EXPECT_EQ(read_file(folder_ / "profile.rafter"), first);
  shell("rafter record false");
  EXPECT_EQ(read_file(folder_ / "profile.rafter.old"), first);
}

TEST_F(Record, KeepsAGoodProfileThroughFailedRuns) {
  shell(
      "for end in 'exit 0' 'kill -SEGV $$' 'exit 3' 'exit 4'; do rafter record sh -c \"$end\"; "
      "done");
  EXPECT_EQ(report()["run"]["exit_status"], 4);
  EXPECT_EQ(report("profile.rafter.failed")["run"]["exit_status"], 3);
  EXPECT_EQ(report("profile.rafter.old")["run"]["exit_status"], 0);
}

TEST_F(Record, RescuesAProfileThatCannotBeWritten) {
  const Outcome moved = shell("mkdir out spare; TMPDIR=spare rafter record -o out/p rmdir out");
  EXPECT_EQ(moved.status, 2);
  EXPECT_THAT(moved.err, testing::AllOf(HasSubstr("FLOPs and L1 counted"),
                                        HasSubstr("the profile is in 'spare/rescued-")));
  shell("mv spare/* profile.rafter");
  EXPECT_EQ(report()["run"]["command"][0], "rmdir");
  const Outcome lost = shell("TMPDIR=/proc rafter record -o /dev/full true");
  EXPECT_EQ(lost.status, 2);
  EXPECT_THAT(lost.err, testing::AllOf(HasSubstr("FLOPs and L1 counted"),
                                       testing::ContainsRegex("incomplete.*No space left")));
}

TEST_F(Record, RunsNativelyUnderALimitAndNamesIt) {
  shell("rafter record true");
  for (const std::string limit : {"ulimit -v 200000", "ulimit -f 20000"}) {
    EXPECT_EQ(shell("rm -f runs; " + limit + "; rafter record sh -c 'echo >>runs'").status, 0);
    EXPECT_EQ(file("runs"), "\n");
    EXPECT_THAT(warning("not-counted"), HasSubstr(limit));
    EXPECT_THAT(shell(limit + "; rafter record --pass traffic true").err, HasSubstr(limit));
  }
}

TEST_F(Record, CountsWhatAProgramDidUntilItWasAskedToStop) {
  for (const std::string signal : {"USR1", "TERM", "XCPU"}) {
    const Outcome outcome =
        shell("rm -f ready steps; rafter record lives checkpoint & await ready; kill -" + signal +
              " $!; wait $!");
    EXPECT_EQ(outcome.status, 0) << signal;
    ASSERT_EQ(std::ranges::count(file("steps"), '\n'), 1) << signal;
    EXPECT_EQ(report()["total"]["flops"]["fp64"], 1e6 * std::stoi(file("steps")));
    EXPECT_EQ(report()["run"]["complete"], signal == "USR1");
    if (signal == "USR1") continue;
    EXPECT_THAT(outcome.err,
                HasSubstr(signal == "TERM" ? "incomplete: signal 15" : "incomplete: signal 24"));
  }
}

TEST_F(Record, CountsAChildThatEndsJustAfterItsParent) {
  shell("rafter record lives child");
  if (!warning("process-outlived").empty()) GTEST_SKIP() << "the child got no CPU in time";
  EXPECT_EQ(file("steps"), "20\n20\n");
  EXPECT_EQ(report()["total"]["flops"]["fp64"], 40e6);
}

TEST_F(Record, LeavesADaemonRunningAndSaysSo) {
  for (const std::string flags : {"", "--twice"}) {
    shell("rm -f go steps; rafter record " + flags +
          " lives daemon; touch go;"
          "timeout 60 sh -c 'until [ -s steps ]; do sleep 0.01; done'");
    EXPECT_EQ(file("steps"), "20\n");
    EXPECT_THAT(warning("process-outlived"), HasSubstr("A process outlived the program (lives)"));
    EXPECT_EQ(report()["run"]["passes"].size(), 1);
  }
}

TEST_F(Record, MasksSecretsAndTheHomeFolderInAllThatItWrites) {
  const Outcome outcome = shell(
      "export HOME=$PWD; cp $(which lives) app; for rank in 0 1; do PMI_RANK=$rank PMI_SIZE=2 "
      "rafter "
      "record -o rank-%r ./app resume --token=hush$rank ~/data --max-tokens=512 "
      "db://ada:hushed@host; "
      "done; rafter merge rank-* -o ~/job; rafter report ~/job -o r.svg; rafter report ~/job -o "
      "r.html;"
      "rafter sweep --repeat 1 --param p=hush1,hush2 -o swept sh -c 'echo $0; [ $0 = "
      "--secret=hush1 ]' --secret={p};"
      "cat rank-* job r.svg r.html swept");
  EXPECT_EQ((outcome.out + outcome.err).find("hush"), std::string::npos);
  EXPECT_THAT(outcome.err, HasSubstr("p=***2 is left out"));
  EXPECT_EQ(report("job")["ranks"].size(), 2);
  EXPECT_EQ(report("job")["run"]["command"],
            nlohmann::json({"./app", "resume", "--token=***", folder_ / "data", "--max-tokens=512",
                            "db://ada:***@host"}));
  for (const char* shown : {"r.svg", "r.html"}) {
    EXPECT_NE(file(shown).find("--token=*** ~/data"), std::string::npos) << shown;
    EXPECT_EQ(file(shown).find(folder_.path()), std::string::npos) << shown;
  }
}

TEST_F(Record, WritesTheSameFilesInACommaLocale) {
  ASSERT_EQ(shell("localedef -i de_DE -f UTF-8 ./de_DE.UTF-8 && rafter record " + program("loops"))
                .status,
            0);
  const std::string german = "LOCPATH=. LC_ALL=de_DE.UTF-8 ";
  ASSERT_EQ(shell(german + "locale decimal_point").out, ",\n");
  const Outcome compared = shell("set -e; for e in json csv svg txt; do rafter report -o a.$e; " +
                                 german + "rafter report -o b.$e; cmp a.$e b.$e; done");
  EXPECT_EQ(compared.status, 0) << compared.out;
}

TEST_F(Record, KeepsNamesAsTextInEveryReport) {
  const std::string name = "=1+<b>&\"x\"";
  ASSERT_EQ(run({"objcopy", "--strip-debug", "--redefine-sym", "triad=" + name, program("memory"),
                 folder_ / "<b>&c"})
                .status,
            0);
  ASSERT_EQ(shell("rafter record './<b>&c' triad 100000 5000 && for e in svg png pdf; do rafter "
                  "report -o r.$e; done")
                .status,
            0);
  EXPECT_THAT(shell("rafter report --format csv").out, HasSubstr("\"'=1+<b>&\"\"x\"\"\""));
  EXPECT_THAT(shell("xmllint --xpath 'string(/)' r.svg").out,
              testing::AllOf(HasSubstr("<b>&c triad"), HasSubstr("FLOP/byte"), HasSubstr("DRAM")));
  EXPECT_THAT(shell("pdftotext r.pdf -").out, HasSubstr("FLOP/byte"));
  EXPECT_THAT(read_file(folder_ / "r.png"), testing::StartsWith("\x89PNG"));
}

TEST_F(Record, LeavesSourceOutOnRequest) {
  const std::string command =
      program("memory") + " triad 100000 5000; grep -c 'b\\[i\\] + 3' profile.rafter";
  EXPECT_EQ(shell("rafter record " + command).status, 0);
  EXPECT_EQ(shell("rafter record --no-source " + command).status, 1);
}

TEST_F(Record, HasADoctor) {
  EXPECT_THAT(shell("rafter doctor").out, testing::AllOf(HasSubstr("translator         yes"),
                                                         HasSubstr("timer sampler      yes")));
}

}  // namespace
}  // namespace rafter::test
