#include "helpers.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/wait.h>

#include "formats/catalog.hpp"
#include "record/record_json.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge::testing {
namespace {

fs::path shared_folder() {
  fs::path folder = fs::path(KJUDGE_BINARY_DIR) / "tests/judged";
  fs::create_directories(folder);
  return folder;
}

const Catalog& builtin_tasks() {
  static const Catalog catalog;
  return catalog;
}

/// In CI a skipped test would pass unnoticed for good, so there only a GPU's test may skip, and
/// only for want of a GPU. This makes any other skip a failure.
class SkipsFailInCi : public ::testing::EmptyTestEventListener {
  void OnTestEnd(const ::testing::TestInfo& test) override {
    if (!test.result()->Skipped() || environment_value("CI") != "true") return;
    const std::string name = test.name();  // the same rule as the label gpu in labels.cmake
    const bool needs_gpu = name.ends_with("/cuda") || name.find("/cuda_") != std::string::npos;
    if (needs_gpu && !unavailable("cuda").empty()) return;
    ADD_FAILURE() << "With CI=true, only a test that needs a GPU may skip. Install what this one "
                     "lacks, or if that is a GPU, give it the parameter \"cuda\".";
  }
};

[[maybe_unused]] const bool kListening =
    (::testing::UnitTest::GetInstance()->listeners().Append(new SkipsFailInCi), true);

}  // namespace

fs::path source_path(const std::string& relative) { return fs::path(KJUDGE_SOURCE_DIR) / relative; }
fs::path kjudge_path() { return fs::path(KJUDGE_BINARY_DIR) / "kjudge"; }

::testing::AssertionResult has(std::string_view text, std::string_view part) {
  if (text.find(part) != std::string_view::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "\"" << part << "\" is not in:\n" << text;
}

std::string usage_error(const std::function<void()>& action) {
  try {
    action();
  } catch (const UsageError& error) {
    return error.what();
  }
  return "no error";
}

std::string unavailable(const std::string& device) {
  if (device == "cpu") return "";
  // Where the driver has a GPU, a worker that fails is a failed test and not a skipped one.
  void* driver = ::dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) return "no NVIDIA driver";
  auto* initialise = reinterpret_cast<int (*)(unsigned)>(::dlsym(driver, "cuInit"));
  if (initialise == nullptr || initialise(0) != 0) return "no GPU";
  const bool built = fs::exists(fs::path(KJUDGE_BINARY_DIR) / "lib/kjudge/libkjudge_cuda.so");
  return built ? "" : "built without CUDA";
}

std::string pytorch_unavailable(const std::string& device) {
  const std::string probe = fmt::format(
      "python3 -c 'import importlib.util as u; assert u.find_spec(\"torch\"){}' 2>/dev/null",
      device == "cuda" ? "; assert u.find_spec(\"triton\")" : "");
  if (std::string why = unavailable(device); !why.empty()) return why;
  return std::system(probe.c_str()) == 0 ? "" : "python3 has no PyTorch for this device";
}

std::string sandbox_unavailable() {
  const char* probe = "bwrap --unshare-all --ro-bind / / --proc /proc true 2>/dev/null";
  return std::system(probe) == 0 ? "" : "bubblewrap is missing, or may not make namespaces";
}

std::string directive(const std::string& relative, const std::string& name) {
  for (const std::string& line :
       split(read_file(source_path("tests/submissions/" + relative), SIZE_MAX), '\n')) {
    const size_t at = line.find(' ' + name + ": ");
    if (at <= 2) return line.substr(at + name.size() + 3);
  }
  return "";
}

void InFolder::write(const std::string& name, std::string_view content) const {
  fs::create_directories(path(name).parent_path());
  write_file_atomically(path(name), content);
}

std::string InFolder::read(const std::string& name) const {
  return try_read_file(path(name)).value_or("");
}

Ran InFolder::shell(const std::string& script) const {
  write(".script",
        fmt::format("export KJUDGE={} KJUDGE_CACHE_DIR=$PWD/cache KJUDGE_LOCK_DIR=$PWD\n{}\n",
                    shell_quote(kjudge_path().string()), script));
  const std::string command = fmt::format("cd {} && bash .script >.out 2>.err </dev/null",
                                          shell_quote(folder_.path().string()));
  const int status = std::system(command.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read(".out"),
          read(".err")};
}

Record InFolder::judged(const std::string& arguments, Ran* ran) const {
  fs::remove(path("record.json"));
  const Ran outcome = kjudge(arguments + " --json record.json");
  if (ran != nullptr) *ran = outcome;
  if (!fs::exists(path("record.json")))
    throw std::runtime_error("no record was written: " + outcome.err);
  return parse_record(read("record.json"));
}

Record InFolder::judged_with_shared_cache(const std::string& arguments, Ran* ran) const {
  if (!fs::is_symlink(path("cache"))) fs::create_directory_symlink(shared_folder(), path("cache"));
  return judged(arguments, ran);
}

std::string InFolder::submission_for(const std::string& device, const std::string& relative) {
  const fs::path source = source_path("tests/submissions/" + relative);
  if (device == "cpu" || source.extension() != ".cpp") return shell_quote(source.string());
  const fs::path wrapper = shared_folder() / source.filename().replace_extension(".cu");
  const std::string text = fmt::format("#include \"{}\"\n", source.string());
  if (try_read_file(wrapper) != text) write_file_atomically(wrapper, text);
  return shell_quote(wrapper.string());
}

Words verdicts(const Record& record) {
  Words names;
  for (const Result& result : record.results) names.emplace_back(verdict_name(result.verdict));
  return names;
}

Words task_names() {
  Words names;
  for (const ProblemPtr& task : builtin_tasks().tasks()) names.push_back(task->name);
  return names;
}

ProblemPtr find_problem(std::string_view name) { return builtin_tasks().find(name); }
const Task& find_task(std::string_view name) { return contract_of(*find_problem(name)); }

std::string ByName::clean(std::string name) {
  for (char& letter : name)
    letter = std::isalnum(static_cast<unsigned char>(letter)) != 0 ? letter : '_';
  return name;
}

uint64_t test_seed() {
  const std::string text = environment_value("KJUDGE_TEST_SEED");
  return text.empty() ? 1 : std::stoull(text);
}

}  // namespace kjudge::testing
