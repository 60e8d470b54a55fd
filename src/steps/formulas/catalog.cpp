#include "steps/formulas/catalog.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/error.h"
#include "base/install.h"
#include "base/terminal.h"
#include "base/text.h"
#include "counters/data_table.h"
#include "model/names.h"
#include "steps/formulas/functions.h"

namespace rafter::steps {

struct Catalog::Formula {
  OperatorKind kind = OperatorKind::other;
  std::vector<std::pair<std::string, Expression>> steps;  // its `let`, in order
  std::multimap<std::string, Expression> figures;
  std::vector<std::string> typed;  // the arguments that give the precision
};

namespace {

using Formula = Catalog::Formula;

constexpr double largest_figure = 1e24;
constexpr double widest_access = 16;  // in bytes: what the matrix units' loads want rows to keep to

// "aten::add|sub(a, b)" gives two names and two parameters.
std::pair<std::vector<std::string>, std::vector<std::string>> signature_in(std::string_view text) {
  const std::size_t open = text.find('(');
  if (open == text.npos || !text.ends_with(')'))
    throw std::invalid_argument(fmt::format("{} is not NAME(ARGUMENT, ...)", in_quotes(text)));
  const std::size_t colon = text.rfind(':', std::min(open, text.find('|')));
  const std::size_t start = colon == text.npos ? 0 : colon + 1;
  std::vector<std::string> names;
  for (const std::string_view name : words_of(text.substr(start, open - start), "| \n"))
    names.push_back(fmt::format("{}{}", text.substr(0, start), name));
  const std::vector<std::string_view> parameters = words_of(text.substr(open), "(), \n");
  return {names, {parameters.begin(), parameters.end()}};
}

Formula formula_in(counters::Section section, std::set<std::string> names, std::string& key) {
  Formula formula;
  const auto take = [&](const char* name) {
    auto node = section.extract(key = name);
    return node ? std::move(node.mapped()) : std::vector<std::string>();
  };
  const std::vector<std::string> kinds = take("class");
  const auto kind = from_name<OperatorKind>(kinds.empty() ? "other" : kinds[0]);
  if (!kind)
    throw std::invalid_argument(
        fmt::format("it is none of {}", fmt::join(names_of(OperatorKind()), ", ")));
  formula.kind = *kind;
  for (const std::string& name : formula.typed = take("type")) Expression::parse(name, names);
  for (const std::string_view step : take("let")) {
    const std::size_t sign = step.find('=');
    if (sign == step.npos) throw std::invalid_argument("each is NAME = FORMULA");
    const std::string name(trimmed(step.substr(0, sign)));
    formula.steps.emplace_back(name, Expression::parse(step.substr(sign + 1), names));
    names.insert(name);
  }
  for (const char* figure :
       {"flops", "reads", "writes", "unless", "batch", "widths", "ranks", "message", "bus"}) {
    for (const std::string& text : take(figure))
      formula.figures.emplace(figure, Expression::parse(text, names));
  }
  if (!section.empty()) {
    key = section.begin()->first;
    throw std::invalid_argument("there is no such key");
  }
  return formula;
}

// PyTorch keeps FP32's type whichever units do the product.
bool runs_in_tf32(std::string_view kernel) {
  return std::ranges::any_of(
      std::array{"tf32", "xf32", "TF32", "_s1688gemm", "_s1688fprop", "_s1688dgrad", "_s1688wgrad"},
      [&](const char* sign) { return has(kernel, sign); });
}

class Evaluation {
 public:
  Evaluation(const Formula& formula, Scope scope) : formula_(formula), scope_(std::move(scope)) {
    for (const auto& [name, step] : formula.steps) scope_[name] = {.numbers = {step(scope_)}};
  }

  void fill(Cost& cost, std::string_view kernel) const {
    Operator& facts = cost.facts;
    if (is_communication(facts.kind)) {
      facts.group_size = figure("ranks") >= 1 ? figure("ranks") : std::nullopt;
      facts.message_bytes = figure("message");
      facts.bus_bytes = facts.group_size ? figure("bus") : std::nullopt;
      return;
    }
    const auto [flops, reads, writes] =
        std::tuple(figure("flops"), figure("reads"), figure("writes"));
    const bool is_whole = (flops || !gives("flops")) && (reads || !gives("reads")) &&
                          (writes || !gives("writes")) && (figure("unless") || !gives("unless"));
    const double bytes = reads.value_or(0) + writes.value_or(0);
    if (figure("unless") > 0) {
      facts.lack = Lack::values;
    } else if (!is_whole || (bytes == 0 && !(flops > 0))) {
      facts.lack = Lack::shapes;
    }
    if (facts.lack) return;
    if (gives("reads") || gives("writes")) {
      cost.work.bytes[Level::dram] = bytes;
      cost.work.method.bytes[Level::dram] = Method::modelled;
    }
    cost.written_bytes = writes.value_or(0);
    if (flops) add_flops(*flops, kernel, cost);
  }

 private:
  bool gives(const std::string& name) const { return formula_.figures.contains(name); }

  std::optional<double> figure(const std::string& name) const {
    const double value = gives(name) ? formula_.figures.find(name)->second(scope_) : NAN;
    return value >= 0 && value < largest_figure ? std::optional(value) : std::nullopt;
  }

