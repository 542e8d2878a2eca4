// The page of two sides.

#include <fmt/core.h>
#include <algorithm>
#include <filesystem>

#include "page/page.hpp"
#include "page/shader_text.hpp"
#include "report/range/inputs.hpp"
#include "report/range/range_document.hpp"
#include "report/text.hpp"

namespace wr::page {
namespace {

using report::List;
using report::Object;
using report::Section;
using report::Value;

constexpr size_t kMostIntervals = 30;
constexpr size_t kMostDifferences = 20;
constexpr size_t kWidestIntervalName = 40;

/// Nothing if the side is a document. Standard input has been read already.
std::optional<trace::Capture> first_capture(const std::string& path) {
  if (path == "-" || !(std::filesystem::is_directory(path) || std::filesystem::is_regular_file(path)))
    return std::nullopt;
  const report::Input input = report::open_input(path);
  return input.captures.empty() ? std::nullopt : std::optional(trace::Capture(input.captures.front()));
}

Value histogram_of(const report::Baseline& side, const Value& row, const char* which) {
  const analysis::Range& range = side.side.range;
  const auto found = std::ranges::find(range.groups, row[which]["name"].text(), &analysis::Group::name);
  const analysis::Group* group = row["kind"].text() == "total" ? &range.total
                                 : found != range.groups.end() ? &*found
                                                               : nullptr;
  if (group == nullptr) return {};
  const bool by_spans = row["measure"].text() == "span" && group->running;
  const analysis::Histogram& histogram = by_spans ? group->running->histogram : group->histogram;
  return histogram.counts.empty() ? Value() : Value(report::histogram_object(histogram));
}

class ComparisonPage {
 public:
  ComparisonPage(const report::Compared& compared, const std::string& base, const std::string& head)
      : compared_(compared), report_(compared.report), base_(first_capture(base)), head_(first_capture(head)) {
    for (const auto* capture : {&base_, &head_}) {
      if (*capture) paths_.add_files_of(**capture);
    }
    for (const std::string& path : {base, head, compared.base->program, compared.head->program}) paths_.add_file(path);
  }

  std::string make(bool shows_source) {
    html_.begin_section("verdict", "Verdict");
    show_verdict();
    html_.begin_section("rows", "Rows");
    for (const Section& section : report_.sections) show_rows(section);
    html_.show({.notes = report_.notes});
    html_.begin_section("changes", "What changed");
    show_changes(shows_source);
    if (!shows_source) html_.leave_out("The shaders' source, as --no-source asked.");
    const Value& head = report_.document["head"];
    return html_.finish(std::filesystem::path(compared_.head->program).filename().string() + ": base and head",
                        fmt::format("{}, {}", head["device"].text(), head["driver"].text()));
  }

 private:
  void show_verdict() {
    const std::string_view verdict = report_.document["verdict"].text();
    if (verdict == "pass") html_.element("p class=\"verdict good\"", "✓ Pass");
    if (verdict == "regression") html_.element("p class=\"verdict bad\"", "✗ Regression");
    if (verdict == "inconclusive") html_.element("p class=\"verdict warning\"", "? Inconclusive");
    if (verdict.empty()) html_.note({"There is no verdict, since no --fail-over was given."});
    std::vector<report::Note> lines = report_.headlines;
    for (report::Note& line : lines) line.tone = line.tone == report::Tone::dim ? line.tone : report::Tone::plain;
    html_.show({.headlines = std::move(lines)});
    for (const std::string& warning : report_.warnings) html_.note({"Warning: " + warning, report::Tone::warning});
  }

