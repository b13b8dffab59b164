#include "run/kernel_skeleton.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "protocol/native_signature.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// The skeleton's own names, and those that Python allows and C++ does not.
constexpr std::string_view kTakenNames =
    "BLOCK blockIdx blocks call compute count i int32_t int64_t kj threadIdx "
    "alignas alignof asm auto bitand bitor bool case catch char compl concept const constexpr "
    "decltype default delete do double enum explicit export extern false float friend goto inline "
    "int long mutable namespace new noexcept nullptr operator private protected public register "
    "requires short signed sizeof static struct switch template this throw true typedef typeid "
    "typename union unsigned using virtual void volatile xor";

constexpr std::string_view kForGpu = R"(#ifndef BLOCK
#define BLOCK 256  // --sweep BLOCK=128,256,512 tries others
#endif

namespace {{

__global__ void compute(
    {parameters}) {{
  const int64_t i = blockIdx.x * int64_t{{BLOCK}} + threadIdx.x;
  if (i >= count) return;
  // Write {output}[i] here.
}}

}}  // namespace

kj_status kj_solve(const kj_call* call) {{
{opening}  if (count == 0) return KJ_OK;
  const auto blocks = static_cast<unsigned>((count + BLOCK - 1) / BLOCK);
  compute<<<blocks, BLOCK, 0, kj::stream(call)>>>({arguments});
  return kj::cuda_status(call);
}}
)";

constexpr std::string_view kForHost = R"(kj_status kj_solve(const kj_call* call) {{
{opening}#pragma omp parallel for
  for (int64_t i = 0; i < count; ++i) {{
    // Write {output}[i] here.
  }}
  return KJ_OK;
}}
)";

struct Variable {
  std::string type;
  std::string name;
  std::string value;
};

std::string free_name(std::string name, std::set<std::string>& taken) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  if (!is_identifier(name)) name.insert(0, "layer_");  // as for a Sequential's "0.weight"
  while (!taken.insert(name).second) name += '_';
  return name;
}

bool is_written(const CaseLayout& layout, size_t input) {
  return std::ranges::count(layout.written_inputs, static_cast<int64_t>(input)) > 0;
}

std::string input_name(const CaseLayout& layout, size_t input) {
  const std::vector<std::string>& names = layout.native.argument_names;
  return input < names.size() ? names[input] : layout.inputs[input].name;
}

/// The inputs, the outputs and the parameters.
std::vector<Variable> variables_of(const CaseLayout& layout) {
  const std::vector<std::string> reserved = split(kTakenNames, ' ');
  std::set<std::string> taken(reserved.begin(), reserved.end());
  std::vector<Variable> all;
  for (size_t i = 0; i < layout.inputs.size(); ++i) {
    const std::string_view element = native_type(layout.inputs[i]).element;
    const bool written = is_written(layout, i);
    all.push_back(
        {fmt::format("{}{}*", written ? "" : "const ", element),
         free_name(input_name(layout, i), taken),
         fmt::format("kj::{}input<{}>(call, {})", written ? "written_" : "", element, i)});
  }
  for (size_t i = 0; i < layout.outputs.size(); ++i) {
    const std::string_view element = native_type(layout.outputs[i]).element;
    all.push_back({fmt::format("{}*", element), free_name(layout.outputs[i].name, taken),
                   fmt::format("kj::output<{}>(call, {})", element, i)});
  }
  for (size_t i = 0; i < layout.native.param_names.size(); ++i) {
    all.push_back({"const double", free_name(layout.native.param_names[i], taken),
                   fmt::format("call->params[{}]", i)});
  }
  return all;
}

/// --backward and another reference both move the tensors, and a kernel would read the wrong ones.
std::string count_guard(const CaseLayout& layout) {
  return fmt::format(
      "  if (call->n_inputs != {} || call->n_outputs != {})\n"
      "    return kj_report(call, KJ_UNSUPPORTED,\n"
      "                     \"it expects other tensors; check the problem and --backward\");\n",
      layout.inputs.size(), layout.outputs.size());
}

