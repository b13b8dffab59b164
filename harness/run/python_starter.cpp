#include "run/python_starter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <vector>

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


class Copy(torch.autograd.Function):
    @staticmethod
    def forward(context, answer):
        source, count = answer.contiguous(), answer.numel()
        target = torch.empty_like(source)
        copy_kernel[(triton.cdiv(count, 1024),)](source, target, count, BLOCK=1024)
        return target

    @staticmethod
    def backward(context, gradient):  # only --backward calls it
        return gradient


def copied(answer):
    if isinstance(answer, (list, tuple)):
        return [copied(one) for one in answer]
    if not isinstance(answer, torch.Tensor) or answer.numel() == 0:
        return answer
    return Copy.apply(answer)


class ModelNew(Plain):
    """PyTorch does the work, and the kernel only copies its answer. Move the work into the kernel."""

    def forward(self, *inputs):
        return copied(super().forward(*inputs))
)";

/// The assignments at the top level, but not of a name that the file goes on to change.
std::vector<PythonLine> constant_lines(const std::string& source) {
  std::vector<PythonLine> constants;
  std::set<std::string_view> changed;
  bool in_definition = false;
  for (const PythonLine& line : python_lines(source)) {
    const Token& first = line.tokens.front();
    if (line.depth == 0) in_definition = first.is("def") || first.is("class");
    if (in_definition || !first.is_name() || line.tokens.size() < 3) continue;
    const Token& second = line.tokens[1];
    const bool opens_block =
        first.is("try") || first.is("except") || first.is("else") || first.is("finally");
    if (line.depth == 0 && !opens_block && (second.is("=") || second.is(",") || second.is(":"))) {
      constants.push_back(line);
    } else {
      changed.insert(first.text);
    }
  }
  std::erase_if(constants, [&](const PythonLine& line) {
    const auto targets = std::ranges::find(line.tokens, "=", &Token::text);
    return std::any_of(line.tokens.begin(), targets,
                       [&](const Token& token) { return changed.contains(token.text); });
  });
  return constants;
}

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

std::string entry_from_reference(const std::string& reference) {
  const std::string source = renamed(reference, "Model", "ModelNew");
  std::string entry;
  size_t done = 0;
  for (const PythonLine& line : constant_lines(source)) {
    const auto start = static_cast<size_t>(line.tokens.front().text.data() - source.data());
    entry += source.substr(done, start - done);
    if (done == 0)
      entry += "# An entry sees its reference's constants. --set would not reach a copy of them.\n";
    for (const std::string& part : split(source.substr(start, line.end - start), '\n'))
      entry += "# " + part + '\n';
    entry.pop_back();
    done = line.end;
  }
  return entry + source.substr(done);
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
