// What the parent asks of the checker and of the worker: one JSON line, and one line in reply.
//
// A case is OpenCase and BindCase, many calls, and CloseCase. A call is GetReady, FillInputs,
// TakeSample, CheckOutputs, LookAgain where it applies, and EndCall. The two processes never speak
// to each other, and share only the memory of the case's tensors.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "device/device.hpp"
#include "problem/problem_spec.hpp"
#include "protocol/case_layout.hpp"
#include "protocol/failure.hpp"
#include "protocol/sample.hpp"
#include "submission/submission.hpp"

namespace kjudge {

// To the checker.

/// It comes with one end of a socket, into which the checker puts the tensors' descriptor.
struct OpenCase {
  ProblemSpec problem;
  Case spec;
  uint64_t seed = 0;  ///< of the inputs. No message to a worker has it.
  uint64_t model_seed = 0;
  bool guarded = true;
  bool mirrored = false;
};
struct FillInputs {
  Call call;
};
struct CheckOutputs {
  Call call;
  std::vector<Shape> shapes;  ///< of the outputs, as they were returned
};
/// Looks for writes that break a rule, and wipes an answer that the checker itself computed.
struct EndCall {};
/// Outside any case.
struct DigestAnswers {
  ModelSpec model;
};

/// Outside any case, for a format whose cases only its own Python can tell.
struct ListWorkloads {
  ModelSpec model;
  uint64_t model_seed = 0;
};

/// Outside any case: an entry in a platform's own form.
struct AskStarter {
  ModelSpec model;
  std::string language;
};

/// As Device::await_quiet.
struct AwaitQuiet {};

// To the worker.

/// A second submission is the old one of a paired timing.
struct Load {
  ProblemSpec problem;
  SubmissionSpec submission;
  uint64_t model_seed = 0;  ///< of weights, and of a model's own random draws
  bool paired = false;
};
/// It comes with the other end of OpenCase's socket.
struct BindCase {
  Case spec;
  CaseLayout layout;
  std::string handover;
  int64_t spare_bytes = 0;
};
struct FindOwnKernel {};

// To whichever of them makes the call.

/// Before the call's inputs exist.
struct GetReady {
  Call call;
};
/// Copies outputs that the callee allocated once more, to show work that went on after the call.
struct LookAgain {};
struct CloseCase {};

using Message = std::variant<OpenCase, FillInputs, CheckOutputs, EndCall, Load, BindCase,
                             FindOwnKernel, GetReady, TakeSample, LookAgain, CloseCase,
                             DigestAnswers, ListWorkloads, AskStarter, AwaitQuiet>;

/// The wrong answers that a case was tried on before any submission. Each is a short phrase.
struct Probes {
  std::vector<std::string> passing;
  std::vector<std::string> trivially_right;  ///< those among them that are truly the answer
};

struct OpenedCase {
  CaseLayout layout;
  std::string handover;      ///< what the Python adapter in the checker tells the one in the worker
  int64_t buffer_bytes = 0;  ///< of the memory that the worker maps
  int64_t spare_bytes = 0;   ///< of the device's memory, beyond the case's
  int64_t free_bytes = 0;    ///< what other judgings have left of that
  int64_t floor_variants = 0;
  std::optional<Arithmetic> arithmetic;
  std::vector<std::string> warnings;
  std::optional<Probes> probes;
  bool lacked_room = false;  ///< a run of the reference was left out for want of memory
};

struct Checked {
  Tally tally;
  std::optional<FailureReport> failure;  ///< a wrong answer, or a skip for inputs with no answer
  std::vector<std::string> warnings;
  std::optional<bool> platform_passes;  ///< if the platform's own rule was asked
  bool lacked_room = false;             ///< as in OpenedCase
};

/// A process opens with its environment or a failure. Each reply sets only what was asked for.
struct Reply {
  std::optional<FailureReport> failure;
  std::optional<bool> building;  ///< a notice that a build begins or ends; the reply is yet to come
  std::optional<Environment> environment;
  std::optional<OpenedCase> opened;
  std::optional<int64_t> workspace_bytes;
  std::optional<uint32_t> poison;
  std::optional<std::string> arguments;  ///< those of a model that are not tensors
  std::optional<Sample> sample;
  std::optional<Checked> checked;
  std::optional<bool> own_kernel;
  std::optional<bool> quiet;
  std::optional<std::vector<AnswerDigest>> answers;
  std::optional<std::vector<Workload>> workloads;
  std::optional<std::string> starter;  ///< absent if the platform takes no such entry
};

std::string_view message_name(const Message& message);

std::string format_message(const Message& message);
std::string format_reply(const Reply& reply);
/// As the Python adapter reads it.
std::string format_model(const ModelSpec& model);

// These throw a std::exception if the line is not what they read.
Message parse_message(std::string_view line);
Reply parse_reply(std::string_view line);

}  // namespace kjudge
