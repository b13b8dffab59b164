// The Python adapter, as a process that it hosts sees it. harness/python has a method for each
// action.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "problem/model_spec.hpp"
#include "protocol/case_layout.hpp"
#include "protocol/sample.hpp"
#include "protocol/wrong_output.hpp"
#include "record/record.hpp"
#include "support/python_file.hpp"

extern "C" {
/// What a Python host lends to the C++ side.
struct kjudge_host {
  const char* (*ask)(const char* request);  ///< JSON; the answer lasts until the next request
  int (*call)();                            ///< the timed call; not 0 if it raised
};
}

namespace kjudge {

/// Whose code a process runs, and so whose fault an exception is.
enum class Party { kEntry, kReference };

struct HostTensor : TensorLayout {
  int64_t address = 0;
};

struct Block {
  int64_t address = 0;
  int64_t size = 0;
};

/// Each action sets only what it needs.
struct HostRequest {
  std::string action;
  PythonFile file;
  std::optional<ModelSpec> model;
  std::string peer;
  bool peer_is_reference = false;
  Workload workload;
  std::string variant;
  uint64_t seed = 0;
  uint64_t model_seed = 0;
  uint64_t random_seed = 0;  ///< of a model's own draws in one call
  int64_t slot = 0;          ///< 0 for the submission, and 1 for the old one of a pair
  bool paired = false;
  bool timed = false;
  bool native = false;  ///< whether a kj_solve is to be called too
  std::string language;
  std::map<std::string, double> params;
  std::vector<std::string> whole_params;
  std::vector<std::string> changed_params;  ///< those that differ from the task's defaults
  std::string handover;
  std::string arguments;
  int64_t address = 0;          ///< where the checker writes the weights
  int64_t weights_address = 0;  ///< where the worker reads them
  std::vector<HostTensor> inputs;
  std::vector<HostTensor> live_inputs;
  std::vector<HostTensor> outputs;
  int64_t poison = 0;
  int64_t call = 0;
};

struct HostAnswer {
  std::optional<std::string> error;
  std::string error_kind;
  std::string versions;
  std::vector<HostTensor> inputs;
  std::vector<HostTensor> outputs;
  bool shapes_vary = false;
  std::vector<int64_t> written_inputs;
  int64_t weights_bytes = 0;
  std::string handover;
  std::optional<Arithmetic> arithmetic;
  std::vector<std::string> warnings;
  bool lacked_room = false;
  std::vector<std::string> passing;
  std::vector<std::string> trivially_right;
  std::string arguments;
  std::vector<Block> free_blocks;
  /// For a model that writes to the judge's outputs, those that it expects to start as zeros.
  std::optional<std::vector<int64_t>> zeroed_outputs;
  Tally tally;
  std::optional<std::string> reason;  ///< for a wrong answer that no one element explains
  std::optional<WrongOutput> wrong;
  std::optional<bool> own_kernel;
  std::optional<bool> platform_passes;
  std::vector<AnswerDigest> answers;
  std::vector<Workload> workloads;
  NativeCall native;
  std::optional<std::string> starter;
};

class PythonHost {
 public:
  PythonHost(const kjudge_host& host, Party party) : host_(host), party_(party) {}

  Party party() const { return party_; }
  /// Throws Failure if Python raised.
  HostAnswer ask(const HostRequest& request) const;
  /// Runs the model that was last made ready.
  void call() const;

 private:
  kjudge_host host_;
  Party party_;
};

inline int64_t address_of(Bytes bytes) { return reinterpret_bits<int64_t>(bytes.data); }

/// Tensors of the judge's, as the adapter is told of them.
std::vector<HostTensor> describe_tensors(const std::vector<TensorLayout>& tensors,
                                         const std::vector<Bytes>& places);

}  // namespace kjudge
