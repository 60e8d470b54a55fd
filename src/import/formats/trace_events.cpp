#include "import/formats/trace_events.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace rafter::import {
namespace {

// The current line, unless it starts the event of a Python function. PyTorch writes such a name
// unescaped, at times with stray bytes or over several lines, so it goes around the parser.
std::string_view without_python_name(Input& input, std::optional<std::string>& name) {
  constexpr std::string_view start = R"("ph": "X", "cat": "python_function", "name": ")";
  if (!trimmed(input.line()).starts_with(start)) return input.line();
  for (std::string_view text = trimmed(input.line()).substr(start.size());; text = "") {
    if (const std::size_t end = input.line().find(R"(", "pid": )"); end != std::string_view::npos) {
      name = text.substr(0, text.find(R"(", "pid": )"));
      return input.line().substr(end + 2);
    }
    if (!input.next_piece() || has(input.line(), R"("ph": )"))
      input.fail_truncated("the name of a Python function has no end");
  }
}

// The bytes of the input from `rest` on. Lines need no ends, as no token of JSON spans two.
class TraceBytes {
 public:
  // NOLINTBEGIN(readability-identifier-naming): an iterator's names
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;
  // NOLINTEND(readability-identifier-naming)

  TraceBytes(Input& input, std::string_view& rest, std::optional<std::string>& python_name)
      : input_(&input), rest_(&rest), python_name_(&python_name) {}

  char operator*() const { return rest_->front(); }
  TraceBytes& operator++() {
    rest_->remove_prefix(1);
    return *this;
  }
  // Whether the input has ended.
  bool operator==(const TraceBytes&) const { return rest_->empty() && !refill(); }

 private:
  bool refill() const {
    while (rest_->empty() && input_->next_piece())
      *rest_ = without_python_name(*input_, *python_name_);
    return !rest_->empty();
  }

  Input* input_;
  std::string_view* rest_;
  std::optional<std::string>* python_name_;
};

// Takes the events of nlohmann's parser for one list of records.
class RecordParser {
 public:
  RecordParser(const Input& input, const TakeRecord& take, std::optional<std::string>& python_name,
               bool is_list)
      : input_(input), take_(take), python_name_(python_name), depth_(is_list ? 0 : 1) {}

  bool null() { return true; }
  bool boolean(bool) { return true; }
  bool binary(nlohmann::json::binary_t&) { return true; }
  bool number_integer(std::int64_t value) { return number(static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) { return number(static_cast<double>(value)); }
  bool number_float(double value, const std::string&) { return number(value); }

  bool string(std::string& text) {
    if (text_ != nullptr) *text_ = text;
    if (list_ != nullptr && depth_ == 4) {
      std::ranges::replace(text, '\t', ' ');
      list_->append(1, '\t').append(text);
    }
    if (is_thread_) add_to_thread(std::hash<std::string>()(text));
    // rocprof puts its numbers in quotes.
    if (number_ != nullptr) std::from_chars(text.data(), text.data() + text.size(), *number_);
    return true;
  }

  bool key(std::string& spelt) {
    const std::string_view name = spelt;
    number_ = nullptr;
    text_ = shape_ = list_ = nullptr;
    is_thread_ = false;
    if (depth_ == 2) {
      in_arguments_ = name == "args";
      is_thread_ = name == "pid" || name == "tid";
      if (name == "name") text_ = &record_.name;
      if (name == "cat") text_ = &record_.category;
      if (name == "ts") number_ = &record_.start;
      if (name == "dur") number_ = &record_.duration;
      if (name == "id") number_ = &record_.id;
      if (name == "numSms") number_ = &record_.multiprocessors;
      if (name == "totalGlobalMem") number_ = &record_.memory_bytes;
      if (name == "rank") number_ = &record_.rank;
      if (name == "world_size") number_ = &record_.ranks;
      if (is_thread_) thread_weight_ = name == "pid" ? 31 : 1;
    } else if (depth_ == 3 && in_arguments_) {
      if (name == "device") number_ = &record_.device;
      if (name == "correlation") number_ = &record_.correlation;
      if (name == "External id") number_ = &record_.external_id;
      if (name == "DurationNs") number_ = &record_.duration_ns;
      if (name == "grid") shape_ = &record_.grid;
      if (name == "block") shape_ = &record_.block;
      if (name == "KernelName") record_.has_kernel_name = true;
      if (name == "queue-id") record_.has_queue = true;
      if (name == "stream") number_ = &record_.stream;
      if (name == "kernel") text_ = &record_.kernel;
      if (name == "Input Dims") list_ = &record_.extents;
      if (name == "Input Strides") list_ = &record_.strides;
      if (name == "Input type") list_ = &record_.types;
      if (name == "Concrete Inputs") list_ = &record_.values;
      if (name == "Collective name") text_ = &record_.collective;
      if (name == "dtype") text_ = &record_.element_type;
      if (name == "Process Group Name") text_ = &record_.group;
      if (name == "Process Group Ranks") text_ = &record_.members;
      if (name == "Group size") number_ = &record_.group_size;
      if (name == "In msg nelems") number_ = &record_.elements_in;
      if (name == "Out msg nelems") number_ = &record_.elements_out;
    }
    return true;
  }

  bool start_object(std::size_t) {
    if (++depth_ == 2) record_ = {};
    return true;
  }
  bool end_object() {
    if (depth_-- != 2) return true;
    if (python_name_) {
      record_.name = *std::exchange(python_name_, std::nullopt);
      record_.category = "python_function";
    }
    take_(record_);
    return true;
  }
  bool start_array(std::size_t) {
    if (++depth_ > 4 && list_ != nullptr) *list_ += depth_ == 5 ? '\t' : ';';
    return true;
  }
  bool end_array() {
    --depth_;
    return true;
  }

  bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception& error) {
    // The parser's own place counts from the start of the list.
    std::string_view what = error.what();
    what = what.substr(0, what.find("; last read"));
    if (const std::size_t dash = what.find(" - "); dash != what.npos) what.remove_prefix(dash + 3);
    input_.fail_truncated(fmt::format("its JSON has a fault: {}", in_quotes(what)));
  }

