// kjudge run, and kjudge check, which is the same without timing.
#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

#include "cli/commands.hpp"
#include "cli/console_events.hpp"
#include "cli/record_file.hpp"
#include "report/scoreboard.hpp"
#include "run/run.hpp"

namespace kjudge {
namespace {

/// Prints each part of the scoreboard as soon as it is known.
class Scoreboard final : public ConsoleEvents {
 public:
  Scoreboard(std::string record_path, bool timed, RankBy rank_by)
      : record_path_(std::move(record_path)), timed_(timed), rank_by_(rank_by) {}

  void started(const Record& record) override {
    on_gpu_ = record.environment.device == "cuda";
    show([&](Page& page) { add_heading(page, record); });
  }

  void judged(const Result& result) override {
    show([&](Page& page) { add_result(page, result, /*every_case=*/!timed_, rank_by_); });
  }

  void problem_judged(std::span<const Result> results) override {
    if (results.size() > 1)
      show([&](Page& page) { add_ranking(page, results, on_gpu_, rank_by_); });
  }

  void cut_short(const Record& record) override { finish(record); }

  void finish(Record record) const {
    record.duration_s = std::round(clock_.seconds() * 1000) / 1000;  // with opening the machine
    show([&](Page& page) { add_summary(page, record); });
    save_record(record, record_path_);
  }

 private:
  static void show(const std::function<void(Page&)>& fill) {
    Page page = new_page();
    fill(page);
    print(page);
  }

  Stopwatch clock_;
  std::string record_path_;
  bool timed_;
  RankBy rank_by_;
  bool on_gpu_ = false;
};

int judge(const Options& options, bool timed) {
  Scoreboard scoreboard(options.json, timed, parse_rank_by(options.rank_by));
  Request request = make_request(options, scoreboard);
  request.timed = timed;
  request.options.kernels = options.kernels.value_or(true);
  check_record_path(options.json, request);
  catch_interrupts();
  Machine machine(request, scoreboard);
  const Record record = run(request, machine, scoreboard);
  scoreboard.finish(record);

  int status = kExitOk;
  for (const Result& result : record.results)
    status = std::max(status, exit_status(result.verdict));
  return status;
}

}  // namespace

int run_command(const Options& options) { return judge(options, /*timed=*/true); }
int check_command(const Options& options) { return judge(options, /*timed=*/false); }

}  // namespace kjudge
