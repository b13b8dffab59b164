// Values from JSON that people have typed. All of it throws UsageError, saying what was wanted.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace kjudge {

[[noreturn]] void wrong_kind(std::string_view what, const nlohmann::json& found,
                             std::string_view wanted);

/// Before check_keys, or a later format's keys would be reported as typing errors.
void check_version(const nlohmann::json& root, int known);
void check_keys(const nlohmann::json& object, std::string_view what,
                const std::vector<std::string>& known);

/// Null counts as absent, since programs that write these files often mean it so.
const nlohmann::json* member(const nlohmann::json& object, const char* key);
const nlohmann::json& required(const nlohmann::json& object, const char* key);

std::string read_name(const nlohmann::json& value, std::string_view what);
std::string read_identifier(const nlohmann::json& value, std::string_view what);
/// False if the key is absent.
bool read_flag(const nlohmann::json& object, const char* key);
double read_number(const nlohmann::json& value, std::string_view what);
int64_t read_size(const nlohmann::json& value);

}  // namespace kjudge
