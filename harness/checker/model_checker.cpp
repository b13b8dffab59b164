#include "checker/model_checker.hpp"

#include <algorithm>

#include "protocol/failure.hpp"
#include "worker/python_model.hpp"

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

Failure unfit_variant(const std::string& how) {
  return {Verdict::kSkipped, "the reference " + how + " on these inputs"};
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

/// An output that is nearly all zeros goes on teaching us its scale.
void ModelProblem::prepare(const CaseBuffers& stage) {
  evaluate(stage);
  if (!knows_enough()) measure(stage);
}

void ModelProblem::evaluate(const CaseBuffers& stage) {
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

Nearness ModelProblem::nearness(size_t output) const {
  return {exact(output), bounds_[output].share, bounds_[output].scale, plain(output), 2};
}

void ModelProblem::expect(size_t output, int64_t first, int64_t count, Expected* expected) {
  device_.expect(nearness(output), first, count, expected);
}

Tally ModelProblem::compare(const CaseBuffers& stage, size_t output, const void* values,
                            const Nearness& near) const {
  const TensorSpec& spec = signature_.outputs[output];
  Tally total;
  for (int64_t first = 0; first < spec.elements(); first += CaseBuffers::kChunk) {
    const int64_t count = std::min(CaseBuffers::kChunk, spec.elements() - first);
    device_.expect(near, first, count, stage.expected());
    total.merge(device_.compare({values, spec.dtype, first, count, stage.expected()}));
  }
  return total;
}

Tally ModelProblem::compare_zeros(const CaseBuffers& stage, size_t output,
                                  const Nearness& near) const {
  device_.fill(stage.captures()[output], 0);
  return compare(stage, output, stage.captures()[output].data, near);
}

/// In the stage's outputs, which a PyTorch model does not use.
void ModelProblem::keep_outputs(const CaseBuffers& stage) const {
  for (size_t output = 0; output < bounds_.size(); ++output) {
    const Bytes kept = stage.outputs()[output];
    device_.gather({answer_.outputs[output].data(), 1, 1, {static_cast<int64_t>(kept.size)}, {1}},
                   kept, false);
  }
}

/// Evenly spread values, at an odd step so that they do not fall into a few columns.
std::vector<double> ModelProblem::sample(const CaseBuffers& stage, size_t output) const {
  constexpr int64_t kMostSampled = 65536;
  const TensorSpec& spec = signature_.outputs[output];
  const int64_t step = divide_up(spec.elements(), kMostSampled) | 1;
  const int64_t count = divide_up(spec.elements(), step);
  const Bytes room{reinterpret_cast<std::byte*>(stage.expected()),
                   static_cast<size_t>(count * dtype_bytes(spec.dtype))};
  device_.gather({answer_.outputs[output].data(), dtype_bytes(spec.dtype), 1, {count}, {step}},
                 room, false);
  std::vector<std::byte> bytes(room.size);
  device_.download(bytes.data(), room);
  std::vector<double> values(static_cast<size_t>(count));
  for (int64_t i = 0; i < count; ++i)
    values[static_cast<size_t>(i)] = Values{bytes.data(), spec.dtype}.at(i);
  return values;
}

/// Takes the latest draw into each output's bound.
void ModelProblem::measure(const CaseBuffers& stage) {
  for (size_t output = 0; output < bounds_.size(); ++output) {
    const TensorSpec& spec = signature_.outputs[output];
    const std::vector<double> values = sample(stage, output);
    const Scale scale = scale_of(values);
    Bound& bound = bounds_[output];
    bound.values_seen += scale.count;
    bound.scale = std::max({bound.scale, scale.size, kLeastScale});

    const Tally errors = compare(stage, output, plain_output(output),
                                 {exact(output), 1, bound.scale, plain(output)});
    const double counted = static_cast<double>(spec.elements() * scale.count) /
                           static_cast<double>(std::max<size_t>(values.size(), 1));
    bound.own.largest_share = std::max(bound.own.largest_share, errors.max_share_of_bound);
    bound.own.mean_share =
        std::max(bound.own.mean_share, errors.error_sum / std::max(counted, 1.0) / bound.scale);
    bound.share = bound_share(spec.dtype,
                              std::max(answer_.longest_axis, longest_sum(signature_.inputs, spec)),
                              bound.own);
  }
}

/// One draw says little of an output with few values, such as a sum that may fall near zero.
bool ModelProblem::knows_enough() const {
  constexpr int64_t kEnoughValues = 256;
  return std::ranges::all_of(bounds_,
                             [](const Bound& bound) { return bound.values_seen >= kEnoughValues; });
}

void ModelProblem::check_repeatable(const CaseBuffers& stage) {
  /// Atomic additions may land in any order.
  constexpr double kJitterShare = 1e-3;
  keep_outputs(stage);
  evaluate(stage);
  for (size_t output = 0; output < bounds_.size(); ++output) {
    const double least = least_share(signature_.outputs[output].dtype, 1);
    const Nearness near{plain(output), least == 0 ? 0 : least + kJitterShare, bounds_[output].scale,
                        plain(output)};
    if (compare(stage, output, stage.outputs()[output].data, near).wrong == 0) continue;
    if (variant_ != kDeclaredInputs) throw unfit_variant("does not repeat its answer");
    throw problem_fault(
        "its reference is random: it gives different answers for the same inputs. If dropout is "
        "the cause, try --mode eval");
  }
}

void ModelProblem::warn_if_weak(const CaseBuffers& stage, CaseResult& result) {
  // A coarse answer, such as one label, may well come up twice.
  constexpr uint64_t kDraws = 8;
  keep_outputs(stage);
  bool zeros = true;
  bool an_input = true;
  bool one_answer = true;
  for (uint64_t draw = 0; draw < kDraws && (zeros || an_input || one_answer); ++draw) {
    draw_inputs(mix(seed_ + 1, draw), stage.originals());
    evaluate(stage);
    for (size_t output = 0; output < bounds_.size(); ++output) {
      const auto passes = [&](Bytes values) {
        return compare(stage, output, values.data, nearness(output)).wrong == 0;
      };
      zeros = zeros && compare_zeros(stage, output, nearness(output)).wrong == 0;
      one_answer = one_answer && passes(stage.outputs()[output]);
      bool matched = false;
      for (size_t i = 0; i < signature_.inputs.size() && !matched; ++i) {
        matched = same_layout(signature_.inputs[i], signature_.outputs[output]) &&
                  passes(stage.originals()[i]);
      }
      an_input = an_input && matched;
    }
  }
  const auto warn = [&](bool applies, const char* text) {
    if (applies) result.warnings.emplace_back(text);
  };
  warn(zeros, "the problem is weak: zeros would pass on these inputs");
  warn(an_input, "the problem is weak: the input itself would pass as the output");
  warn(one_answer && !zeros,
       "the problem is weak: one answer would pass on every call, since get_inputs fixes its own "
       "seed or the output barely depends on it");
  warn(answer_.exact.empty(),
       "the reference does not run in float64, so its own output is taken as right");
}

void ModelProblem::calibrate(CaseBuffers& stage, CaseResult& result) {
  constexpr uint64_t kMostDraws = 8;
  for (uint64_t draw = 0; draw < kMostDraws && !knows_enough(); ++draw) {
    draw_inputs(mix(~seed_, draw), stage.originals());
    prepare(stage);
  }
  check_repeatable(stage);
  for (const int64_t input : answer_.written_inputs) stage.allow_writes(static_cast<size_t>(input));

  for (size_t output = 0; output < bounds_.size(); ++output) {
    const bool loose = bounds_[output].share > kIllConditionedShare;
    if (variant_ == kDeclaredInputs) {
      if (loose)
        result.warnings.push_back("the reference's own rounding error is large, so the bound on " +
                                  signature_.outputs[output].name + " is loose");
      continue;
    }
    if (loose) throw unfit_variant("is ill-conditioned");
    if (compare_zeros(stage, output, {exact(output), kAnyShare, 1, plain(output)}).wrong > 0)
      throw unfit_variant("is not finite");
  }
  if (variant_ == kDeclaredInputs) warn_if_weak(stage, result);
}

}  // namespace kjudge
