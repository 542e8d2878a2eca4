// The page of one program.

#include <fmt/core.h>
#include <algorithm>
#include <filesystem>
#include <utility>

#include "page/frames.hpp"
#include "page/page.hpp"
#include "page/shader_text.hpp"
#include "report/inspect.hpp"
#include "report/lines.hpp"
#include "report/lint.hpp"
#include "report/range/inputs.hpp"
#include "report/text.hpp"
#include "trace/error.hpp"

namespace wr::page {
namespace {

using report::Report;
using report::Section;
using report::Value;

constexpr size_t kMostOpenKernels = 60;
constexpr uint64_t kMostFindings = 30;

/// Times come from the first run without --count, and lines from the first with it.
struct ChosenRuns {
  std::string timed;
  std::string counted;

  explicit ChosenRuns(const std::vector<std::string>& files) {
    for (const std::string& file : files) {
      std::string& first = trace::Capture(file).settings().count ? counted : timed;
      if (first.empty()) first = file;
    }
    if (timed.empty()) timed = counted;
  }
};

class CapturePage {
 public:
  CapturePage(const std::vector<std::string>& files, const report::RangeRequest& request, bool shows_source)
      : files_(files),
        request_(request),
        shows_source_(shows_source),
        runs_(files),
        capture_(analysis::open_capture(runs_.timed, request.frame_boundary, {})),
        frames_(request.selection.frames.value_or(analysis::FrameSelection{})) {
    paths_.add_files_of(capture_);
    if (!runs_.counted.empty()) counted_ = analysis::open_capture(runs_.counted, request.frame_boundary, {});
  }

  std::string make() {
    if (files_.size() == 1 && !analysis::recorded_frames(capture_)) return without_frames();
    const Report range = report::range_report(files_, request_);
    analysis::LintOptions options;
    options.frame_boundary = request_.frame_boundary;
    options.frames = frames_;
    std::vector<std::string> linted{runs_.timed};
    if (counted_ && runs_.counted != runs_.timed) linted.push_back(runs_.counted);
    lint_ = analysis::lint(linted, options);

    show_part("time", "Where the time goes", [&] { show_breakdown(range); });
    show_part("kernels", "Kernels", [&] { show_kernels(range); });
    show_part("frames", "Frames", [&] { show_frames(html_, capture_, frames_, median_frame_ns(range)); });
    show_part("memory", "Memory", [&] { html_.show(report::memory_report(capture_, request_.selection.frames)); });
    show_part("findings", "Findings", [&] { show_findings(); });
    if (files_.size() > 1) html_.leave_out("Only the table of kernels is of all runs. The rest is of the first.");
    if (!shows_source_) html_.leave_out("The shaders' source, as --no-source asked.");
    const Value& device = range.document["devices.0"];
    return html_.finish(
        std::filesystem::path(capture_.program().path).filename().string(),
        fmt::format("{}, {} {}", device["name"].text(), device["driver_name"].text(), device["driver_info"].text()));
  }

 private:
  std::string without_frames() {
    const Report summary = report::summary_report(capture_);
    html_.begin_section("summary", "No frame was recorded");
    for (const std::string& warning : summary.warnings) html_.note({"Warning: " + warning, report::Tone::warning});
    html_.leave_out("All times, since the capture has no frame.");
    return html_.finish(std::filesystem::path(capture_.program().path).filename().string(), "");
  }

  /// Of whole frames, also where the table of kernels selects a part of each.
  std::optional<double> median_frame_ns(const Report& range) const {
    if (request_.selection.named.empty()) return range.document["total.median_ns"].number();
    report::RangeRequest whole = request_;
    whole.selection = {.frames = request_.selection.frames};
    return report::range_report(files_, whole).document["total.median_ns"].number();
  }

  void show_part(const char* id, const char* title, const std::function<void()>& show) {
    html_.begin_section(id, title);
    show();
  }

  void show_breakdown(const Report& range) {
    Report breakdown = report::breakdown_report(capture_, request_.selection.frames);
    html_.element("p class=\"verdict\"", breakdown.document["verdict"].text());
    std::vector<std::string> warnings = report::summary_report(capture_).warnings;
    for (const std::string& warning : range.warnings) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
    for (const std::string& warning : warnings) html_.note({"Warning: " + warning, report::Tone::warning});

    html_.markup("<div class=\"parts\" aria-hidden=\"true\">");
    breakdown.document["parts"].for_each([&](const Value& part) {
      const double share = part["share"].number().value_or(0);
      if (share <= 0) return;
      html_.element(fmt::format("span class=\"{}\" style=\"width:{:.2f}%\"", part["cause"].text(), 100 * share),
                    fmt::format("{} {:.0f}%", part["cause"].text(), 100 * share));
    });
    html_.markup("</div>\n");
    // A slow frame's tables come before the parts, and stay in view with them.
    std::vector<Section>& sections = breakdown.sections;
    const auto rest = std::ranges::find(sections, "parts", &Section::field) + 1;
    html_.show({.document = breakdown.document,
                .sections = {sections.begin(), rest},
                .notes = std::exchange(breakdown.notes, {})});
    breakdown.headlines.clear();
    sections.erase(sections.begin(), rest);
    html_.markup("<details><summary>Stalls and start-up</summary>").show(breakdown);
    html_.markup("</details>\n");
  }

