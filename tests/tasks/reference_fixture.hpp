// Asks a built-in task's reference for its values on inputs that a test gives.
#pragma once

#include <kjudge_dtypes.h>

#include <cmath>

#include "checker/task_checker.hpp"
#include "helpers.hpp"

namespace kjudge::testing {

using Values = std::vector<double>;
inline constexpr double kInf = INFINITY;
inline constexpr double kNan = NAN;

class ReferenceFixture : public OnEachDevice {
 protected:
  /// `right` is the whole of one output. The case has the task's default dtype.
  void expect(const std::string& task, const Shape& shape, const Params& params,
              const std::vector<Values>& inputs, const Values& right, size_t output = 0) {
    if (!device_) device_ = open_device(device());
    TaskChecker checker(
        *device_, *find_problem(task),
        {.shape = shape, .params = params, .dtype = default_dtype(find_task(task))});
    const Signature& signature = checker.signature();
    ASSERT_EQ(signature.outputs.at(output).elements(), std::ssize(right));

    std::vector<Buffer> buffers;
    const auto allocate = [&](size_t size) { return buffers.emplace_back(*device_, size).bytes(); };
    CheckerMemory memory{.scratch = allocate(checker.scratch_bytes())};
    for (size_t i = 0; i < inputs.size(); ++i) {
      const TensorSpec& tensor = signature.inputs.at(i);
      ASSERT_EQ(tensor.elements(), std::ssize(inputs[i]));
      std::vector<std::byte> bytes(tensor.bytes());
      for (int64_t at = 0; at < tensor.elements(); ++at)
        store(inputs[i][static_cast<size_t>(at)], tensor.dtype, bytes.data(), at);
      device_->upload(memory.originals.emplace_back(allocate(bytes.size())), bytes.data());
    }

    checker.prepare(memory);
    checker.expect(output, 0, std::ssize(right));
    std::vector<Expected> stated(right.size());
    device_->download(stated.data(), {memory.scratch.data, right.size() * sizeof(Expected)});
    for (size_t i = 0; i < right.size(); ++i) {
      const double value = resolve(stated[i], signature.outputs[output].dtype, {}).value;
      if (std::isnan(right[i])) {
        EXPECT_TRUE(std::isnan(value)) << task << " element " << i;
      } else if (value != right[i]) {
        EXPECT_NEAR(value, right[i], 1e-8 * std::abs(right[i])) << task << " element " << i;
      }
    }
  }

 private:
  static void store(double value, kj_dtype dtype, void* tensor, int64_t index) {
    const auto single = static_cast<float>(value);
    if (dtype == KJ_INT64) static_cast<int64_t*>(tensor)[index] = static_cast<int64_t>(value);
    if (dtype == KJ_FLOAT32) static_cast<float*>(tensor)[index] = single;
    if (dtype == KJ_BFLOAT16) static_cast<kj::bfloat16*>(tensor)[index] = single;
  }

  std::unique_ptr<Device> device_;
};

}  // namespace kjudge::testing
