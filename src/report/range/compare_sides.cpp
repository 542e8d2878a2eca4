// Brings both sides of a comparison to one selection and one form.

#include <fmt/core.h>

#include "report/range/compare_report.hpp"
#include "report/range/inputs.hpp"
#include "report/render.hpp"
#include "trace/error.hpp"

namespace wr::report {
namespace {

const std::string& boundary_of(const Baseline& baseline) {
  return baseline.side.conditions.instrumentation.at("frame_boundary");
}

std::optional<Baseline> read_if_document(const Input& input, const RangeRequest& wanted) {
  if (!input.document) return std::nullopt;
  Baseline baseline = read_baseline(*input.document, input.name);
  const auto refuse = [&](std::string_view option, const std::string& own) {
    return Error(fmt::format("{} conflicts with {}, which was made with {}: leave it out, or make the document again",
                             option, input.name, own));
  };
  const analysis::Selection& own = baseline.side.range.selection;
  if (const std::string option = own.conflict_with(wanted.selection); !option.empty()) throw refuse(option, own.text());
  if (wanted.frame_boundary && to_string(*wanted.frame_boundary) != boundary_of(baseline)) {
    throw refuse("--frame-boundary", "frames by " + boundary_of(baseline));
  }
  return baseline;
}

void require_same_grouping(const Baseline& base, const Baseline& head) {
  analysis::Selection a = base.side.range.selection;
  analysis::Selection b = head.side.range.selection;
  a.frames = b.frames = std::nullopt;
  if (a.text() == b.text()) return;
  throw Error(
      fmt::format("the documents group their work differently, base with {} and head with {}: make both with "
                  "the same options",
                  a.text(), b.text()));
}

}  // namespace

Baseline baseline_of(const std::vector<std::string>& captures, const RangeRequest& request) {
  return read_baseline(to_json(range_report(captures, request).document), captures.front());
}

Compared compare_report(const std::string& base_path, const std::string& head_path, const CompareRequest& request) {
  if (base_path == "-" && head_path == "-")
    throw Error("only one side can come from standard input: give a path for the other");
  const Input base_input = open_input(base_path);
  const Input head_input = open_input(head_path);
  std::optional<Baseline> base = read_if_document(base_input, request.range);
  std::optional<Baseline> head = read_if_document(head_input, request.range);
  if (base && head) require_same_grouping(*base, *head);

  RangeRequest range = request.range;
  range.points = 1;
  range.measures = request.gate.measures;
  if (const std::optional<Baseline>& given = base ? base : head) {
    range.selection = given->side.range.selection;
    if (analysis::is_reader_boundary(boundary_of(*given))) {
      range.frame_boundary = analysis::parse_frame_boundary(boundary_of(*given));
    }
  }
  if (!base) base = baseline_of(base_input.captures, range);
  if (!head) head = baseline_of(head_input.captures, range);
  return compare_report(std::move(*base), std::move(*head), request.gate);
}

}  // namespace wr::report