  const ElementType* type() const {
    std::vector<Argument> typed;
    for (const std::string& name : formula_.typed) {
      if (scope_.contains(name)) typed.push_back(scope_.at(name));
    }
    return result_type(formula_.typed.empty() ? std::vector{scope_.at("all")} : typed);
  }

  // Outside the matrix units, narrow types are computed in FP32, and integers are no FLOPs.
  void add_flops(double flops, std::string_view kernel, Cost& cost) const {
    const ElementType* of = type();
    if (of == nullptr && flops > 0) return;
    cost.work.flops.emplace();
    cost.work.method.flops = Method::modelled;
    if (flops == 0 || !of->precision) return;
    Precision precision = *of->precision;
    if (!is_of_matrices(formula_.kind)) {
      if (precision != Precision::int8)
        (*cost.work.flops)[precision == Precision::fp64 ? precision : Precision::fp32] =
            flops * of->parts;
      return;
    }
    if (precision == Precision::fp32 && runs_in_tf32(kernel)) precision = Precision::tf32;
    flops *= of->parts * of->parts;
    (*cost.work.flops)[precision] = flops;
    if (precision != Precision::fp32 && precision != Precision::fp64)
      cost.work.mix[{Operation::tile, precision, 0}].amount = flops;
    cost.facts.batch = figure("batch");
    for (auto [each, end] = formula_.figures.equal_range("widths"); each != end; ++each) {
      const double width = each->second(scope_);
      if (width > widest_access && std::fmod(width * of->bytes, widest_access) > 0)
        cost.facts.odd_width = width;
    }
  }

  const Formula& formula_;
  Scope scope_;
};

}  // namespace

Catalog::Catalog() : signatures_(read(data_file("gpu/operators.toml"))) {}

void Catalog::add_users_table() {
  const char* path = std::getenv(operators_variable);
  if (path == nullptr || *path == '\0') return;
  Signatures own = read(path);
  own.merge(signatures_);
  signatures_ = std::move(own);
}

Catalog::Signatures Catalog::read(const std::filesystem::path& path) {
  Signatures all;
  for (auto& [title, section] : counters::read_data_table(path)) {
    std::string key = "operators";
    try {
      const auto texts = section.extract(key);
      if (!texts) throw std::invalid_argument("it is missing");
      const auto formula = std::make_shared<Formula>();
      std::set<std::string> known{"all"};
      for (const std::string& text : texts.mapped()) {
        const auto [names, parameters] = signature_in(text);
        known.insert(parameters.begin(), parameters.end());
        for (const std::string& name : names) all[name] = {formula, parameters};
      }
      *formula = formula_in(std::move(section), std::move(known), key);
    } catch (const std::invalid_argument& mistake) {
      throw Error(ExitStatus::bad_input,
                  fmt::format("{}, {} of [{}]: {}", printable(path.string()), in_quotes(key),
                              printable(title), mistake.what()),
                  fmt::format("{} shows the form", data_file("gpu/operators.toml").string()));
    }
  }
  return all;
}

// An operator that works in place has the formula of the one that does not, and so has one that
// works on lists.
const Catalog::Signature* Catalog::find(std::string_view name) const {
  if (const auto exact = signatures_.find(name); exact != signatures_.end()) return &exact->second;
  constexpr std::string_view of_lists = "aten::_foreach_";
  if (name.ends_with('_') && !name.ends_with("__")) return find(name.substr(0, name.size() - 1));
  if (name.starts_with(of_lists))
    return find(fmt::format("aten::{}", name.substr(of_lists.size())));
  for (const auto& [pattern, signature] : signatures_) {
    if (pattern.ends_with('*') && name.starts_with(pattern.substr(0, pattern.size() - 1)))
      return &signature;
  }
  return nullptr;
}

Cost Catalog::cost_of(std::string_view text, std::string_view kernel) const {
  const Description description(text, type_in_kernel(kernel));
  Cost cost{.name = description.name, .group = description.group};
  const Signature* signature = find(description.name);
  Scope scope{{"all", {}}};
  std::vector<std::string> shapes;
  for (std::size_t index = 0; const Argument& argument : description.arguments) {
    const bool is_named = signature != nullptr && index < signature->parameters.size();
    const std::string name = is_named ? signature->parameters[index] : "_";
    ++index;
    scope[name] = argument;
    std::ranges::copy(argument.numbers, std::back_inserter(scope["all"].numbers));
    for (const Tensor& tensor : argument.tensors) {
      scope["all"].tensors.push_back(tensor);
      if (tensor.type != nullptr)
        cost.input_bytes.push_back(tensor.elements() * tensor.type->bytes);
    }
    if (!argument.tensors.empty()) shapes.push_back(text_of(argument));
    // The number that is added or multiplied may change with every call, and changes no work.
    if (!argument.numbers.empty() && name != "_" &&
        signature->formula->kind != OperatorKind::elementwise)
      shapes.push_back(fmt::format("{}={}", name, text_of(argument)));
  }
  cost.facts.shapes = fmt::format("{}", fmt::join(shapes, ", "));
  if (signature == nullptr) {
    cost.facts.lack = Lack::formula;
    return cost;
  }
  cost.facts.kind = signature->formula->kind;
  if (description.arguments.empty() && !is_communication(cost.facts.kind)) {
    cost.facts.lack = Lack::shapes;
  } else if (!description.arguments.empty()) {
    Evaluation(*signature->formula, std::move(scope)).fill(cost, kernel);
  }
  return cost;
}

}  // namespace rafter::steps
