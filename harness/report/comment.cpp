#include "report/comment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "record/entrants_view.hpp"
#include "report/describe.hpp"
#include "report/leaderboard/board_groups.hpp"
#include "report/writers/document.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr std::array<std::string_view, kVerdictNames.size()> kChineseVerdicts{
    "通过",     "已跳过",   "不支持",   "内存超限", "运行超时",
    "运行错误", "答案错误", "违反规则", "编译错误", "评测错误"};

/// Where a result stands on the leaderboard.
struct Placed {
  const Division* division = nullptr;
  const Board* board = nullptr;
  const RankedResult* result = nullptr;
};

/// The author's first accepted entry for the same problem, if it came before this one.
const RankedResult* repeated_entry(const Placed& placed) {
  const RankedResult* first = placed.result;
  for (const Board& board : placed.division->boards) {
    if (board.problem != placed.board->problem) continue;
    for (const RankedResult& other : board.results) {
      if (other.author == first->author && other.verdict == Verdict::kAccepted &&
          came_earlier(&other, first))
        first = &other;
    }
  }
  return first == placed.result ? nullptr : first;
}

class CommentWriter {
 public:
  explicit CommentWriter(Language language) : language_(language) {}

  std::string say(std::string english, std::string chinese) const {
    return language_ == Language::kChinese ? std::move(chinese) : std::move(english);
  }

  void add_entry(const Environment& machine, const Result& result, const Placed& placed) {
    document.heading(fmt::format("{}: {}", result.submission.name, verdict_text(result.verdict)));
    rows_ = {{say("item", "项目"), say("result", "结果")}};
    add_row(say("Problem", "题目"), placed.board->name);
    add_row(say("Author", "作者"), result.submission.author);
    add_row(say("Device", "设备"), machine.device_name);
    add_precision(result);
    add_row(has_hidden_cases(result) ? say("Speedup on the visible cases", "公开用例的加速比")
                                     : say("Speedup", "加速比"),
            overall_speedup(result));
    if (result.verdict == Verdict::kAccepted) add_ranks(placed);
    add_likenesses(placed);
    document.table(std::move(rows_), 2);
    add_times(result);
    add_messages(result);
    if (placed.result->copy_of) {
      document.paragraph(say("Its code is close to another author's. The organiser will read both.",
                             "其代码与另一位作者的提交高度相似，将由组织者人工核对。"));
    }
  }

  Document document;

 private:
  void add_row(std::string item, std::string value) {
    if (!value.empty()) rows_.push_back({std::move(item), std::move(value)});
  }

  std::string verdict_text(Verdict verdict) const {
    return say(std::string(verdict_name(verdict)),
               std::string(kChineseVerdicts.at(static_cast<size_t>(verdict))));
  }

  /// The differences are over the cases that are shown and, if any is wrong, over the wrong ones.
  void add_precision(const Result& result) {
    std::string agrees = say("not established", "未能确定");
    if (result.verdict == Verdict::kAccepted) agrees = say("yes", "通过");
    const bool wrong =
        std::ranges::count(result.cases, Verdict::kWrongAnswer, &CaseResult::verdict) > 0;
    if (wrong) agrees = say("no", "未通过");
    add_row(say("Precision agrees", "精度对齐"), agrees);
    // Edge checks hold extreme values, whose differences would say nothing of an accepted entry.
    const Errors* worst = nullptr;
    for (const CaseResult& one : result.cases) {
      if (!one.errors || (wrong ? one.verdict != Verdict::kWrongAnswer : one.edge_check)) continue;
      if (worst == nullptr || !(one.errors->max_error <= worst->max_error)) worst = &*one.errors;
    }
    if (worst != nullptr) {
      add_row(say("Maximum difference", "最大差异"), error_figure(worst->max_error));
      add_row(say("Mean difference", "平均差异"), error_figure(worst->mean_error));
    }
    if (!result.hidden_cases) return;
    const auto passed = std::ranges::count_if(result.cases, [](const CaseResult& one) {
      return one.hidden == true && one.verdict == Verdict::kAccepted;
    });
    add_row(say("Hidden cases passed", "通过的隐藏用例"),
            fmt::format("{}/{}", passed, result.hidden_cases->size()));
  }

  std::string place_text(const Rank& place, int64_t count) const {
    return say(fmt::format("{} of {}{}", place.rank, count, place.tied ? ", tied" : ""),
               fmt::format("{}第 {} 名（共 {} 名）", place.tied ? "并列" : "", place.rank, count));
  }

  void add_ranks(const Placed& placed) {
    const std::string& author = placed.result->author;
    const std::vector<RankedResult>& results = placed.board->results;
    const auto is_ranked = [](const RankedResult& one) { return one.place.has_value(); };
    for (const RankedResult& best : results) {
      if (best.author != author || !best.place) continue;
      add_row(say("Rank on this problem", "本题排名"),
              place_text(*best.place, std::ranges::count_if(results, is_ranked)));
      if (&best != placed.result)
        add_row(say("That rank is held by", "该排名来自"), best.submission);
    }
    const std::vector<Standing>& standings = placed.division->standings;
    const auto standing = std::ranges::find(standings, author, &Standing::author);
    if (standing == standings.end()) return;
    add_row(say("Rank in the standings", "总排名"),
            place_text(standing->place, std::ssize(standings)));
    add_row(say("Problems solved", "通过题数"), std::to_string(standing->solved));
  }

