#include "problem/case.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

void check_shape(const Task& task, const Shape& shape) {
  if (shape.size() < task.min_rank || shape.size() > task.max_rank) {
    const std::string ranks = task.min_rank == task.max_rank
                                  ? std::to_string(task.min_rank)
                                  : fmt::format("{} to {}", task.min_rank, task.max_rank);
    throw UsageError(fmt::format("the shape has rank {}, but {} takes rank {}: {}", shape.size(),
                                 task.name, ranks, task.axes));
  }
  check_sizes(shape);
}

}  // namespace

void check_sizes(const Shape& shape) {
  int64_t product = 1;
  for (const int64_t size : shape) {
    if (size < 0) throw UsageError(fmt::format("the shape has a negative size, {}", size));
    // A zero must not hide the other sizes, which kernels multiply too.
    if (__builtin_mul_overflow(product, std::max<int64_t>(size, 1), &product) ||
        product > kMaxElements) {
      throw UsageError(fmt::format("the shape {} overflows: its sizes may multiply to 2^56 at most",
                                   format_shape(shape)));
    }
  }
}

void check_dtype(const Task& task, kj_dtype dtype) {
  if (std::ranges::count(task.dtypes, dtype) != 0) return;
  std::vector<std::string> names;
  for (const kj_dtype taken : task.dtypes) names.emplace_back(dtype_name(taken));
  throw UsageError(fmt::format("{} does not take dtype {}; it takes {}", task.name,
                               dtype_name(dtype), join(names, ", ")));
}

Geometry case_geometry(const Task& task, const Case& spec) {
  check_shape(task, spec.shape);
  for (size_t i = 0; i < task.parameters.size(); ++i) {
    const Parameter& parameter = task.parameters[i];
    if (!parameter.valid(spec.params.at(i))) {
      throw UsageError(fmt::format("{} is {}, but must be {}", parameter.name, spec.params[i],
                                   parameter.requirement));
    }
  }
  check_dtype(task, spec.dtype);
  if (std::ranges::count(task.outside_contract, spec.distribution) != 0) {
    throw UsageError(fmt::format("the distribution \"{}\" gives inputs outside the contract of {}",
                                 distribution_name(spec.distribution), task.name));
  }
  return task.geometry(spec.shape, spec.params, spec.dtype);
}

InputRecipe input_recipe(const Geometry& geometry, const Case& spec, size_t input, uint64_t seed) {
  const TensorSpec& tensor = geometry.signature.inputs.at(input);
  InputRecipe recipe{.distribution = spec.distribution,
                     .seed = seed,
                     .input = static_cast<int32_t>(input),
                     .elements = tensor.elements(),
                     .lines = geometry.lines,
                     .dtype = tensor.dtype};
  if (geometry.fixed_distributions.contains(input))
    recipe.distribution = geometry.fixed_distributions.at(input);
  if (geometry.ranges.contains(input)) recipe.range = geometry.ranges.at(input);
  return recipe;
}

std::string describe_case(const Task& task, const Case& spec) {
  std::string id = format_shape(spec.shape);
  for (size_t i = 0; i < task.parameters.size(); ++i) {
    if (spec.params[i] == task.parameters[i].default_value) continue;
    id += fmt::format("-{}={}", task.parameters[i].name, spec.params[i]);
  }
  if (spec.distribution != Distribution::kNormal) {
    id += fmt::format("-{}", distribution_name(spec.distribution));
  }
  if (spec.dtype != default_dtype(task)) id += fmt::format("-{}", dtype_name(spec.dtype));
  return id;
}

Shape parse_shape(std::string_view text) {
  constexpr size_t kMaxShapeBytes = 1000;
  std::string_view inner = trim(text);
  if (inner.size() > kMaxShapeBytes) {
    throw UsageError(fmt::format("the shape {} is longer than the limit of {} bytes",
                                 in_quotes(text), kMaxShapeBytes));
  }
  if (inner.starts_with('[') && inner.ends_with(']')) inner = inner.substr(1, inner.size() - 2);
  std::string sizes(inner);
  for (const std::string_view times : {"x", "X", "×"}) {
    for (size_t at = 0; (at = sizes.find(times)) != std::string::npos;) {
      sizes.replace(at, times.size(), ",");
    }
  }
  const bool has_commas = inner.find(',') != std::string_view::npos;
  if (has_commas && sizes != inner) {
    throw UsageError(fmt::format(
        "{} mixes separators; write sizes with no commas in them, like 1024x64", in_quotes(text)));
  }
  Shape shape;
  for (const std::string& part : split(sizes + ',', ',')) {
    const std::string_view digits = trim(part);
    if (has_commas && !shape.empty() && digits.size() == 3 && digits.starts_with('0')) {
      throw UsageError(
          fmt::format("{} seems to have a comma inside a size; write sizes with none, like 1024x64",
                      in_quotes(text)));
    }
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), shape.emplace_back());
    if (error == std::errc::result_out_of_range) {
      throw UsageError(fmt::format("the size {} overflows", in_quotes(digits)));
    }
    if (error != std::errc() || end != digits.end()) {
      throw UsageError(
          fmt::format("{} is not a shape; write whole sizes, like 32x64x56x56", in_quotes(text)));
    }
  }
  return shape;
}

kj_dtype parse_dtype(std::string_view name) {
  const std::string folded = fold_name(name);
  if (folded == "half" || folded == "fp16") return KJ_FLOAT16;
  if (folded == "bf16") return KJ_BFLOAT16;
  if (folded == "float" || folded == "fp32") return KJ_FLOAT32;
  return static_cast<kj_dtype>(find_name("dtype", name, {kDtypeNames.begin(), kDtypeNames.end()}));
}

Distribution parse_distribution(std::string_view name) {
  return static_cast<Distribution>(
      find_name("distribution", name, {kDistributionNames.begin(), kDistributionNames.end()}));
}

size_t find_parameter(const Task& task, std::string_view name) {
  std::vector<std::string> names;
  for (const Parameter& parameter : task.parameters) names.push_back(parameter.name);
  return find_name(task.name + " parameter", name, names);
}

std::optional<double> parse_number(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

}  // namespace kjudge
