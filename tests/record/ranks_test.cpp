// MPI jobs under real launchers, and the merging of rank files.
#include <gmock/gmock.h>

#include "support/recording.h"

namespace rafter::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

const std::string rafter = RAFTER_BUILD_DIR "/bin/rafter";
const Words open_mpi{"mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", "2"};
const Words mpich{"mpirun.mpich", "-n", "2"};

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words files_in(const TemporaryFolder& folder) {
  Words files;
  for (const fs::path& file : fs::directory_iterator(folder.path())) files.push_back(file);
  return files;
}

void expect_known_work(const Recording& job) {
  EXPECT_EQ(job.kernel("even")["flops"]["fp64"], 2e8);
  const json uneven = job.kernel("uneven", "loop");
  EXPECT_EQ(uneven["flops"]["fp64"], 4e8);
  EXPECT_EQ(uneven["ranks"]["flops"],
            json({{"min", 1e8}, {"mean", 2e8}, {"max", 3e8}, {"max_rank", 1}}));
  EXPECT_EQ(uneven["ranks"]["seconds"]["max_rank"], 1);
  EXPECT_NEAR(uneven["ranks"]["imbalance"].get<double>(), 1.0 / 3, 0.15);
  EXPECT_NEAR(uneven["seconds"].get<double>() / uneven["ranks"]["seconds"]["max"].get<double>(), 1,
              0.45);
  EXPECT_GT(uneven["flops_per_second"], 0);
  EXPECT_GT(uneven["headroom"], 1);
  const json& ranks = job.report()["ranks"];
  ASSERT_EQ(ranks.size(), 2);
  EXPECT_GT(ranks[0]["mpi_seconds"], 0.3 * uneven["ranks"]["seconds"]["min"].get<double>());
  EXPECT_NEAR(job.report()["total"]["flops"]["fp64"].get<double>(), 6e8, 1e5);
  EXPECT_THAT(job.report()["kernels"].dump(),
              Not(testing::ContainsRegex("\"module\":\"(orterun|mpiexec|hydra)")));
  EXPECT_THAT(job.report()["warnings"].dump(), Not(testing::ContainsRegex("rank|passes-disagree")));
}

class Launchers : public testing::TestWithParam<std::string> {
 protected:
  const Words launcher_ = GetParam() == "mpich" ? mpich : open_mpi;
  const Words program_{program(GetParam() == "mpich" ? "ranks-mpich" : "ranks-ompi-c")};
  TemporaryFolder folder_;
};

TEST_P(Launchers, GiveExactFlopsFromAround) {
  const Recording job(launcher_ + program_);
  EXPECT_EQ(job.outcome().out, "1000\n");
  expect_known_work(job);
}

TEST_P(Launchers, GiveTheWholeProfileInOneJob) {
  const Outcome outcome = run(launcher_ + Words{rafter, "record", "-o", folder_ / "%r"} + program_);
  EXPECT_EQ(outcome.out, "1000\n") << outcome.err;
  const Recording job = Recording::merged(files_in(folder_));
  expect_known_work(job);
  EXPECT_EQ(job.report()["run"]["passes"].size(), 1);
  json methods = Recording({"true"}).report()["total"]["method"];
  methods["account"] = "modelled";
  EXPECT_EQ(job.report()["total"]["method"], methods);
}

