// A GPU's UUID as NVML and nvidia-smi write it.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace kjudge::gpu {

/// The driver gives a MIG instance its GPU's name and its profile: "NVIDIA H200 MIG 1g.18gb".
inline std::string format_uuid(std::span<const char, 16> bytes, std::string_view device_name) {
  std::string text = device_name.find(" MIG ") == std::string_view::npos ? "GPU" : "MIG";
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    for (const int shift : {4, 0}) text += "0123456789abcdef"[bytes[i] >> shift & 15];
  }
  return text;
}

}  // namespace kjudge::gpu
