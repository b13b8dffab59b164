#include "run/python_starter.hpp"

#include <fmt/core.h>

#include "code/tokens.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr std::string_view kSkeleton = R"(import torch


class ModelNew(torch.nn.Module):
    def __init__(self{parameters}):
        super().__init__()
{kept}
    def forward(self{inputs}):
        raise NotImplementedError("return {outputs}")
)";

constexpr std::string_view kTritonKernel = R"(

import torch
import triton
import triton.language as tl


@triton.jit
def copy_kernel(source, target, count, BLOCK: tl.constexpr):
    offsets = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < count
    tl.store(target + offsets, tl.load(source + offsets, mask=inside), mask=inside)


def copied(answer):
    if isinstance(answer, (list, tuple)):
        return [copied(one) for one in answer]
    if not isinstance(answer, torch.Tensor) or answer.numel() == 0:
        return answer
    source = answer.contiguous()
    target = torch.empty_like(source)
    copy_kernel[(triton.cdiv(source.numel(), 1024),)](source, target, source.numel(), BLOCK=1024)
    return target


class ModelNew(Plain):
    """PyTorch does the work, and the kernel only copies its answer. Move the work into the kernel."""

    def forward(self, *inputs):
        return copied(super().forward(*inputs))
)";

}  // namespace

std::string renamed(const std::string& source, std::string_view from, std::string_view to) {
  std::string changed;
  size_t done = 0;
  for (const PythonLine& line : python_lines(source)) {
    for (const Token& token : line.tokens) {
      if (!token.is(from)) continue;
      const auto start = static_cast<size_t>(token.text.data() - source.data());
      changed += source.substr(done, start - done);
      changed += to;
      done = start + token.text.size();
    }
  }
  return changed + source.substr(done);
}

std::string python_skeleton(const Task& task, const Signature& signature) {
  std::string parameters;
  std::string kept;
  for (const Parameter& parameter : task.parameters) {
    parameters += ", " + parameter.name;
    kept += fmt::format("        self.{0} = {0}\n", parameter.name);
  }
  std::string inputs;
  for (const TensorSpec& input : signature.inputs) inputs += ", " + input.name;
  std::vector<std::string> outputs;
  outputs.reserve(signature.outputs.size());
  for (const TensorSpec& output : signature.outputs) outputs.push_back(output.name);
  return fmt::format(fmt::runtime(kSkeleton), fmt::arg("parameters", parameters),
                     fmt::arg("kept", kept), fmt::arg("inputs", inputs),
                     fmt::arg("outputs", join(outputs, ", ")));
}

std::string with_triton_kernel(const std::string& entry) {
  return std::string(trim(renamed(entry, "ModelNew", "Plain"))) + '\n' + std::string(kTritonKernel);
}

}  // namespace kjudge
