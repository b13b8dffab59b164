#include "formats/reference_sizes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>

#include "code/reference_code.hpp"
#include "problem/config.hpp"
#include "problem/json_values.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/typed_json.hpp"

namespace kjudge {
namespace {

using nlohmann::json;

constexpr int kConfigVersion = 1;

/// A value goes into the reference's source, between quotes.
void check_value(const std::string& name, const std::string& value) {
  const std::string folded = caseless_name(value);
  if (is_identifier(value) || folded == "-inf" || folded == "-infinity") return;
  if (value.starts_with("torch.") && is_identifier(value.substr(6))) return;
  // Numbers and their tuples and lists are JSON, once the brackets are square.
  std::string literal = value;
  std::erase(literal, '_');  // as in 50_257
  std::string as_json = literal;
  std::ranges::replace(as_json, '(', '[');
  std::ranges::replace(as_json, ')', ']');
  if (as_json.ends_with(",]")) as_json.erase(as_json.size() - 2, 1);
  const bool has_words = literal.find_first_not_of("0123456789eE+-.,()[] ") != std::string::npos;
  if (has_words || !json::accept(as_json)) {
    throw UsageError(fmt::format("{} cannot be {}; {}", name, in_quotes(value),
                                 value.find('=') == std::string::npos
                                     ? "give a number, a word, or sizes such as (64,128)"
                                     : "give each constant by itself, as in --set M=8 --set N=16"));
  }
}

std::string value_text(const json& value, const std::string& name) {
  if (value.is_string()) return std::string(trim(value.get_ref<const std::string&>()));
  if (value.is_boolean()) return value.get<bool>() ? "True" : "False";
  if (value.is_number()) return fmt::format("{}", read_number(value, name));
  if (!value.is_array() || value.empty())
    wrong_kind(in_quotes(name), value, "a number, a word, or a list of sizes");
  std::vector<std::string> sizes;
  for (const json& size : value) sizes.push_back(std::to_string(read_size(size)));
  return fmt::format("({}{})", join(sizes, ","), sizes.size() == 1 ? "," : "");
}

std::vector<Workload> read_case(const ModelSpec& model, const json& object) {
  check_keys(object, "a reference's case", {"set"});
  const json& set = required(object, "set");
  if (!set.is_object() || set.empty())
    wrong_kind("\"set\"", set, R"(the reference's constants, like {"N": [1024, 4096]})");
  std::vector<Alternatives> constants;
  for (const auto& [name, values] : set.items()) {
    if (values.empty()) wrong_kind(in_quotes(name), values, "a value, or a list of values");
    Alternatives& one = constants.emplace_back(Alternatives{name});
    for (const json& value : values.is_array() ? values : json::array({values}))
      one.values.push_back(value_text(value, name));
  }
  return resized_workloads(model, constants);
}

std::vector<Workload> read_cases(const ModelSpec& model, const std::string& problem,
                                 const json& root) {
  check_version(root, kConfigVersion);
  check_keys(root, "a reference's config", {"cases", "task", "name", "schema_version", "$schema"});
  if (const auto task = root.find("task"); task != root.end()) {
    if (!task->is_string()) wrong_kind("\"task\"", *task, "the reference's name");
    if (fold_name(task->get<std::string>()) != fold_name(problem)) {
      throw UsageError(
          fmt::format("it is a config for {}, but the reference is {}; change or remove \"task\"",
                      in_quotes(task->get<std::string>()), in_quotes(problem)));
    }
  }
  const json& cases = required(root, "cases");
  if (!cases.is_array() || cases.empty())
    wrong_kind("\"cases\"", cases, R"(a list, like [{"set": {"N": 1024}}])");
  std::vector<Workload> workloads;
  for (size_t index = 0; index < cases.size(); ++index) {
    try {
      std::ranges::move(read_case(model, cases[index]), std::back_inserter(workloads));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("case {}: {}", index + 1, error.what()));
    }
    if (workloads.size() > kMaxSetCombinations)
      throw UsageError(
          fmt::format("it gives more cases than the limit of {}", kMaxSetCombinations));
  }
  return workloads;
}

}  // namespace

std::string with_value(std::string_view source, const std::string& name, const std::string& value) {
  check_value(name, value);
  return with_constant(
      source, name,
      fmt::format("__import__('kjudge_torch.constants').constants.converted('{0}', {0}, '{1}')",
                  name, value));
}

std::vector<Workload> resized_workloads(const ModelSpec& model,
                                        const std::vector<Alternatives>& constants) {
  if (model.file.source.size() > kMaxResizedSourceBytes) {
    throw UsageError(fmt::format("constants can be set in a reference of at most {}",
                                 format_bytes(kMaxResizedSourceBytes)));
  }
  std::vector<Workload> workloads;
  for (const Combination& combination : combinations("--set", constants, kMaxSetCombinations)) {
    Workload& workload = workloads.emplace_back(
        Workload{.id = describe_combination(combination), .details = model.file.source});
    for (const auto& [name, value] : combination) {
      workload.details = with_value(workload.details, name, value);
      workload.settings[name] = value;
    }
  }
  return workloads;
}

std::vector<Workload> read_resized_workloads(const ModelSpec& model, const std::string& problem,
                                             const fs::path& config) {
  const std::string place = printable(config.string());
  const json root = parse_typed_json(read_file(config, kMaxConfigBytes), kMaxConfigDepth,
                                     [&](const JsonPath&) { return std::string(place); });
  try {
    return read_cases(model, problem, root);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", place, error.what()));
  }
}

}  // namespace kjudge
