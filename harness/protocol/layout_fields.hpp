// The JSON fields that the messages share with the Python adapter's requests.
#pragma once

#include "device/comparison.hpp"
#include "protocol/case_layout.hpp"

namespace kjudge {

void fields(auto& visit, TensorLayout& it) {
  visit("name", it.name);
  visit("dtype", it.dtype);
  visit("element_bytes", it.element_bytes);
  visit("shape", it.shape);
  visit("strides", it.strides);
  visit("bytes", it.bytes);
  visit("unread_bytes", it.unread_bytes);
}

void fields(auto& visit, NativeCall& it) {
  visit("weights", it.weights);
  visit("argument_names", it.argument_names);
  visit("param_names", it.param_names);
  visit("fixed_values", it.fixed_values);
  visit("params", it.params);
  visit("unsupported", it.unsupported);
}

void fields(auto& visit, Tally& it) {
  visit("compared", it.compared);
  visit("out_of_range", it.out_of_range);
  visit("not_close", it.not_close);
  visit("max_error", it.max_error);
  visit("error_sum", it.error_sum);
  visit("max_share_of_bound", it.max_share_of_bound);
  visit("max_relative_error", it.max_relative_error);
  visit("wrong", it.wrong);
  visit("unwritten", it.unwritten);
  visit("not_finite", it.not_finite);
  visit("lost_nan", it.lost_nan);
  visit("zero", it.zero);
  visit("first_wrong", it.first_wrong);
  visit("last_wrong", it.last_wrong);
  visit("lowest_column", it.lowest_column);
}

}  // namespace kjudge