TEST_P(Launchers, GiveExactFlopsFromUnder) {
  for (const std::string pass : {"time", "traffic"}) {
    const Outcome outcome =
        run(launcher_ + Words{rafter, "record", "--pass", pass, "-o", folder_ / (pass + "-%r-%h")} +
            program_);
    EXPECT_EQ(outcome.out, "1000\n") << outcome.err;
  }
  const Recording job = Recording::merged(files_in(folder_));
  expect_known_work(job);
  const json loop = job.kernel("uneven", "loop");
  EXPECT_GT(loop["source"][0]["seconds"], 0);
  EXPECT_FALSE(loop["bytes"]["DRAM"].is_null());
  EXPECT_THAT(run_rafter({"report", job.profile(), "--view", "ranks"}).out,
              HasSubstr("waiting in MPI"));
  EXPECT_THAT(run_rafter({"report", job.profile(), "--view", "ranks", "--format", "csv"}).out,
              HasSubstr(",100000000,200000000,300000000"));
  EXPECT_EQ(run_rafter({"query", job.profile(), "SELECT count(*) n FROM ranks WHERE flops > 1e8",
                        "--format", "csv"})
                .out,
            "n\n2\n");
  ASSERT_EQ(
      run_rafter({"report", job.profile(), "--view", "ranks", "-o", folder_ / "r.svg"}).status, 0);
  EXPECT_THAT(read_file(folder_ / "r.svg"), HasSubstr(">rank 1<"));
}

INSTANTIATE_TEST_SUITE_P(Mpi, Launchers, testing::Values("openmpi", "mpich"),
                         [](const auto& each) { return each.param; });

TEST(Mpi, RecordsOnlyTheChosenRanksInOneJob) {
  const TemporaryFolder folder;
  const Words job{program("ranks-ompi-c")};
  run(open_mpi + Words{rafter, "record", "--ranks", "1", "-o", folder / "%r"} + job);
  ASSERT_EQ(files_in(folder), Words{folder / "1"});
  const Recording under = Recording::merged(files_in(folder));
  const Recording around(open_mpi + job, {"--ranks", "1"});
  for (const Recording* recording : {&under, &around}) {
    EXPECT_EQ(recording->kernel("uneven")["flops"]["fp64"], 3e8);
    EXPECT_EQ(recording->report()["devices"][0]["crowding"], 2);
    EXPECT_FALSE(recording->has_warning("rank-missing"));
  }
}

TEST(Mpi, RunsLammpsOnTwoRanks) {
  const Words lammps{"lmp", "-log", "none", "-in", "/usr/share/lammps/examples/melt/in.melt"};
  const Recording job(open_mpi + lammps);
  EXPECT_EQ(job.outcome().status, 0);
  EXPECT_THAT(job.outcome().out, HasSubstr("on 2 procs"));
  const json forces = job.kernel("LAMMPS_NS::PairLJCut::compute");
  EXPECT_GT(forces["flops"]["fp64"], 5e8);
  EXPECT_GT(forces["ranks"]["flops"]["min"], 0.9 * forces["ranks"]["flops"]["max"].get<double>());
}

TEST(Launched, SaysWhatToTypeAndTellsABatchScriptFromATask) {
  const TemporaryFolder folder;
  const auto record = [&](const Words& environment, const Words& words) {
    return run_rafter(Words{"record"} + words,
                      {.environment = environment, .folder = folder.path()});
  };
  const Words task{"SLURM_JOB_ID=9", "SLURM_STEP_ID=0", "SLURM_PROCID=5",
                   "SLURM_NTASKS=8", "SLURM_NODEID=2",  "SLURM_STEP_TASKS_PER_NODE=2(x2),4"};
  for (const Words& environment :
       {task, Words{"PMIX_RANK=3"}, Words{"PALS_RANKID=3"}, Words{"PMI_RANK=0", "PMI_SIZE=2"}}) {
    const Outcome refused = record(environment, {"--twice", "touch", "ran"});
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr("--pass time -o time-%r.rafter"));
  }
  EXPECT_THAT(record(task, {"-o", "all", "true"}).err, HasSubstr("%r"));
  EXPECT_THAT(record({}, {"srun", "true"}).err, HasSubstr("rafter merge"));
  EXPECT_EQ(record({}, {"--ranks", "3-1", "true"}).status, 2);
  EXPECT_EQ(files_in(folder), Words());
  EXPECT_EQ(record(task, {"-o", "%%r-%r", "true"}).status, 0);
  EXPECT_EQ(Recording::merged({folder / "%r-5"}).report()["devices"][0]["crowding"], 4);
  EXPECT_EQ(record({"SLURM_JOB_ID=9", "SLURM_PROCID=0", "SLURM_NTASKS=8"}, {"true"}).status, 0);
}

