// What most of the harness's files parse. A layer gets those of our headers that it can see.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#if __has_include("record/record.hpp")
#include "record/record.hpp"
#endif
#if __has_include("problem/problem_spec.hpp")
#include "problem/problem_spec.hpp"
#endif
#if __has_include("submission/submission.hpp")
#include "device/device.hpp"
#include "submission/submission.hpp"
#endif
