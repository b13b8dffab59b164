#include "run/problem_record.hpp"

namespace kjudge {

void note_problem(const Selection& selection, Result& result) {
  const ProblemSpec& problem = *selection.problem;
  if (!problem.code_sha256.empty()) result.problem = {problem.operator_name, problem.code_sha256};
  if (!problem.imports_sha256.empty()) result.reference_sha256 = problem.imports_sha256;
  if (const std::optional<ModelSpec>& model = problem.model) {
    if (!model->baseline.empty()) result.baseline = model->baseline;
    if (model->backward) result.backward = true;
    // A ModelNew has `allclose` beside its verdict already.
    if (!model->platform.empty() && (model->platform_decides || !model->takes_model_new))
      result.platform = {.name = model->platform, .decides = model->platform_decides};
  }
  for (const Case& spec : selection.config.cases) {
    if (!spec.hidden) continue;
    if (!result.hidden_cases) result.hidden_cases.emplace();
    result.hidden_cases->push_back(spec.id);
  }
}

void add_answers(ProcessSlot& checker, const CaseJob& job, Result& result) {
  constexpr int64_t kMemoryBytes = int64_t{8} << 30;
  if (!result.problem || !job.problem->model) return;
  try {
    checker.get().allow({job.timeout_s, kMemoryBytes});
    const Reply reply = checker.get().ask(DigestAnswers{*job.problem->model});
    if (reply.answers) result.problem->answers = *reply.answers;
  } catch (const Failure&) {
    checker.end();
  }
}

}  // namespace kjudge