class RankFiles : public testing::Test {
 protected:
  std::string file(const std::string& pass, int rank, const std::string& size = "1000") const {
    const std::string path = folder_ / (pass + "-" + std::to_string(rank) + "-" + size);
    run_rafter({"record", "--pass", pass, "-o", path, program("sized"), size, "20"},
               {.environment = {"PMI_RANK=" + std::to_string(rank), "PMI_SIZE=6"}});
    return path;
  }
  TemporaryFolder folder_;
};

TEST_F(RankFiles, ThatAreWrongAreNamedAndLeftOut) {
  const Words good{file("time", 0), file("traffic", 0), file("time", 1), file("traffic", 1)};
  const std::string cut = file("traffic", 2);
  fs::resize_file(cut, fs::file_size(cut) / 2);
  fs::copy(good[1], folder_ / "again");
  const Recording job = Recording::merged(
      good + Words{file("time", 2), cut, folder_ / "again", file("time", 3, "2000")});
  EXPECT_EQ(job.outcome().status, 0);
  const std::string warnings = job.report()["warnings"].dump();
  for (const char* part :
       {"traffic-2-1000' is truncated", "again' (as '", "time-3-2000'", "rank 2 (", "rank 3-5"})
    EXPECT_THAT(warnings, HasSubstr(part));
  EXPECT_EQ(job.report()["ranks"].size(), 2);
  EXPECT_EQ(job.report()["total"]["flops"]["fp64"],
            2 * Recording::merged({good[1]}).report()["total"]["flops"]["fp64"].get<double>());
}

TEST_F(RankFiles, ThatCannotBeToldApartAreRefused) {
  const std::string one = file("time", 0);
  for (const Words& files : {Words{one, file("time", 1, "2000")}, Words{folder_ / "none"}, Words()})
    EXPECT_EQ(Recording::merged(files).outcome().status, 2);
  EXPECT_EQ(run_rafter({"merge", one, "-o", one}).status, 2);
}

TEST(SeparatePasses, GiveWhatOneRecordingDoes) {
  const Words command{program("triad")};
  const Recording time(command, {"--pass", "time"});
  const Recording traffic(command, {"--pass", "traffic"});
  EXPECT_TRUE(traffic.report()["total"]["seconds"].is_null());
  const Recording joined = Recording::merged({traffic.profile(), time.profile()});
  const json loop = joined.kernel("triad", "loop");
  EXPECT_EQ(loop["flops"], Recording(command).kernel("triad", "loop")["flops"]);
  EXPECT_EQ(loop["objects"].size(), traffic.kernel("triad", "loop")["objects"].size());
  EXPECT_NEAR(joined.kernel("triad")["seconds"].get<double>(),
              time.kernel("triad")["seconds"].get<double>(), 1e-9);
  double seconds = 0;
  for (const json& row : joined.report()["table"]) seconds += row["seconds"].get<double>();
  EXPECT_NEAR(seconds, time.report()["total"]["seconds"].get<double>(), 1e-9);
}

TEST(SeparatePasses, ThatEndDifferentlyGiveNoRate) {
  const Words command{"sh", "-c", program("triad") + "; exit $END"};
  const Recording time(command, {"--pass", "time"}, {.environment = {"END=0"}});
  const Recording traffic(command, {"--pass", "traffic"}, {.environment = {"END=3"}});
  const Recording joined = Recording::merged({time.profile(), traffic.profile()});
  EXPECT_TRUE(joined.has_warning("passes-disagree"));
  EXPECT_TRUE(joined.kernel("triad")["flops_per_second"].is_null());
}

}  // namespace
}  // namespace rafter::test