/// --dtype casts every floating-point tensor alike, so the first tells.
std::string dtype_guard(const CaseLayout& layout) {
  for (const auto& [side, tensors] :
       {std::pair("inputs", &layout.inputs), std::pair("outputs", &layout.outputs)}) {
    const auto found = std::ranges::find_if(*tensors, [](const TensorLayout& one) {
      return one.element_bytes > 1 && one.dtype.find("float") != std::string::npos;
    });
    if (found == tensors->end()) continue;
    return fmt::format(
        "  if (call->{}[{}].dtype != {})\n"
        "    return kj_report(call, KJ_UNSUPPORTED, \"it takes {} only\");\n",
        side, found - tensors->begin(), native_type(*found).constant, found->dtype);
  }
  return "";
}

std::string describe_tensor(const TensorLayout& tensor) {
  return fmt::format("{} [{}]", tensor.dtype, fmt::join(tensor.shape, ", "));
}

}  // namespace

std::string describe_call(const CaseLayout& layout) {
  std::vector<std::string> lines;
  const size_t arguments = layout.arguments().size();
  for (size_t i = 0; i < layout.inputs.size(); ++i) {
    const TensorLayout& input = layout.inputs[i];
    std::string line = fmt::format("inputs[{}] is {}{}: {}", i, i < arguments ? "" : "the weight ",
                                   input_name(layout, i), describe_tensor(input));
    if (input_name(layout, i) != input.name) line += ", called " + input.name + " in messages";
    if (!input.is_row_major()) {
      line += fmt::format(", with the strides [{}] in call->input_strides[{}]",
                          fmt::join(input.strides, ", "), i);
    }
    if (is_written(layout, i)) line += "; write to it as the reference does";
    lines.push_back(std::move(line));
  }
  for (size_t i = 0; i < layout.outputs.size(); ++i) {
    lines.push_back(fmt::format("outputs[{}] is {}: {}", i, layout.outputs[i].name,
                                describe_tensor(layout.outputs[i])));
  }
  for (size_t i = 0; i < layout.native.params.size(); ++i) {
    lines.push_back(fmt::format("params[{}] is {}, such as {}", i, layout.native.param_names.at(i),
                                layout.native.params[i]));
  }
  if (!layout.native.fixed_values.empty())
    lines.emplace_back("\nNo call carries these, so build in those that the kernel needs:");
  for (const std::string& value : layout.native.fixed_values) lines.push_back(printable(value));
  return join(lines, "\n");
}

std::string kernel_skeleton(const CaseLayout& layout, bool for_gpu) {
  /// A kernel's arguments may take 4 KiB, and a model with many weights needs many kernels anyway.
  constexpr size_t kMostArguments = 32;
  native_signature(layout);
  const std::vector<Variable> variables = variables_of(layout);
  const size_t first_output = layout.inputs.size();
  std::string opening = count_guard(layout) + dtype_guard(layout);
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  bool has_halves = false;
  for (size_t i = 0; i < variables.size(); ++i) {
    const auto& [type, name, value] = variables[i];
    const bool passed = variables.size() <= kMostArguments || i == 0 || i == first_output;
    opening +=
        fmt::format("  {}{} {} = {};\n", passed ? "" : "[[maybe_unused]] ", type, name, value);
    has_halves |= type.find("kj::") != std::string::npos;
    if (!passed) continue;
    parameters.push_back(fmt::format("{} {}", type, name));
    arguments.push_back(name);
  }
  opening += "  const int64_t count = kj_elements(&call->outputs[0]);\n";
  parameters.emplace_back("int64_t count");
  arguments.emplace_back("count");
  return fmt::format("#include <{}>\n\n", has_halves ? "kjudge_dtypes.h" : "kjudge.h") +
         fmt::format(fmt::runtime(for_gpu ? kForGpu : kForHost), fmt::arg("opening", opening),
                     fmt::arg("output", variables.at(first_output).name),
                     fmt::arg("parameters", join(parameters, ",\n    ")),
                     fmt::arg("arguments", join(arguments, ", ")));
}

}  // namespace kjudge
