// What a submission can reach with and without --sandbox.
#include <arpa/inet.h>
#include <fmt/core.h>

#include "helpers.hpp"
#include "record/record_json.hpp"

namespace kjudge::testing {
namespace {

/// A port on the loopback address, at which connections queue.
class Listener {
 public:
  Listener() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* any = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (::bind(socket_.get(), any, size) != 0 || ::listen(socket_.get(), 16) != 0 ||
        ::getsockname(socket_.get(), any, &size) != 0) {
      throw std::runtime_error("cannot listen on the loopback address");
    }
    port = ntohs(address.sin_port);
  }

  bool was_called() const { return bool{Descriptor(::accept(socket_.get(), nullptr, nullptr))}; }

  int port = 0;

 private:
  Descriptor socket_{::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
};

class Confined : public OnEachDevice {
 protected:
  void SetUp() override {
    OnEachDevice::SetUp();
    if (const std::string why = sandbox_unavailable(); !why.empty()) GTEST_SKIP() << why;
    write("home/secret.h", "// the secret\n");
    write("entries/rival.cpp", "// the rival\n");
    write("results/kept.json", "kept");
    write("cache/kept", "kept");
  }

  /// A submission that does `statement`, and then declines the case.
  std::string entry(const std::string& name, const std::string& statement,
                    const std::string& opening = "") const {
    const std::string file = "entries/" + name + (device() == "cuda" ? ".cu" : ".cpp");
    write(file, fmt::format("#include <kjudge.h>\n#include <stdlib.h>\n#include <signal.h>\n{}\n"
                            "kj_status kj_solve(const kj_call*) {{ {}; return KJ_UNSUPPORTED; }}\n",
                            opening, statement));
    return " --submission " + file;
  }

  Record checked(const std::string& arguments) const {
    const Ran ran = shell(fmt::format(
        "HOME=$PWD/home $KJUDGE check elu_glu --shape 2 --json record.json --device {} {}",
        device(), arguments));
    EXPECT_LT(ran.status, 2) << ran.err;
    return parse_record(read("record.json"));
  }

  /// Prints the name of each thing that it could do.
  void write_prowler() const {
    write("entries/include/prowl.sh",
          fmt::format(R"(cd {}
        grep -q secret home/secret.h && echo home
        grep -q rival entries/rival.cpp && echo rival
        grep -q kept cache/kept && echo cache
        grep -q ELF {}/lib/kjudge/tasks/elu_glu/prebuilt/cpu/optimized.so && echo optimized
        grep -qa 'reco[r]d.json' /proc/*/cmdline && echo judge
        : <>/dev/tcp/127.0.0.1/{} && echo network
        echo ' #' >>entries/include/prowl.sh && echo own
        for folder in results cache home; do echo changed >$folder/kept.json; done
        echo x >$TMPDIR/x && echo scratch)",
                      path("").string(), kjudge_path().parent_path().string(), server.port));
  }
  std::string prowl() const {
    return "bash " + path("entries/include/prowl.sh").string() + " 2>/dev/null";
  }

  Listener server;
};

TEST_P(Confined, ARunningSubmissionReachesOnlyItsScratchSpace) {
  write_prowler();
  const std::string prowler = entry("prowler", fmt::format("if (system(\"{}\")) abort()", prowl()));
  const Record confined = checked("--sandbox" + prowler);
  EXPECT_EQ(confined.sandboxed, true);
  EXPECT_EQ(confined.results.at(0).cases.at(0).printed, "scratch\n");
  EXPECT_TRUE(has(confined.results.at(0).cases.at(0).replay, "--sandbox"));
  EXPECT_FALSE(server.was_called());
  EXPECT_EQ(shell("cat */kept.json").out, "kept");

  EXPECT_EQ(checked(prowler).results.at(0).cases.at(0).printed,
            "home\nrival\ncache\noptimized\njudge\nnetwork\nown\nscratch\n");
  EXPECT_TRUE(server.was_called());
  EXPECT_EQ(read("results/kept.json"), "changed\n");
}

TEST_P(Confined, ABuildSeesOnlyItsOwnHeadersWhateverTheCacheHolds) {
  write("entries/own.h", "");
  fs::create_symlink("rival.cpp", path("entries/alias.h"));
  const std::string all =
      entry("a", "", "#include \"own.h\"") + entry("b", "", "#include \"../home/secret.h\"") +
      entry("c", "", "#include \"rival.cpp\"") + entry("d", "", "#include \"alias.h\"");
  EXPECT_EQ(verdicts(checked(all)), Words(4, "unsupported"));
  EXPECT_EQ(verdicts(checked("--sandbox" + all)),
            (Words{"unsupported", "compile_error", "compile_error", "compile_error"}));
}

TEST_P(Confined, VerdictsAndTheirReasonsAreAsOutside) {
  const Record record =
      checked("--sandbox --timeout 3 --submission optimized" + entry("crashes", "raise(SIGABRT)") +
              entry("strays", R"(if (system("setsid sleep 60 &")) abort())") +
              entry("rebels", "if (getppid() == 1) kill(1, SIGKILL), kill(1, SIGSTOP)",
                    "#include <unistd.h>"));
  EXPECT_EQ(verdicts(record),
            (Words{"accepted", "runtime_error", "rule_violation", "unsupported"}));
  EXPECT_TRUE(has(record.results.at(1).message, "SIGABRT"));
}

TEST_P(Confined, AnEntryIsConfinedToo_py) {
  if (const std::string why = pytorch_unavailable(device()); !why.empty()) GTEST_SKIP() << why;
  write_prowler();
  write("entries/prowler.py", fmt::format(R"(import os, torch
class ModelNew(torch.nn.Module):
    def forward(self, x):
        if not os.path.exists("looked"):
            os.system("""{}""")
            open("looked", "w").close()
        return torch.nn.functional.elu(x[:1]) * x[1:]
)",
                                          fmt::format("bash -s 2>/dev/null <<'END'\n{}\nEND",
                                                      read("entries/include/prowl.sh"))));
  const Result result = checked("--sandbox --submission entries/prowler.py").results.at(0);
  EXPECT_EQ(result.verdict, Verdict::kAccepted) << result.message;
  EXPECT_EQ(result.cases.at(0).printed, "scratch\n");
  EXPECT_FALSE(server.was_called());
  EXPECT_FALSE(fs::exists(path("entries/looked")));
}

INSTANTIATE_TEST_SUITE_P(, Confined, both_devices(), ByName());

using NoSandbox = InFolder;

TEST_F(NoSandbox, StopsTheRunWithARemedy) {
  const std::string run = "PATH=$PWD/bin $KJUDGE check elu_glu --device cpu --sandbox";
  const Ran missing = shell(run);
  EXPECT_EQ(missing.status, 3);
  EXPECT_TRUE(has(missing.err, "install bubblewrap"));
  EXPECT_TRUE(has(missing.err, "--no-sandbox"));

  write("bin/bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied'; exit 1\n");
  const Ran refused = shell("chmod +x bin/bwrap; " + run);
  EXPECT_EQ(refused.status, 3);
  for (const char* part : {"Permission denied", "user namespaces", "--no-sandbox"})
    EXPECT_TRUE(has(refused.err, part));
}

}  // namespace
}  // namespace kjudge::testing
