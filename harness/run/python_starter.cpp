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

/// The lines of one statement at the top level, with its blocks.
using Statement = std::vector<PythonLine>;

bool starts_with_any(const PythonLine& line, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return line.tokens[0].is(word); });
}

bool has_token(const PythonLine& line, std::string_view word) {
  return std::ranges::any_of(line.tokens, [&](const Token& token) { return token.is(word); });
}

std::vector<Statement> statements_of(const std::string& source) {
  std::vector<Statement> statements;
  for (const PythonLine& line : python_lines(source)) {
    const bool continues =
        line.depth > 0 || starts_with_any(line, {"elif", "else", "except", "finally"});
    if (statements.empty() || !continues) statements.emplace_back();
    statements.back().push_back(line);
  }
  return statements;
}

/// The name that the line defines, or assigns to as in `name = ` or `name.attribute = `; or "".
std::string_view target_of(const PythonLine& line) {
  const std::vector<Token>& tokens = line.tokens;
  if (tokens.size() > 1 && starts_with_any(line, {"def", "class"})) return tokens[1].text;
  size_t after = 1;
  while (after < tokens.size() && tokens[after].is(".")) after += 2;
  return after < tokens.size() && tokens[after].is("=") ? tokens[0].text : "";
}

/// All but the imports, the functions and classes, and what goes on to change those. The reference
/// has run these statements already, and the entry borrows what they made. Running one again would
/// undo --set, or repeat a change such as `SIZES.append(2)`.
std::vector<Statement> borrowed_statements(const std::string& source) {
  std::vector<Statement> borrowed;
  std::set<std::string_view> own;
  for (const Statement& statement : statements_of(source)) {
    const PythonLine& first = statement.front();
    const auto changes_own = [&](const PythonLine& line) {
      return own.contains(target_of(line)) || has_token(line, "ModelNew");
    };
    if (starts_with_any(first, {"import", "from"}) && !has_token(first, ";")) {
      for (const Token& token : first.tokens) own.insert(token.text);
    } else if (starts_with_any(first, {"def", "class"})) {
      if (!target_of(first).empty()) own.insert(target_of(first));
    } else if (!starts_with_any(first, {"@", "async"}) &&
               std::ranges::none_of(statement, changes_own)) {
      borrowed.push_back(statement);
    }
  }
  return borrowed;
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
  for (const Statement& statement : borrowed_statements(source)) {
    const auto first = static_cast<size_t>(statement[0].tokens[0].text.data() - source.data());
    const size_t start = source.find_last_of("\r\n", first) + 1;  // 0 on the first line
    const size_t end = statement.back().end;
    entry += source.substr(done, start - done);
    if (done == 0)
      entry += "# An entry sees its reference's constants. --set would not reach a copy of them.\n";
    for (const std::string& part : split(source.substr(start, end - start), '\n'))
      entry += "# " + part + '\n';
    entry.pop_back();
    done = end;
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
