// The Python adapter, as the worker sees it when Python is its host. The adapter runs models and
// says where their tensors are; everything that is decided about them is decided on this side.
#pragma once

#include "protocol/messages.hpp"
#include "server/serve.hpp"
#include "worker/callable.hpp"

namespace kjudge {

/// Whose code runs, and so whose fault an exception is.
enum class Party { kEntry, kReference };

/// One of PyTorch's tensors.
struct HostTensor {
  std::string name;
  std::string dtype;  ///< PyTorch's name for it
  Shape shape;
  Shape strides;
  int64_t address = 0;

  const std::byte* data() const;
  /// Throws Failure, as the problem's fault, for a dtype that the judge cannot compare.
  TensorSpec spec() const;
};

struct Block {
  int64_t address = 0;
  int64_t size = 0;
};

/// What the adapter answers. Each request fills in only what it asks for.
struct HostAnswer {
  std::optional<std::string> error;
  std::string error_kind;
  std::string versions;
  std::vector<HostTensor> inputs;
  std::vector<HostTensor> outputs;
  std::vector<HostTensor> exact;
  std::vector<int64_t> written_inputs;
  int64_t longest_axis = 0;  ///< of any input or weight
  std::vector<Block> free_blocks;
  std::optional<bool> own_kernel;
};

/// A request. harness/python/kjudge_torch/adapter.py has a method for each action.
struct HostRequest {
  std::string action;
  std::string path;
  std::string task;
  std::string mode;
  std::string variant;
  uint64_t seed = 0;
  int64_t slot = 0;  ///< 0 for the submission, and 1 for its rival
  bool has_rival = false;
  bool of_entry = false;
  bool timed = false;

  std::map<std::string, double> params;
  std::vector<std::string> whole_params;
  std::vector<std::string> changed_params;  ///< those that differ from the task's defaults
  std::vector<HostTensor> inputs;
};

class PythonHost {
 public:
  explicit PythonHost(const kjudge_host& host) : host_(host) {}

  /// Throws Failure if Python raised.
  HostAnswer ask(const HostRequest& request, Party party) const;
  /// Runs the model that was last made ready.
  void call(Party party) const;

 private:
  kjudge_host host_;
};

/// Tensors of the judge's, as the adapter is told of them.
std::vector<HostTensor> describe_tensors(const std::vector<TensorSpec>& specs,
                                         const std::vector<Bytes>& places);

}  // namespace kjudge
