#include "submission/compiler_output.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <memory>

#include "support/text.hpp"

namespace kjudge {
namespace {

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string demangle(const std::string& name) {
  constexpr size_t kNameWidth = 200;
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
  constexpr std::string_view kNoise = "(anonymous namespace)::";
  std::string text = plain ? plain.get() : name;
  for (size_t at = 0; (at = text.find(kNoise, at)) != std::string::npos;)
    text.erase(at, kNoise.size());
  return shorten(text, kNameWidth);
}

/// Sets `value` to the number before `unit`, if the line has it.
void read_figure(const std::string& line, std::string_view unit, int64_t& value) {
  const size_t end = line.find(unit);
  if (end == std::string::npos || end == 0) return;
  value = std::strtoll(line.c_str() + line.rfind(' ', end - 1) + 1, nullptr, 10);
}

int64_t generation(std::string_view architecture) {
  const size_t digits = std::min(architecture.find('_') + 1, architecture.size());
  return std::strtoll(std::string(architecture.substr(digits)).c_str(), nullptr, 10);
}

bool is_statistic(const std::string& line) {
  return line.starts_with("ptxas info") || contains(line, " bytes stack frame, ");
}

}  // namespace

std::vector<KernelResources> kernel_resources(std::string_view printed,
                                              std::string_view architecture) {
  std::map<int64_t, std::vector<KernelResources>> by_generation;
  KernelResources* kernel = nullptr;
  std::string symbol;
  bool own_frame = false;  // functions that a kernel calls report their frames too
  for (const std::string& line : split(printed, '\n')) {
    if (!is_statistic(line)) continue;
    if (const auto parts = split(line, '\'');
        contains(line, "Compiling entry") && parts.size() >= 4) {
      symbol = parts[1];
      kernel = &by_generation[generation(parts[3])].emplace_back();
      kernel->name = demangle(symbol);
    }
    if (kernel == nullptr) continue;
    if (contains(line, "Function properties for ")) own_frame = line.ends_with(' ' + symbol);
    if (own_frame) read_figure(line, " bytes spill stores", kernel->spill_store_bytes);
    if (own_frame) read_figure(line, " bytes spill loads", kernel->spill_load_bytes);
    read_figure(line, " registers", kernel->registers);
    read_figure(line, " bytes smem", kernel->shared_bytes);
  }
  const auto newer = by_generation.upper_bound(generation(architecture));
  if (newer == by_generation.begin()) return {};
  return std::prev(newer)->second;
}

std::string first_messages(std::string_view printed) {
  constexpr ptrdiff_t kMostLines = 30;
  constexpr ptrdiff_t kContextLines = 3;
  constexpr size_t kLineWidth = 400;
  std::vector<std::string> lines = split(printed, '\n');
  std::erase_if(lines,
                [](const std::string& line) { return is_statistic(line) || trim(line).empty(); });
  const auto error = std::ranges::find_if(lines, [](const std::string& line) {
    return contains(line, "error:") || contains(line, "error #");
  });
  if (error != lines.end() && error - lines.begin() > kMostLines / 2) {
    lines.erase(lines.begin(), error - kContextLines);
    lines.insert(lines.begin(), "[...]");
  }
  if (std::ssize(lines) > kMostLines) {
    lines.resize(kMostLines);
    lines.emplace_back("[...]");
  }
  for (std::string& line : lines) line = shorten(line, kLineWidth);
  return join(lines, "\n");
}

std::vector<std::string> prerequisites(std::string_view makefile) {
  std::vector<std::string> paths(1);
  for (size_t at = std::min(makefile.find(": "), makefile.size()) + 1;
       at < makefile.size() && makefile[at] != '\n'; ++at) {
    const std::string_view two = makefile.substr(at, 2);
    if (two == "\\ " || two == "\\#" || two == "$$") {
      paths.back() += makefile[++at];
    } else if (two == "\\\n" || makefile[at] == ' ') {
      at += two == "\\\n" ? 1U : 0U;
      paths.emplace_back();
    } else {
      paths.back() += makefile[at];
    }
  }
  std::erase(paths, "");
  return paths;
}

}  // namespace kjudge
