#include "support/recording.h"

#include <algorithm>
#include <stdexcept>

namespace rafter::test {

using nlohmann::json;

namespace {

std::vector<std::string> joined(std::vector<std::string> flags,
                                const std::vector<std::string>& command) {
  flags.emplace_back("--");
  flags.insert(flags.end(), command.begin(), command.end());
  return flags;
}

}  // namespace

json parsed(const std::string& text) { return json::parse(text.data(), text.data() + text.size()); }

Recording::Recording(const std::vector<std::string>& command, const std::vector<std::string>& flags,
                     const RunOptions& options)
    : Recording(Words{"record", joined(flags, command)}, options) {}

Recording::Recording(Words words, const RunOptions& options) {
  words.rest.insert(words.rest.begin(), {words.verb, "-o", profile()});
  outcome_ = run_rafter(words.rest, options);
  if (!std::filesystem::exists(profile())) return;
  const Outcome printed = run_rafter({"report", profile(), "--format", "json", "--callers"});
  if (printed.status != 0) throw std::runtime_error(printed.err);
  report_ = parsed(printed.out);
}

const json& Recording::report() const {
  if (report_.is_null()) throw std::runtime_error("no profile was written: " + outcome_.err);
  return report_;
}

std::vector<json> Recording::kernels(const std::string& name, const std::string& kind) const {
  std::vector<json> found;
  for (const json& row : report().at("kernels")) {
    const auto& whole = row.at("name").get_ref<const std::string&>();
    if (row.at("kind") == kind && (whole == name || whole.starts_with(name + "("))) {
      found.push_back(row);
    }
  }
  return found;
}

json Recording::kernel(const std::string& name, const std::string& kind) const {
  const std::vector<json> found = kernels(name, kind);
  if (found.empty()) {
    std::string others;
    for (const json& row : report().at("kernels")) {
      if (row.at("kind") == kind && others.size() < 2000) others += " " + row.at("name").dump();
    }
    throw std::runtime_error("no " + kind + " row is called " + name + "; there are" + others);
  }
  return std::ranges::max(found, {}, [](const json& row) { return row.at("seconds"); });
}

bool Recording::has_warning(const std::string& id) const {
  return std::ranges::any_of(report().at("warnings"),
                             [&](const json& warning) { return warning.at("id") == id; });
}

}  // namespace rafter::test
