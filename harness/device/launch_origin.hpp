// Whose kernel a launch is, from the libraries on the stack that made it.
//
// A kernel's name would not tell: many of PyTorch's lie in no namespace, and an entry may build its
// own from the same templates as cuBLAS.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "record/kernel_trace.hpp"

namespace kjudge {

/// Nothing for a library that only passes launches on, so that its caller decides.
inline std::optional<std::string_view> launch_origin(std::string_view library_path) {
  constexpr std::array<std::string_view, 4> kGoBetweens{"libcuda.", "libcudart", "libcupti",
                                                        "libkjudge_cuda."};
  constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kLibraries{
      {{"libtorch", "PyTorch"},
       {"libc10", "PyTorch"},
       {"libcublas", "cuBLAS"},
       {"libcudnn", "cuDNN"},
       {"libcufft", "cuFFT"},
       {"libcurand", "cuRAND"},
       {"libcusolver", "cuSOLVER"},
       {"libcusparse", "cuSPARSE"},
       {"libcutensor", "cuTENSOR"}}};
  const std::string_view file = library_path.substr(library_path.rfind('/') + 1);
  for (const std::string_view prefix : kGoBetweens) {
    if (file.starts_with(prefix)) return std::nullopt;
  }
  for (const auto& [prefix, origin] : kLibraries) {
    if (file.starts_with(prefix)) return origin;
  }
  return kOwnOrigin;
}

/// torch.compile launches what it generates as an entry launches its own Triton kernels.
inline bool is_generated_by_pytorch(std::string_view kernel) {
  for (const std::string_view prefix :
       {"triton_poi_", "triton_per_", "triton_red_", "triton_spl_", "triton_tem_", "triton_for_"}) {
    if (kernel.starts_with(prefix)) return true;
  }
  return false;
}

}  // namespace kjudge