  void add_likenesses(const Placed& placed) {
    if (const RankedResult* first = repeated_entry(placed))
      add_row(say("A repeat, which counts once with", "重复算子，与此提交只计一次"),
              first->submission);
    if (const std::optional<CopyOf>& copy = placed.result->copy_of) {
      add_row(
          say("Possibly a copy of", "疑似抄袭自"),
          fmt::format("{} ({}, {})", copy->submission, copy->author, percent(copy->similarity)));
    }
  }

  void add_times(const Result& result) {
    std::vector<Row> rows{{say("case", "用例"), say("reference (µs)", "参考实现耗时 (µs)"),
                           say("kernel (µs)", "内核耗时 (µs)"), say("speedup", "加速比"),
                           say("throughput (M elements/s)", "吞吐量 (百万元素/秒)"),
                           say("bandwidth (GB/s)", "内存带宽 (GB/s)")}};
    for (const CaseResult& one : result.cases) {
      if (!one.timing) continue;
      const Timing& timing = *one.timing;
      rows.push_back({one.id, figure(timing.baseline_us), figure(timing.time_us),
                      speedup_figure(timing.speedup, timing.speedup_ci),
                      figure(timing.elements_per_s / 1e6), figure(timing.bandwidth_gb_s)});
    }
    if (rows.size() > 1 && result.verdict == Verdict::kAccepted) document.table(std::move(rows), 1);
  }

  /// Only what a view says in place of a message has a translation.
  std::string translated(std::string message) const {
    for (const auto& [english, chinese] :
         {std::pair(kHiddenMessage, "该用例为隐藏用例"),
          std::pair(kAfterHiddenMessage, "此前已运行隐藏用例，故不显示其信息")}) {
      if (language_ == Language::kChinese && message.ends_with(english))
        message.replace(message.size() - english.size(), english.size(), chinese);
    }
    return message;
  }

  void add_messages(const Result& result) {
    constexpr size_t kMostLines = 12;
    std::vector<std::string> lines = split(translated(result.message), '\n');
    lines.resize(std::min(lines.size(), kMostLines));
    for (const std::string& line : lines) {
      if (!trim(line).empty()) document.note(trim(line));
    }
    if (result.own_kernel == false) {
      document.note(say("It launched no kernel of its own, and only called PyTorch.",
                        "未启动自己的内核，仅调用了 PyTorch。"));
    }
    if (result.verdict == Verdict::kJudgeError) {
      document.note(say("The judge failed, not the entry. The organiser must look into it.",
                        "这是评测系统的故障，并非提交的问题，需由组织者处理。"));
    }
  }

  Language language_;
  std::vector<Row> rows_;
};

/// Each result's `record` is its place among the pull request's, or empty for the others.
std::string place_name(size_t record, size_t result) {
  return fmt::format("{} {}", record, result);
}

Leaderboard board_with(PullRequest& request, const LeaderboardRules& rules) {
  std::vector<RankedResult> results;
  std::set<std::string> names;
  for (size_t record = 0; record < request.records.size(); ++record) {
    size_t index = 0;
    for (RankedResult& result : summarize_results(request.records[record], "")) {
      result.record = place_name(record, index++);
      names.insert(result.submission);
      results.push_back(std::move(result));
    }
  }
  for (RankedResult& other : request.others) {
    other.record.clear();
    if (!names.contains(other.submission)) results.push_back(std::move(other));
  }
  return build_leaderboard(std::move(results), rules);
}

}  // namespace

Language parse_language(std::string_view name) {
  const std::vector<std::string> names{"en", "english", "zh", "zh-CN", "chinese", "中文"};
  return find_name("language", name, names) < 2 ? Language::kEnglish : Language::kChinese;
}

std::string format_comment(PullRequest request, const LeaderboardRules& rules, Language language) {
  const Leaderboard leaderboard = board_with(request, rules);
  std::map<std::string, Placed> places;
  for (const Division& division : leaderboard.divisions) {
    for (const Board& board : division.boards) {
      for (const RankedResult& result : board.results)
        places[result.record] = {&division, &board, &result};
    }
  }
  CommentWriter writer(language);
  if (!request.unjudged.empty()) writer.document.heading(writer.say("Not judged", "未评测"));
  for (const std::string& line : request.unjudged) writer.document.note(line);
  if (request.records.empty() && request.unjudged.empty())
    writer.document.paragraph(writer.say("There is no entry to judge.", "没有需要评测的提交。"));
  for (size_t record = 0; record < request.records.size(); ++record) {
    const Record& stored = request.records[record];
    for (size_t index = 0; index < stored.results.size(); ++index) {
      if (const auto placed = places.find(place_name(record, index)); placed != places.end())
        writer.add_entry(stored.environment, authors_view(stored.results[index]), placed->second);
    }
  }
  return writer.document.markdown();
}

}  // namespace kjudge
