// The JSON fields of a PyTorch reference, which the messages share with the Python adapter.
#pragma once

#include "problem/model_spec.hpp"

namespace kjudge {

void fields(auto& visit, PythonFile& it) {
  visit("path", it.path);
  visit("snapshot", it.snapshot);
}

void fields(auto& visit, ModelSpec& it) {
  visit("file", it.file);
  visit("mode", it.mode);
  visit("format", it.format);
  visit("details", it.details);
  visit("dtype", it.dtype);
  visit("baseline", it.baseline);
  visit("backward", it.backward);
  visit("platform_decides", it.platform_decides);
  visit("is_adjustable", it.is_adjustable);
}

void fields(auto& visit, Workload& it) {
  visit("id", it.id);
  visit("settings", it.settings);
  visit("details", it.details);
  visit("timed", it.timed);
  visit("varied", it.varied);
  visit("quick", it.quick);
}

}  // namespace kjudge
