// scripts/slurm, against a real Slurm of one node that each test starts for itself.
// The authors are named so that no shard is empty.
#include <fmt/core.h>

#include "helpers.hpp"
#include "record/stored_record.hpp"
#include "support/text.hpp"

namespace kjudge::testing {
namespace {

class Slurm : public InFolder {
 protected:
  void SetUp() override {
    constexpr int kCannotRunHere = 77;
    // Its path must be short and plain, which that of TMPDIR need not be.
    cluster_ = trim(shell("mktemp -d /tmp/kjudge-slurm.XXXXXX").out);
    ASSERT_FALSE(cluster_.empty());
    const Ran started = on_cluster(R"("$SCRIPTS/local_cluster.sh" start "$CLUSTER" 2)");
    if (started.status == kCannotRunHere) GTEST_SKIP() << started.err;
    ASSERT_EQ(started.status, 0) << started.err;
    running_ = true;
    write("tiny.json", R"({"task": "elu_glu", "cases": [{"shape": [3, 10]}]})");
  }

  void TearDown() override {
    if (running_) {
      const Ran stopped = on_cluster(R"sh(
          daemons=$(cat "$CLUSTER"/*.pid | paste -sd,)
          "$SCRIPTS/local_cluster.sh" stop "$CLUSTER" || exit
          ps -o stat=,args= -p "$daemons" | grep -v '^Z'
          exit 0)sh");
      EXPECT_EQ(stopped.status, 0) << stopped.err;
      EXPECT_EQ(stopped.out, "");
    }
    if (!cluster_.empty()) fs::remove_all(cluster_);
  }

  /// The script has `submit`, and `eventually COMMAND`, which repeats it until it succeeds.
  Ran on_cluster(const std::string& script) const {
    constexpr std::string_view kPrelude = R"sh(
        unset "${!SLURM_@}" "${!SBATCH_@}" "${!SCANCEL_@}" "${!SQUEUE_@}"
        export SLURM_CONF=$CLUSTER/slurm.conf
        submit() { timeout 120 "$SCRIPTS/submit.sh" --kjudge "$KJUDGE" "$@"; }
        eventually() { until "$@"; do ((SECONDS < 120)) || exit 99; sleep 0.1; done; }
    )sh";
    return shell(fmt::format("CLUSTER={} SCRIPTS={}\n{}{}", shell_quote(cluster_),
                             shell_quote(source_path("scripts/slurm").string()), kPrelude, script));
  }

  static std::string batch_options() {
    return std::string(" --device cpu --config tiny.json --seed 1") +
           (sandbox_unavailable().empty() ? "" : " --no-sandbox");
  }

  /// An elu_glu that runs `ending` after its right answer.
  void write_entry(const std::string& name, std::string_view ending) const {
    write(name, fmt::format(R"(#include <kjudge.h>
        kj_status kj_solve(const kj_call* call) {{
          const float* x = kj::input(call);
          float* y = kj::output(call);
          for (int i = 0; i < 15; ++i) {{
            const float a = x[i + i / 5 * 5];
            y[i] = (a > 0 ? a : __builtin_expm1f(a)) * x[i + i / 5 * 5 + 5];
          }}
          {};
          return KJ_OK;
        }})",
                            ending));
  }

  /// "AUTHOR:VERDICT" for each record in the folder, in order.
  std::string verdicts_in(const std::string& folder) const {
    Words found;
    for (const fs::path& file : fs::directory_iterator(path(folder))) {
      if (file.extension() != ".json") continue;
      for (const Result& result : load_record(file).results)
        found.push_back(result.submission.author + ":" + std::string(verdict_name(result.verdict)));
    }
    std::ranges::sort(found);
    return join(found, " ");
  }

  /// "NAME:STATE" for each job that has ended, in order.
  std::string ended_jobs() const {
    return on_cluster(R"sh(
        sed -E 's/.* Name=kjudge-(\S+) JobState=(\S+).*/\1:\2/' "$CLUSTER/jobs.log" | sort | xargs)sh")
        .out;
  }

 private:
  std::string cluster_;
  bool running_ = false;
};

TEST_F(Slurm, FourShardsGiveTheSameVerdictsAsOneProcess) {
  const std::string tree = "it's %j $HOME";
  const std::string out = tree + R"( "%%" out)";
  write_entry(tree + "/ada/elu_glu.cpp", "");
  write_entry(tree + "/bob/elu_glu.cpp", "y[3] += 1");
  write_entry(tree + "/cat/elu_glu.cpp", "__builtin_trap()");
  write_entry(tree + "/dan/elu_glu.cpp", "not C++");
  write_entry(tree + "/hal/elu_glu.cpp", "y[15] = 0");
  const std::string batch = shell_quote(tree) + batch_options();

  const Ran ran = on_cluster("submit --shards 4 --wait " + batch + " --out " + shell_quote(out));
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_TRUE(has(ran.out, "Every shard is finished."));
  EXPECT_EQ(ended_jobs(),
            "collect:COMPLETED shard:COMPLETED shard:COMPLETED shard:COMPLETED shard:COMPLETED\n");
  EXPECT_TRUE(has(read(out + "/slurm/shard-3-of-4.log"), "Shard 3/4"));
  EXPECT_TRUE(has(read(out + "/leaderboard.html"), R"("submissions":5,)"));

  EXPECT_EQ(kjudge("batch " + batch + " --out alone").status, 1);
  EXPECT_EQ(verdicts_in(out), verdicts_in("alone"));
  EXPECT_EQ(verdicts_in(out),
            "ada:accepted bob:wrong_answer cat:runtime_error dan:compile_error hal:rule_violation");
}

TEST_F(Slurm, ACancelledShardIsNamedAndTheSameCommandFinishesIt) {
  write_entry("tree/cat/elu_glu.cpp", "");
  // The test finds its worker by this name.
  const std::string waiter = fmt::format("waits-{}", ::getpid());
  write("tree/dan/elu_glu.cpp", fmt::format(R"(#include <kjudge.h>
      #include <sys/prctl.h>
      #include <unistd.h>
      kj_status kj_solve(const kj_call*) {{ for (prctl(PR_SET_NAME, "{}");;) pause(); }})",
                                            waiter));
  const Ran ran = on_cluster(fmt::format(R"sh(
      submit tree --out out --shards 2 --timeout 200 --wait {} &
      eventually grep -qs JobState=COMPLETED "$CLUSTER/jobs.log"
      eventually pgrep -x {} >/dev/null
      scancel --name kjudge-shard
      wait $!)sh",
                                         batch_options(), waiter));
  EXPECT_EQ(ran.status, 3) << ran.out << ran.err;
  EXPECT_EQ(ended_jobs(), "collect:FAILED shard:CANCELLED shard:COMPLETED\n");
  EXPECT_TRUE(has(ran.out, "Shard 1/2 is missing, with 1 left to judge. Its log is " +
                               path("out/slurm/shard-1-of-2.log").string()));
  EXPECT_FALSE(has(ran.out, "Shard 0/2"));
  EXPECT_EQ(verdicts_in("out"), "cat:accepted");  // Slurm's signal is no verdict
  EXPECT_TRUE(has(read("out/leaderboard.html"), R"("author":"cat")"));

  write_entry("tree/dan/elu_glu.cpp", "");
  const Ran again = on_cluster(split(trim(ran.out), '\n').back());
  EXPECT_EQ(again.status, 0) << again.out << again.err;
  EXPECT_TRUE(has(again.out, "judges 1 of 2 shards"));
  EXPECT_TRUE(has(read("out/leaderboard.html"), R"("author":"dan")"));
}

TEST_F(Slurm, EachShardGetsAGpuAndOneThatFailsIsNamed) {
  write("tree/cat/elu_glu.cu", "\n");
  write("tree/dan/elu_glu.cu", "\n");
  // It stands for a node whose GPU has failed, also where there is a real one.
  write("broken", R"(#!/bin/bash
      [[ $1 == batch && $* != *--dry-run* ]] && exit 3
      exec "$KJUDGE" "$@")");
  const Ran ran = on_cluster(R"sh(
      chmod +x broken
      submit tree --out out --shards 2 --kjudge ./broken --sbatch --hold --wait >submitted &
      eventually grep -q leaderboard submitted
      squeue --noheader --format='%j %C %m %b' | sed -E 's,gres[:/],,' | sort
      scontrol release "$(squeue --noheader --name kjudge-shard --format=%F)"
      wait $!)sh");
  EXPECT_EQ(ran.status, 3) << ran.err;
  EXPECT_EQ(ran.out, "kjudge-collect 1 4G N/A\nkjudge-shard 8 32G gpu:1\n");
  EXPECT_EQ(ended_jobs(), "collect:FAILED shard:FAILED shard:FAILED\n");
  EXPECT_TRUE(has(read("out/slurm/shard-0-of-2.log"), "GPU 0,"));
  EXPECT_TRUE(has(read("out/slurm/shard-1-of-2.log"), "GPU 1,"));
  EXPECT_TRUE(has(read("submitted"), "The leaderboard lacks 2 of 2 shards."));
}

TEST_F(Slurm, ListensOnLoopbackOnlyAndQueuesNothingForBadInput) {
  const Ran listening = on_cluster(R"sh(
      ss -Hltunp | grep -E "pid=($(cat "$CLUSTER"/*.pid | paste -sd'|'))," | awk '{print $5}')sh");
  const Words addresses = split(trim(listening.out), '\n');
  EXPECT_EQ(addresses.size(), 2);
  for (const std::string& address : addresses) EXPECT_TRUE(address.starts_with("127.")) << address;

  write_entry("tree/cat/elu_glu.cpp", "");
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"--shards 0", "--shards must be from 1"},
      {"--shard 0/2", "--shards"},
      {"--dry-run", "judge nothing"},
      {"--time", "--time needs a value"},
      {"--out 'a\\b'", "backslash"},
      {"--kjudge nowhere", "nowhere is no program"},
      {"--suite nonsense", "nonsense"},
      {"--device auto", "need --device cpu"},
      {"--sbatch -pgpu", "long option"},
      {"--sbatch --array=1", "decides that itself"},
      {"--partition nowhere", "invalid partition"},
      {"--sbatch --gres=gpu:3", "would not take the shards"},
      {"--collect --mem=1T", "would not take the leaderboard's job"},
  };
  for (const auto& [options, cause] : mistakes) {
    const Ran ran = on_cluster("submit tree --out out --shards 2 --device cpu " + options);
    EXPECT_EQ(ran.status, 2) << options;
    EXPECT_TRUE(has(ran.err, cause));
  }
  EXPECT_EQ(on_cluster("squeue --noheader --states=all").out, "");
  EXPECT_FALSE(fs::exists(path("out")));
}

}  // namespace
}  // namespace kjudge::testing
