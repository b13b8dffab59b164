// Reads records with simdjson, since a leaderboard reads hundreds of megabytes of them.
#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "record/record_fields.hpp"
#include "record/record_json.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/typed_json.hpp"

namespace kjudge {
namespace {

using Element = simdjson::dom::element;

constexpr size_t kMaxDepth = 64;

/// Its place grows at the front while it passes up through the lists and objects.
struct BadField {
  std::string place;
  std::string cause;
};

[[noreturn]] void wrong_kind(Element found, std::string_view wanted) {
  throw BadField{"", fmt::format("is {}, but must be {}",
                                 shorten(printable(simdjson::minify(found)), 60), wanted)};
}

template <class T>
T get(Element json, std::string_view wanted) {
  T value{};
  if (json.get(value) != simdjson::SUCCESS) wrong_kind(json, wanted);
  return value;
}

/// Seeds, infinities and NaN are written as strings.
template <class T>
T get_number(Element json, std::string_view wanted) {
  T value{};
  if (json.get(value) == simdjson::SUCCESS) return value;
  const auto text = get<std::string_view>(json, wanted);
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) wrong_kind(json, wanted);
  return value;
}

void read(Element json, double& value) { value = get_number<double>(json, "a number"); }
void read(Element json, uint64_t& value) { value = get_number<uint64_t>(json, "a seed"); }
void read(Element json, bool& value) { value = get<bool>(json, "true or false"); }
void read(Element json, std::string& value) { value = get<std::string_view>(json, "text"); }

void read(Element json, int64_t& value) {
  if (json.get(value) == simdjson::SUCCESS) return;
  const auto number = get_number<double>(json, "a whole number");
  if (number != std::floor(number) || std::abs(number) >= 0x1p63)
    wrong_kind(json, "a whole number");
  value = static_cast<int64_t>(number);
}

void read(Element json, Verdict& value) {
  const auto found = std::ranges::find(kVerdictNames, get<std::string_view>(json, "a verdict"));
  if (found == kVerdictNames.end()) wrong_kind(json, "a verdict, such as \"accepted\"");
  value = static_cast<Verdict>(found - kVerdictNames.begin());
}

void read(Element json, std::map<std::string, double>& values) {
  for (const auto& [key, item] : get<simdjson::dom::object>(json, "an object"))
    read(item, values[std::string(key)]);
}

template <class T>
void read(Element json, T& value);

template <class T>
void read(Element json, std::vector<T>& values) {
  const auto list = get<simdjson::dom::array>(json, "a list");
  values.reserve(list.size());
  try {
    for (const Element item : list) read(item, values.emplace_back());
  } catch (BadField& bad) {
    bad.place.insert(0, fmt::format("[{}]", values.size() - 1));
    throw;
  }
}

void read(Element json, Interval& interval) {
  std::vector<double> ends;
  read(json, ends);
  if (ends.size() != interval.size()) wrong_kind(json, "a list of two numbers");
  interval = {ends[0], ends[1]};
}

/// An object's members. Those that were asked for move to the front, so that a record in our own
/// order is read in one pass.
class Members {
 public:
  explicit Members(Element json) {
    const auto object = get<simdjson::dom::object>(json, "an object");
    members_.reserve(object.size());
    for (const auto& [key, value] : object) {
      if (!value.is_null()) members_.push_back({key, value});
    }
  }

  template <class T>
  void operator()(std::string_view key, T& value) {
    if (const Element* json = take(key)) return read_member(key, *json, value);
    // No default for these would be true.
    if (key == "verdict" || key == "task" || key == "results" || key == "environment")
      throw BadField{"." + std::string(key), "is missing"};
  }
  template <class T>
  void operator()(std::string_view key, std::optional<T>& value) {
    if (const Element* json = take(key)) read_member(key, *json, value.emplace());
  }
  template <class T>
  void flatten(std::string_view key, std::optional<T>& value) {
    if (find(key, taken_) < members_.size()) fields(*this, value.emplace());
  }

  void check_repeats() const {
    for (size_t i = taken_; i < members_.size(); ++i) {
      if (find(members_[i].key, 0) < taken_)
        throw BadField{"." + std::string(members_[i].key), "is repeated"};
    }
  }

 private:
  struct Member {
    std::string_view key;
    Element value;
  };

  size_t find(std::string_view key, size_t from) const {
    while (from < members_.size() && members_[from].key != key) ++from;
    return from;
  }

  const Element* take(std::string_view key) {
    const size_t at = find(key, taken_);
    if (at == members_.size()) return nullptr;
    std::swap(members_[at], members_[taken_]);
    return &members_[taken_++].value;
  }

  template <class T>
  static void read_member(std::string_view key, Element json, T& value) {
    try {
      read(json, value);
    } catch (BadField& bad) {
      bad.place.insert(0, "." + std::string(key));
      throw;
    }
  }

  std::vector<Member> members_;
  size_t taken_ = 0;
};

template <class T>
void read(Element json, T& value) {
  Members members(json);
  fields(members, value);
  members.check_repeats();
}

Record read_record(Element root) {
  Element version;
  if (root["schema_version"].get(version) != simdjson::SUCCESS)
    throw BadField{".schema_version", "is missing; `kjudge run --json FILE` writes a record"};
  if (double number = 0; version.get(number) != simdjson::SUCCESS || number != kRecordVersion) {
    throw BadField{".schema_version",
                   fmt::format("is {}, and this kjudge reads {}",
                               shorten(printable(simdjson::minify(version)), 60), kRecordVersion)};
  }
  Record record{.complete = true};
  read(root, record);
  return record;
}

}  // namespace

Record parse_record(const std::string& text, const std::string& file_name) {
  thread_local simdjson::dom::parser parser;  // it keeps its buffers from file to file
  const std::string place = printable(file_name);
  Element root;
  // The slower parser takes what editors save, and names the line of what it cannot take.
  if (parser.parse(text).get(root) != simdjson::SUCCESS) {
    const auto error = parser.parse(to_strict_json(text, kMaxDepth, place)).get(root);
    if (error != simdjson::SUCCESS)
      throw UsageError(fmt::format("{}: {}", place, simdjson::error_message(error)));
  }
  try {
    return read_record(root);
  } catch (const BadField& bad) {
    throw UsageError(fmt::format("{}: {} {}", place, bad.place.substr(1), bad.cause));
  }
}

}  // namespace kjudge
