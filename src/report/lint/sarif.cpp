#include <fmt/core.h>
#include <algorithm>
#include <cctype>
#include <filesystem>

#include "report/lint.hpp"
#include "trace/version.hpp"

namespace wr::report {
namespace {

namespace fs = std::filesystem;

/// Code hosts match a result to a line by its path from the checkout's root, which is taken to be the current folder.
std::string uri_of(const std::string& file) {
  const fs::path absolute = fs::absolute(file).lexically_normal();
  const fs::path relative = absolute.lexically_relative(fs::current_path());
  const bool is_inside = !relative.empty() && *relative.begin() != "..";
  std::string uri = is_inside ? "" : "file://";
  for (const unsigned char letter : (is_inside ? relative : absolute).string()) {
    const bool is_plain =
        letter < 128 && (std::isalnum(letter) != 0 ||
                         std::string_view("/-._~").find(static_cast<char>(letter)) != std::string_view::npos);
    uri += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return uri;
}

/// In SARIF's plain text, [words](address) is a link. Names from a shader must not make one.
Object sarif_message(std::string text) {
  for (size_t at = 0; (at = text.find("](", at)) != std::string::npos;) text.insert(++at, " ");
  return Object().set("text", text);
}

Object sarif_location(const analysis::Lint& lint, const analysis::LintFinding& finding) {
  const analysis::LintInput& input = lint.inputs[finding.input];
  const auto& at = finding.location;
  const bool has_line = at && at->line > 0U && !at->file.empty();
  Object physical = Object().set("artifactLocation", Object().set("uri", uri_of(has_line ? at->file : input.path)));
  if (has_line) {
    Object region = Object().set("startLine", *at->line);
    if (!at->text.empty()) region.set("snippet", Object().set("text", at->text));
    physical.set("region", region);
  } else if (!input.language.empty()) {
    physical.set("region", Object().set("startLine", 1));
  }
  Object location = Object().set("physicalLocation", physical);
  if (finding.shader) location.set("logicalLocations", List{Object().set("name", *finding.shader)});
  return location;
}

Object sarif_result(const analysis::Lint& lint, const analysis::LintFinding& finding) {
  const auto* const rule = std::ranges::find(analysis::kLintRules, finding.rule, &analysis::LintRule::name);
  const bool names_file = finding.shader.value_or(lint.inputs[finding.input].path) == lint.inputs[finding.input].path;
  Object properties = Object().set("gated", finding.gated);
  if (const auto* share = std::get_if<double>(&finding.time_share)) properties.set("time_share", *share);
  return Object()
      .set("ruleId", finding.rule)
      .set("ruleIndex", int64_t{rule - analysis::kLintRules.begin()})
      .set("level", finding.severity == trace::Severity::error     ? "error"
                    : finding.severity == trace::Severity::warning ? "warning"
                                                                   : "note")
      .set("message", sarif_message(fmt::format("{}{}. {}", names_file ? "" : *finding.shader + ": ", finding.message,
                                                finding.suggestion)))
      .set("locations", List{sarif_location(lint, finding)})
      .set("properties", properties);
}

}  // namespace

Value lint_sarif(const analysis::Lint& lint, const std::vector<std::string>& warnings) {
  const List rules = list_of(analysis::kLintRules, [](const analysis::LintRule& rule) {
    return Object().set("id", rule.name).set("shortDescription", sarif_message(rule.summary));
  });
  const List notifications = list_of(warnings, [](const std::string& warning) {
    return Object().set("level", "warning").set("message", sarif_message(warning));
  });
  const Object driver = Object().set("name", "wr-lint").set("version", version()).set("rules", rules);
  const Object invocation = Object().set("executionSuccessful", true).set("toolExecutionNotifications", notifications);
  const Object run =
      Object()
          .set("tool", Object().set("driver", driver))
          .set("invocations", List{invocation})
          .set("results", list_of(lint.findings, [&](const auto& each) { return sarif_result(lint, each); }));
  return Object()
      .set("$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json")
      .set("version", "2.1.0")
      .set("runs", List{run});
}

}  // namespace wr::report
