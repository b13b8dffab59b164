#include "problem/config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "problem/json_values.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"
#include "support/typed_json.hpp"

namespace kjudge {
namespace {

using nlohmann::json;

constexpr int kConfigVersion = 1;

Shape read_shape(const json& value) {
  if (value.is_string()) return parse_shape(value.get_ref<const std::string&>());
  if (!value.is_array()) wrong_kind("\"shape\"", value, "a list of sizes, like [32, 64]");
  Shape shape;
  for (const json& size : value) shape.push_back(read_size(size));
  return shape;
}

Params read_params(const Task& task, const json& object) {
  if (!object.is_object()) wrong_kind("\"params\"", object, "an object, like {\"eps\": 0.001}");
  Params params = default_params(task);
  std::set<size_t> given;
  for (const auto& entry : object.items()) {
    const size_t index = find_parameter(task, entry.key());
    if (!given.insert(index).second) {
      throw UsageError(fmt::format("the parameter {} is repeated", task.parameters[index].name));
    }
    params[index] = read_number(entry.value(), task.parameters[index].name);
  }
  return params;
}

Tolerance read_tolerance(const json& object) {
  check_keys(object, "\"tolerance\"", {"scale", "rtol", "atol"});
  if (object.empty()) throw UsageError("\"tolerance\" is empty; give scale, rtol or atol");
  const auto read = [&](const char* key) {
    const json* value = member(object, key);
    const double number = value == nullptr ? 0 : read_number(*value, key);
    if (!std::isfinite(number) || number < 0) wrong_kind(key, *value, "finite and not negative");
    return number;
  };
  return {read("scale"), read("rtol"), read("atol")};
}

std::vector<std::string> read_suites(const json& value) {
  if (value.is_array() && value.size() > kMaxCaseSuites) {
    throw UsageError(fmt::format("\"suites\" has {} names, more than the limit of {}", value.size(),
                                 kMaxCaseSuites));
  }
  std::vector<std::string> suites;
  for (const json& name : value.is_array() ? value : json::array({value})) {
    suites.push_back(read_name(name, "a suite"));
  }
  if (suites.empty()) throw UsageError("\"suites\" is empty, so the case would never run");
  return suites;
}

/// The settings that a case may have, and that the file may give to all its cases.
void read_settings(const Task& task, const json& object, Case& spec) {
  if (const json* value = member(object, "params")) spec.params = read_params(task, *value);
  if (const json* value = member(object, "dtype")) {
    spec.dtype = parse_dtype(read_name(*value, "\"dtype\""));
  }
  if (const json* value = member(object, "distribution")) {
    spec.distribution = parse_distribution(read_name(*value, "\"distribution\""));
  }
  if (const json* value = member(object, "tolerance")) spec.tolerance = read_tolerance(*value);
  if (const json* value = member(object, "suites")) spec.suites = read_suites(*value);
}

/// The id stays empty unless the case has a name.
Case read_case(const Task& task, const json& object, Case spec) {
  check_keys(object, "the case",
             {"name", "shape", "params", "dtype", "distribution", "tolerance", "suites", "hidden"});
  const json* shape = member(object, "shape");
  if (shape == nullptr) throw UsageError(fmt::format("\"shape\" is missing; give {}", task.axes));
  spec.shape = read_shape(*shape);
  if (const json* name = member(object, "name")) spec.id = read_name(*name, "\"name\"");
  spec.hidden = read_flag(object, "hidden");
  read_settings(task, object, spec);
  case_geometry(task, spec);
  return spec;
}

/// Counts from 1, as people do.
std::string case_place(std::string_view list, size_t index) {
  return fmt::format("{} {}", list == "checks" ? "check" : "case", index + 1);
}

void read_list(const Task& task, const json& root, const char* key, const Case& defaults,
               Config& config) {
  const json* list = member(root, key);
  if (list == nullptr) return;
  if (!list->is_array()) wrong_kind(in_quotes(key), *list, "a list, like [{\"shape\": [8, 16]}]");
  if (config.cases.size() + list->size() > kMaxConfigCases) {
    throw UsageError(fmt::format("there are more cases than the limit of {}", kMaxConfigCases));
  }
  for (size_t index = 0; index < list->size(); ++index) {
    const json& entry = (*list)[index];
    try {
      Case spec = read_case(task, entry, defaults);
      if (!spec.id.empty() && std::ranges::count(config.cases, spec.id, &Case::id) != 0) {
        throw UsageError("another case has the same name");
      }
      config.cases.push_back(std::move(spec));
    } catch (const UsageError& error) {
      std::string place = case_place(key, index);
      if (entry.contains("name") && entry["name"].is_string()) {
        place += fmt::format(" ({})", in_quotes(entry["name"].get<std::string>()));
      }
      throw UsageError(fmt::format("{}: {}", place, error.what()));
    }
  }
}

void name_the_unnamed(const Task& task, Config& config) {
  std::set<std::string> taken;
  for (const Case& spec : config.cases) taken.insert(spec.id);
  std::map<std::string, int> copies;
  for (Case& spec : config.cases) {
    if (!spec.id.empty()) continue;
    const std::string plain = describe_case(task, spec);
    for (spec.id = plain; !taken.insert(spec.id).second;) {
      spec.id = fmt::format("{}.{}", plain, ++copies[plain] + 1);
    }
  }
}

Config read_config(const json& root, std::optional<kj_dtype> dtype, const FindTask& find_task) {
  check_version(root, kConfigVersion);
  check_keys(root, "the config",
             {"task", "cases", "checks", "name", "dtype", "distribution", "tolerance", "suites",
              "schema_version", "$schema"});
  const json* named = member(root, "task");
  if (named == nullptr) throw UsageError("\"task\" is missing; `kjudge list` names the tasks");
  if (const json* name = member(root, "name")) read_name(*name, "\"name\"");

  Config config;
  const Task& task = find_task(read_name(*named, "\"task\""));
  Case defaults;
  defaults.params = default_params(task);
  defaults.dtype = dtype.value_or(default_dtype(task));
  defaults.suites = {"full", "quick"};
  read_settings(task, root, defaults);
  defaults.timed = false;
  read_list(task, root, "checks", defaults, config);
  defaults.timed = true;
  read_list(task, root, "cases", defaults, config);
  if (config.cases.empty()) {
    throw UsageError(R"(there are no cases; add "cases": [{"shape": [...]}])");
  }
  if (const size_t count = suite_names(config).size(); count > kMaxConfigSuites) {
    throw UsageError(
        fmt::format("there are {} suites, more than the limit of {}", count, kMaxConfigSuites));
  }
  // First, or the ".2" of a visible case would show that a hidden one has its shape.
  std::ranges::stable_sort(config.cases, {}, &Case::hidden);
  name_the_unnamed(task, config);
  return config;
}

}  // namespace

Config parse_config(const std::string& text, const std::string& file_name,
                    std::optional<kj_dtype> dtype, const FindTask& find_task) {
  const auto place = [&](const JsonPath& path) {
    std::string where = printable(file_name);
    if (path.size() < 2) return where;
    const auto* list = std::get_if<std::string>(path.data());
    const auto* index = std::get_if<size_t>(&path[1]);
    const bool in_case =
        list != nullptr && index != nullptr && (*list == "cases" || *list == "checks");
    return in_case ? where + ": " + case_place(*list, *index) : where;
  };
  const json root = parse_typed_json(text, kMaxConfigDepth, place);
  try {
    Config config = read_config(root, dtype, find_task);
    config.name = file_name;
    config.sha256 = sha256(text);
    return config;
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", place({}), error.what()));
  }
}

Config load_config(const fs::path& path, std::optional<kj_dtype> dtype, const FindTask& find_task) {
  return parse_config(read_file(path, kMaxConfigBytes), path.string(), dtype, find_task);
}

std::vector<std::string> suite_names(const Config& config) {
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (const Case& spec : config.cases) {
    for (const std::string& suite : spec.suites) {
      if (seen.insert(suite).second) names.push_back(suite);
    }
  }
  return names;
}

}  // namespace kjudge
