#include "judge/model_problem.hpp"

#include <algorithm>

#include "judge/failure.hpp"
#include "judge/python_model.hpp"

namespace kjudge {
namespace {

/// So large a share that only what is not finite fails.
constexpr double kAnyShare = 1e100;
/// Keeps shares finite for an output of zeros, and lets denormals be flushed.
constexpr double kLeastScale = 1e-30;

std::vector<TensorSpec> specs_of(const std::vector<HostTensor>& tensors) {
  std::vector<TensorSpec> specs(tensors.size());
  std::ranges::transform(tensors, specs.begin(), &HostTensor::spec);
  return specs;
}

bool same_layout(const TensorSpec& a, const TensorSpec& b) {
  return a.shape == b.shape && a.dtype == b.dtype;
}

Failure problem_fault(const std::string& cause) {
  return {Verdict::kJudgeError, "the problem is at fault: " + cause};
}

}  // namespace

ModelProblem::ModelProblem(const PythonHost& host, Device& device, std::string variant,
                           uint64_t seed)
    : host_(host), device_(device), variant_(std::move(variant)), seed_(seed) {
  const HostAnswer found = ask_reference({.action = "survey", .variant = variant_, .seed = seed});
  signature_ = {specs_of(found.inputs), specs_of(found.outputs)};
  if (signature_.outputs.empty()) throw problem_fault("its reference returns no tensor");
  bounds_.resize(signature_.outputs.size());
}

/// A reference need not take the inputs that we made up.
HostAnswer ModelProblem::ask_reference(const HostRequest& request) const {
  try {
    return host_.ask(request, Party::kReference);
  } catch (const Failure& failure) {
    if (variant_ == kDeclaredInputs) throw;
    const std::string_view cause = failure.what();
    throw Failure(Verdict::kSkipped,
                  "the reference does not take these inputs" +
                      std::string(cause.substr(
                          std::min(cause.find(": ", cause.find("reference")), cause.size()))));
  }
}

std::unique_ptr<Callable> ModelProblem::baseline() {
  return std::make_unique<PythonModel>(host_, device_, signature_, Party::kReference);
}

void ModelProblem::draw_inputs(uint64_t seed, const std::vector<Bytes>& inputs) {
  ask_reference({.action = "draw",
                 .variant = variant_,
                 .seed = seed,
                 .inputs = describe_tensors(signature_.inputs, inputs)});
}

void ModelProblem::prepare(const Stage& stage) {
  answer_ = ask_reference(
      {.action = "evaluate", .inputs = describe_tensors(signature_.inputs, stage.originals())});
  if (!std::ranges::equal(specs_of(answer_.outputs), signature_.outputs, same_layout)) {
    throw problem_fault("the shapes of its outputs change with the seed");
  }
}

Values ModelProblem::plain(size_t output) const {
  return {plain_output(output), signature_.outputs[output].dtype};
}

Values ModelProblem::exact(size_t output) const {
  if (answer_.exact.empty()) return plain(output);
  return {answer_.exact[output].data(), answer_.exact[output].spec().dtype};
}

void ModelProblem::expect(size_t output, int64_t first, int64_t count, Expected* expected) {
  device_.expect({exact(output), bounds_[output].share, bounds_[output].scale, plain(output)},
                 first, count, expected);
}

Tally ModelProblem::compare(const Stage& stage, size_t output, const void* values,
                            const Nearness& near) const {
  const TensorSpec& spec = signature_.outputs[output];
  Tally total;
  for (int64_t first = 0; first < spec.elements(); first += Stage::kChunk) {
    const int64_t count = std::min(Stage::kChunk, spec.elements() - first);
    device_.expect(near, first, count, stage.expected());
    total.merge(device_.compare({values, spec.dtype, first, count, stage.expected()}));
  }
  return total;
}

Tally ModelProblem::compare_zeros(const Stage& stage, size_t output, const Nearness& near) const {
  device_.fill(stage.captures()[output], 0);
  return compare(stage, output, stage.captures()[output].data, near);
}

/// Takes this draw into the output's scale and own error.
void ModelProblem::measure(const Stage& stage, size_t output) {
  const auto count =
      static_cast<double>(std::max<int64_t>(signature_.outputs[output].elements(), 1));
  Bound& bound = bounds_[output];
  const Tally sizes = compare_zeros(stage, output, {exact(output), kAnyShare, 1});
  bound.scale = std::max({bound.scale, sizes.error_sum / count, kLeastScale});
  const Tally errors =
      compare(stage, output, plain_output(output), {exact(output), 1, bound.scale});
  if (variant_ != kDeclaredInputs && sizes.wrong + errors.not_finite > 0) {
    throw Failure(Verdict::kSkipped, "the reference is not finite on these inputs");
  }
  bound.own.largest_share = std::max(bound.own.largest_share, errors.max_share_of_bound);
  bound.own.mean_share = std::max(bound.own.mean_share, errors.error_sum / count / bound.scale);
}

void ModelProblem::check_repeatable(const Stage& stage) {
  /// Atomic additions may land in any order.
  constexpr double kJitterShare = 1e-3;
  for (size_t output = 0; output < bounds_.size(); ++output) {
    const Bytes kept = stage.outputs()[output];
    device_.gather({answer_.outputs[output].data(), 1, 1, {static_cast<int64_t>(kept.size)}, {1}},
                   kept, false);
  }
  prepare(stage);
  for (size_t output = 0; output < bounds_.size(); ++output) {
    const double least = least_share(signature_.outputs[output].dtype, 1);
    const Nearness near{plain(output), least == 0 ? 0 : least + kJitterShare,
                        bounds_[output].scale};
    if (compare(stage, output, stage.outputs()[output].data, near).wrong == 0) continue;
    if (variant_ != kDeclaredInputs)
      throw Failure(Verdict::kSkipped, "the reference does not repeat its answer on these inputs");
    throw problem_fault(
        "its reference is random: it gives different answers for the same inputs. If dropout is "
        "the cause, try --mode eval");
  }
}

void ModelProblem::warn_if_weak(const Stage& stage, CaseResult& result) const {
  bool zeros_pass = true;
  bool an_input_passes = true;
  for (size_t output = 0; output < bounds_.size(); ++output) {
    const Nearness near{exact(output), bounds_[output].share, bounds_[output].scale, plain(output)};
    zeros_pass = zeros_pass && compare_zeros(stage, output, near).wrong == 0;
    bool matched = false;
    for (size_t input = 0; input < signature_.inputs.size() && !matched; ++input) {
      matched = same_layout(signature_.inputs[input], signature_.outputs[output]) &&
                compare(stage, output, stage.originals()[input].data, near).wrong == 0;
    }
    an_input_passes = an_input_passes && matched;
  }
  if (zeros_pass)
    result.warnings.emplace_back("the problem is weak: zeros would pass on these inputs");
  if (an_input_passes)
    result.warnings.emplace_back("the problem is weak: the input itself would pass as the output");
  if (answer_.exact.empty()) {
    result.warnings.emplace_back(
        "the reference does not run in float64, so its own output is taken as right");
  }
}

void ModelProblem::calibrate(Stage& stage, CaseResult& result) {
  // One draw says little of an output with few elements, such as a sum that may fall near zero.
  constexpr int64_t kFewElements = 256;
  const bool few = std::ranges::any_of(
      signature_.outputs, [](const TensorSpec& spec) { return spec.elements() < kFewElements; });
  for (uint64_t draw = 0; draw < (few ? 8U : 1U); ++draw) {
    draw_inputs(mix(~seed_, draw), stage.originals());
    prepare(stage);
    for (size_t output = 0; output < bounds_.size(); ++output) measure(stage, output);
  }
  check_repeatable(stage);

  for (size_t output = 0; output < bounds_.size(); ++output) {
    const TensorSpec& spec = signature_.outputs[output];
    const int64_t terms = std::max(answer_.longest_axis, longest_sum(signature_.inputs, spec));
    bounds_[output].share = bound_share(spec.dtype, terms, bounds_[output].own);
    if (bounds_[output].share <= kIllConditionedShare) continue;
    if (variant_ != kDeclaredInputs)
      throw Failure(Verdict::kSkipped, "the reference is ill-conditioned on these inputs");
    result.warnings.push_back("the reference's own rounding error is large, so the bound on " +
                              spec.name + " is loose");
  }
  for (const int64_t input : answer_.written_inputs) stage.allow_writes(static_cast<size_t>(input));
  if (variant_ == kDeclaredInputs) warn_if_weak(stage, result);
}

}  // namespace kjudge