  void show_intervals(const Value& rows) {
    List intervals;
    rows.for_each([&](const Value& row) {
      if (row["delta_pct"].is_null() || (intervals.size() >= kMostIntervals && row["kind"].text() != "total")) return;
      intervals.emplace_back(Object()
                                 .set("name", report::shorten(html_.harmless(row["name"].text()), kWidestIntervalName))
                                 .set("change", row["delta_pct"])
                                 .set("interval", row["interval_pct"])
                                 .set("verdict", row["verdict"]));
    });
    if (intervals.empty()) return;
    html_.chart("intervals", "Each row's change, with its 95% confidence interval. A dashed line is the threshold.",
                Object().set("rows", std::move(intervals)).set("threshold", report_.document["gate.fail_over_pct"]));
  }

  void show_rows(const Section& section) {
    const bool is_gpu_time = section.field == "rows" || section.field == "per_run.rows";
    const Value& rows = report_.rows_of(section);
    if (!is_gpu_time) return html_.show({.document = report_.document, .sections = {section}});
    html_.begin_block(section.title);
    show_intervals(rows);
    show_open_table(html_, "row", section, rows, [&](const Value& row) -> std::function<void()> {
      const Value base = histogram_of(*compared_.base, row, "base");
      const Value head = histogram_of(*compared_.head, row, "head");
      if (base.is_null() && head.is_null()) return nullptr;
      return [this, base, head] {
        html_.chart("distributions", "How many frames took each time, on both sides.",
                    Object().set("base", base).set("head", head));
      };
    });
  }

  void show_changes(bool shows_source) {
    std::set<std::string> changed;
    const auto show = [&](const Value& row) {
      const std::string_view match = row["match"].text();
      std::string changes = row["changes"].is_null() ? "" : format_cell(row["changes"], report::Unit::text);
      if (match == "added" || match == "removed") changes = match;
      // The rows of other measures are only checked by their code.
      if (match == "changed" && changes.empty()) changes = "shader code differs";
      if (changes.empty() || row["kind"].text() == "total" || !changed.emplace(row["name"].text()).second ||
          changed.size() > kMostDifferences)
        return;
      html_.markup("<p>").element("strong", row["name"].text()).text(": " + changes + ".").markup("</p>\n");
    };
    for (const Section& section : report_.sections) report_.rows_of(section).for_each(show);
    if (changed.empty()) {
      html_.note({report_.document["total"].is_null() ? "No row shows a change of shaders."
                                                      : "Both sides run the same shaders, at the same sizes."});
    }
    if (changed.size() > kMostDifferences)
      html_.note({fmt::format("The table has {} more.", changed.size() - kMostDifferences)});
    if (!shows_source) return;
    if (!base_ || !head_)
      return html_.note({"A side is a stored baseline or a pipe, so there is no source to compare."});
    show_source_differences();
  }

  /// A measure other than GPU time has rows of its own.
  void show_source_differences() {
    std::set<std::pair<const trace::Pipeline*, const trace::Pipeline*>> shown;
    const auto show = [&](const Value& row) {
      if (row["kind"].text() != "pipeline" || shown.size() == kMostDifferences) return;
      const trace::Pipeline* base = pipeline_of(*base_, row["base.name"].is_null() ? row : row["base"]);
      const trace::Pipeline* head = pipeline_of(*head_, row["head.name"].is_null() ? row : row["head"]);
      if (base == nullptr || head == nullptr || base->id == head->id || !shown.emplace(base, head).second) return;
      show_source_difference(html_, *base_, *base, *head_, *head);
    };
    for (const Section& section : report_.sections) report_.rows_of(section).for_each(show);
    if (shown.size() == kMostDifferences)
      html_.leave_out(fmt::format("Only the first {} changed pipelines have their source compared.", kMostDifferences));
  }

  const report::Compared& compared_;
  const report::Report& report_;
  std::optional<trace::Capture> base_;
  std::optional<trace::Capture> head_;
  PrivatePaths paths_;
  Html html_{paths_};
};

}  // namespace

std::string comparison_page(const report::Compared& compared, const std::string& base, const std::string& head,
                            bool shows_source) {
  return ComparisonPage(compared, base, head).make(shows_source);
}

}  // namespace wr::page
