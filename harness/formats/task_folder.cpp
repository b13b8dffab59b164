#include "formats/task_folder.hpp"

#include "problem/contract.hpp"
#include "submission/submission_files.hpp"
#include "support/sha256.hpp"

namespace kjudge {
namespace {

constexpr const char* kContractFile = "task.json";

std::string if_present(const fs::path& file) {
  std::error_code ignored;
  return fs::exists(file, ignored) ? file : "";
}

std::vector<ModuleSpec> find_modules(const fs::path& folder) {
  std::vector<ModuleSpec> modules;
  for (const std::string device : {"cpu", "cuda"}) {
    for (const std::string role : {"reference", "baseline", "optimized", "starter"}) {
      // One reference serves both devices.
      const char* extension = device == "cuda" && role != "reference" ? ".cu" : ".cpp";
      ModuleSpec module{role, device, if_present(item_named(folder, role + extension))};
      if (role == "reference" && module.source.empty()) {
        module.source = if_present(item_named(folder, "reference.py"));
        module.in_python = !module.source.empty();
      }
      if (module.source.empty())
        module.library = if_present(folder / "prebuilt" / device / (role + ".so"));
      if (!module.source.empty() || !module.library.empty()) modules.push_back(std::move(module));
    }
  }
  return modules;
}

}  // namespace

bool is_task_folder(const fs::path& folder) {
  return !if_present(item_named(folder, kContractFile)).empty();
}

ProblemSpec read_task_folder(const fs::path& folder) {
  const fs::path file = item_named(folder, kContractFile);
  const std::string text = read_file(file, kMaxContractBytes);
  Task task = parse_contract(text, file);
  const std::string name = task.name;
  return {.name = name,
          .contract = std::move(task),
          .modules = find_modules(folder),
          .contract_sha256 = sha256(text),
          .peer = if_present(fs::absolute(item_named(folder, "peer.py")).lexically_normal()),
          .config_file = item_named(folder, "config.json"),
          .arguments = {(folder.native().starts_with('-') ? "." / folder : folder) / ""},
          .private_folder = folder};
}

ProblemFormat task_folder_format() {
  return {
      // With a reference named, the folder is an entrant's, and a task.json in it means nothing.
      [](const ProblemQuery& query) {
        return query.reference.empty() && !query.path.empty() && is_task_folder(query.path);
      },
      [](const ProblemQuery& query) { return read_task_folder(query.path); }};
}

}  // namespace kjudge