 private:
  bool number(double value) {
    if (number_ != nullptr) *number_ = value;
    if (is_thread_) add_to_thread(std::hash<double>()(value));
    if (list_ != nullptr && depth_ > 4)
      list_->append(
          fmt::format_int(static_cast<std::int64_t>(std::clamp(value, -1.0, 9e18))).c_str()) += ',';
    if (shape_ != nullptr && shape_->size() < 40)
      fmt::format_to(std::back_inserter(*shape_), "{}{}", shape_->empty() ? "" : "x", value);
    return true;
  }
  void add_to_thread(std::size_t hash) { record_.thread += thread_weight_ * hash; }

  const Input& input_;
  const TakeRecord& take_;
  std::optional<std::string>& python_name_;
  TraceRecord record_;
  std::int64_t depth_;  // 1 in the list, 2 in a record
  bool in_arguments_ = false;
  // Where the next value goes.
  double* number_ = nullptr;
  std::string* text_ = nullptr;
  std::string* shape_ = nullptr;
  std::string* list_ = nullptr;
  bool is_thread_ = false;
  std::size_t thread_weight_ = 1;
};

}  // namespace

void read_trace(Input& input, const TakeRecord& take_event, const TakeRecord& take_device,
                const TakeRecord& take_job) {
  const std::array<std::pair<std::string_view, const TakeRecord*>, 3> parts{
      {{"\"traceEvents\"", &take_event},
       {"\"deviceProperties\"", &take_device},
       {"\"distributedInfo\"", &take_job}}};
  std::string_view rest;
  std::optional<std::string> python_name;
  const TraceBytes end(input, rest, python_name);
  for (TraceBytes bytes = end; bytes != end;) {
    const auto& [key, take] = *std::ranges::min_element(
        parts, {}, [&](const auto& part) { return rest.find(part.first); });
    rest.remove_prefix(std::min(rest.find(key), rest.size()));
    if (rest.empty()) continue;
    rest.remove_prefix(key.size());
    while (bytes != end && has(" \t:", rest.substr(0, 1))) ++bytes;
    const bool is_list = take != &take_job;
    if (!rest.starts_with(is_list ? '[' : '{')) continue;
    RecordParser parser(input, *take, python_name, is_list);
    nlohmann::json::sax_parse(bytes, end, &parser, nlohmann::json::input_format_t::json, false);
  }
}

}  // namespace rafter::import
