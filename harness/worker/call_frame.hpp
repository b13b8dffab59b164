// A kj_call, and the arrays that it points to.
#pragma once

#include <array>
#include <functional>
#include <numeric>

#include "device/device.hpp"
#include "problem/task.hpp"

namespace kjudge {

/// Where a call's tensors are. Empty lists give null data pointers.
struct Addresses {
  std::vector<Bytes> inputs;
  std::vector<Bytes> outputs;
  Bytes workspace;
};

/// It owns copies of everything, so a callee that writes through them changes nothing of ours.
class CallFrame {
 public:
  CallFrame(Signature signature, Params params, const Addresses& addresses, void* stream)
      : signature_(std::move(signature)),
        params_(std::move(params)),
        inputs_(tensors(signature_.inputs, addresses.inputs)),
        outputs_(tensors(signature_.outputs, addresses.outputs)),
        strides_(strides_of(signature_.inputs)),
        call_{sizeof(kj_call),
              inputs_.data(),
              static_cast<int32_t>(inputs_.size()),
              outputs_.data(),
              static_cast<int32_t>(outputs_.size()),
              params_.data(),
              static_cast<int32_t>(params_.size()),
              addresses.workspace.data,
              addresses.workspace.size,
              stream,
              message_.data(),
              message_.size(),
              strides_.data()} {}
  CallFrame(const CallFrame&) = delete;
  CallFrame& operator=(const CallFrame&) = delete;

  const kj_call* get() const { return &call_; }
  std::string message() const {
    return {message_.data(), ::strnlen(message_.data(), message_.size())};
  }

 private:
  static std::vector<kj_tensor> tensors(const std::vector<TensorSpec>& specs,
                                        const std::vector<Bytes>& places) {
    std::vector<kj_tensor> list(specs.size());
    for (size_t i = 0; i < specs.size(); ++i) {
      list[i] = {places.empty() ? nullptr : places[i].data, specs[i].shape.data(),
                 static_cast<int32_t>(specs[i].shape.size()), specs[i].dtype};
    }
    return list;
  }

  /// Spells out the strides of those that are row-major.
  static std::vector<const int64_t*> strides_of(std::vector<TensorSpec>& specs) {
    std::vector<const int64_t*> list;
    list.reserve(specs.size());
    for (TensorSpec& spec : specs) {
      if (spec.strides.empty()) {
        spec.strides.resize(spec.shape.size());
        std::exclusive_scan(spec.shape.rbegin(), spec.shape.rend(), spec.strides.rbegin(),
                            int64_t{1}, std::multiplies());
      }
      list.push_back(spec.strides.data());
    }
    return list;
  }

  Signature signature_;
  Params params_;
  std::vector<kj_tensor> inputs_;
  std::vector<kj_tensor> outputs_;
  std::vector<const int64_t*> strides_;
  std::array<char, 1024> message_{};
  kj_call call_;
};

}  // namespace kjudge
