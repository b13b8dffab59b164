// kjudge run, and kjudge check, which is the same without timing.
#include <algorithm>
#include <cmath>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/record_file.hpp"
#include "report/scoreboard.hpp"
#include "run/runner.hpp"

namespace kjudge {
namespace {

class Run {
 public:
  Run(const Options& options, bool timed) : plan_(options), timed_(timed) {
    check_record_path(plan_);
  }

  int execute() {
    Runner judging(plan_, timed_);
    record_ = new_record(plan_, timed_);
    show([&](Page& page) { add_heading(page, record_); });
    try {
      for (const Selection& selection : judging.selections()) judge_task(judging, selection);
      record_.complete = true;
    } catch (...) {
      finish(judging);
      throw;
    }
    finish(judging);
    int status = kExitOk;
    for (const Result& result : record_.results) {
      status = std::max(status, exit_status(result.verdict));
    }
    return status;
  }

 private:
  static void show(const std::function<void(Page&)>& fill) {
    Page page = new_page();
    fill(page);
    print(page);
  }

  void judge_task(Runner& judging, const Selection& selection) {
    const size_t count = plan_.submissions.size();
    for (size_t index = 0; index < count; ++index) {
      const Contender contender = judging.build(selection, index);
      Result& result = record_.results.emplace_back();
      const auto show_result = [&](Page& page) {
        add_result(page, result, /*every_case=*/!timed_);
      };
      try {
        judging.judge(selection, contender, timed_, result);
      } catch (...) {
        show(show_result);
        throw;
      }
      show(show_result);
    }
    if (count > 1)
      show([&](Page& page) {
        add_ranking(page, std::span(record_.results).last(count), plan_.machine.device == "cuda");
      });
  }

  void finish(const Runner& judging) {
    record_.conditions = judging.conditions();
    record_.duration_s = std::round(clock_.seconds() * 1000) / 1000;
    show([&](Page& page) { add_summary(page, record_); });
    save_record(record_, plan_.options.json);
  }

  Stopwatch clock_;
  Plan plan_;
  bool timed_;
  Record record_;
};

}  // namespace

int run_command(const Options& options) { return Run(options, /*timed=*/true).execute(); }
int check_command(const Options& options) { return Run(options, /*timed=*/false).execute(); }

}  // namespace kjudge