  void show_kernels(const Report& range) {
    report::RangeRequest by_shape = request_;
    by_shape.selection.set_by("shape");
    std::optional<Report> shapes;
    size_t opened = 0;
    html_.show({.headlines = {{range.headlines.front().text}}});
    const Section& section = range.sections.front();
    show_open_table(html_, "kernel", section, range.rows_of(section), [&](const Value& row) -> std::function<void()> {
      const trace::Pipeline* pipeline = row["kind"].text() == "pipeline" ? pipeline_of(capture_, row) : nullptr;
      if (pipeline == nullptr) return nullptr;
      if (++opened > kMostOpenKernels) {
        html_.leave_out(fmt::format("Only the {} costliest kernels open.", kMostOpenKernels));
        return nullptr;
      }
      if (!shapes) shapes = report::range_report(files_, by_shape);
      return [&, pipeline] {
        show_shapes(*shapes, row["name"].text());
        show_state(*pipeline);
        if (shows_source_) show_lines(*pipeline);
      };
    });
    html_.show({.notes = range.notes});
  }

  void show_shapes(const Report& shapes, std::string_view name) {
    if (shape_rows_.empty()) {
      shapes.rows_of(shapes.sections.front()).for_each([&](const Value& row) {
        const std::string_view whole = row["name"].text();
        const std::string_view shape = row["shape"].text();
        if (shape.empty() || !whole.ends_with(shape)) return;
        const std::string_view pipeline = whole.substr(0, whole.size() - shape.size());
        shape_rows_[std::string(pipeline.substr(0, pipeline.find_last_not_of(' ') + 1))].emplace_back(
            report::Object(*row.get<report::Object>()).set("label", shape).set("traits", ""));
      });
    }
    Section section = shapes.sections.front();
    section.title = "Shapes";
    section.rows = shape_rows_[std::string(name)];
    html_.show({.sections = {std::move(section)}});
  }

  void show_state(const trace::Pipeline& pipeline) {
    for (const analysis::LintedShader& shader : lint_.shaders) {
      if (shader.input != 0 || !shader.pipeline || capture_.pipelines()[*shader.pipeline].id != pipeline.id ||
          !shader.use || !shader.use->typical)
        continue;
      html_.begin_block("A typical call");
      Report detail = report::detail_report(capture_, shader.use->typical->id);
      detail.headlines.clear();
      return html_.show(detail);
    }
  }

  void show_lines(const trace::Pipeline& pipeline) {
    if (counted_) {
      try {
        return html_.show(report::lines_report(*counted_, {.frames = frames_, .pipelines = {pipeline.id.hex()}}));
      } catch (const Error&) {
        html_.note({"The run with --count has no counts of this pipeline."});
      }
    }
    show_source(html_, capture_, pipeline);
    if (!counted_) html_.note({"To see which lines are hot, add a run with wr-capture --count to the folder."});
  }

  void show_findings() {
    Report lint = report::lint_report(lint_, {.top = kMostFindings});
    std::erase_if(lint.sections, [](const Section& section) { return section.field != "findings"; });
    for (Section& section : lint.sections) {
      section.title.clear();
      // A finding's place quotes its line.
      if (!shows_source_)
        std::erase_if(section.columns, [](const report::Column& column) { return column.title == "where"; });
    }
    html_.show(lint);
  }

  const std::vector<std::string>& files_;
  const report::RangeRequest& request_;
  bool shows_source_;
  ChosenRuns runs_;
  trace::Capture capture_;
  std::optional<trace::Capture> counted_;
  analysis::FrameSelection frames_;
  analysis::Lint lint_;
  std::map<std::string, report::List> shape_rows_;  ///< By pipeline.
  PrivatePaths paths_;
  Html html_{paths_};
};

}  // namespace

std::string capture_page(const std::string& path, const report::RangeRequest& request, bool shows_source) {
  const report::Input input = report::open_input(path);
  if (input.document)
    throw Error(input.name + " is no capture: give a file that wr-capture wrote, or two sides to compare");
  return CapturePage(input.captures, request, shows_source).make();
}

}  // namespace wr::page
