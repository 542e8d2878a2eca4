#include "viewer/query.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "analysis/frame_boundary.hpp"
#include "analysis/shader_export.hpp"
#include "cli/console.hpp"
#include "report/dump.hpp"
#include "report/inspect.hpp"
#include "report/inspect/work_rows.hpp"
#include "report/lines.hpp"
#include "report/lint.hpp"
#include "report/range/compare_report.hpp"
#include "report/text.hpp"
#include "trace/error.hpp"

namespace wr::viewer {
namespace {

using report::Report;
using trace::Capture;
using Words = std::vector<std::string>;

constexpr size_t kMostCopiedBytes = size_t{32} << 20;

Words with_frames(Words words, const Source& source) {
  if (source.frame_boundary) words.insert(words.end(), {"--frame-boundary", to_string(*source.frame_boundary)});
  if (source.frames != FrameRange{}) words.insert(words.end(), {"--frames", to_string(source.frames)});
  return words;
}

Query inspect(const char* command, const Source& source, const Words& more,
              std::function<Report(const Capture&)> make) {
  Words words = with_frames({"wr-inspect", command, source.path}, source);
  words.insert(words.end(), more.begin(), more.end());
  return {words, [source, make = std::move(make)](const Progress& progress, const UseReport& use) {
            use(make(analysis::open_capture(source.path, source.frame_boundary, progress)));
          }};
}

report::RangeRequest range_request(const Source& source, const std::string& by, const Progress& progress) {
  report::RangeRequest request{.progress = [progress](const std::string&) { return progress; },
                               .frame_boundary = source.frame_boundary};
  if (source.frames != FrameRange{}) request.selection.frames = analysis::FrameSelection{source.frames};
  if (!by.empty()) request.selection.by = by == "scope" ? analysis::GroupBy::scope : analysis::GroupBy::pipeline;
  return request;
}

report::DumpRequest request_of(const DumpChoice& choice) {
  report::DumpRequest request{.work = choice.work, .after = choice.when == "after"};
  if (!choice.binding.empty()) request.slot = report::BindingSlot::parse(choice.binding);
  if (!choice.type.empty()) request.as = analysis::ElementLayout::of_type(choice.type);
  return request;
}

void write_output(const Query& query, const Progress& progress, const report::Sink& sink) {
  query.read(progress, [&](const Report& report) {
    const auto* text = report.document.get<std::string>();
    text != nullptr ? sink(*text) : report::write_json(report.document, sink);
  });
}

}  // namespace

std::string Query::command_line() const {
  Words words(arguments.size());
  std::transform(arguments.begin(), arguments.end(), words.begin(), shell_word);
  return report::join(words, " ");
}

std::string Query::output(const Progress& progress) const {
  std::string text;
  write_output(*this, progress, [&](std::string_view piece) {
    text += piece;
    if (text.size() > kMostCopiedBytes) {
      throw Error(fmt::format("the document is over {}: copy the command line, or select fewer frames",
                              report::format_bytes(kMostCopiedBytes)));
    }
  });
  return text;
}

void save_output(const Query& query, const std::string& path, const Progress& progress) {
  cli::write_file(path, true, [&](const report::Sink& sink) { write_output(query, progress, sink); });
}

void require_selection(const Source& source, std::optional<uint64_t> work) {
  const Capture capture = analysis::open_capture(source.path, source.frame_boundary);
  report::existing_frames(capture, {source.frames});
  if (work) report::WorkRows(capture).row(*work);
}

Query summary_query(const Source& source) { return inspect("summary", source.whole(), {}, report::summary_report); }

Query frames_query(const Source& source) {
  return inspect("frames", source, {},
                 [frames = source.frames](const Capture& capture) { return report::frames_report(capture, {frames}); });
}

Query work_query(const Source& source) {
  return inspect("work", source, {}, [frames = source.frames](const Capture& capture) {
    return report::work_report(capture, {.frames = {frames}});
  });
}

Query timeline_query(const Source& source) {
  return inspect("timeline", source, {}, [frames = source.frames](const Capture& capture) {
    return Report{.document = report::timeline_document(capture, {frames})};
  });
}

Query range_query(const Source& source, const std::string& by) {
  return {with_frames({"wr-range", source.path, "--by", by}, source),
          [source, by](const Progress& progress, const UseReport& use) {
            use(report::range_report({source.path}, range_request(source, by, progress)));
          }};
}

Query compare_query(const Source& head, const Comparing& how) {
  Words words = with_frames({"wr-compare", how.base, head.path, "--metric", how.metric}, head);
  if (!how.by.empty()) words.insert(words.end(), {"--by", how.by});
  if (how.allow_changed) words.emplace_back("--allow-changed");
  if (how.allow_environment) words.emplace_back("--allow-environment");
  analysis::Gate gate{.allow_changed = how.allow_changed, .allow_environment = how.allow_environment};
  for (const analysis::Metric metric : analysis::kMetrics) {
    if (name_of(metric) == how.metric) gate.metric = metric;
  }
  return {words, [head, how, gate](const Progress& progress, const UseReport& use) {
            const report::CompareRequest request{.range = range_request(head, how.by, progress), .gate = gate};
            use(report::compare_report(how.base, head.path, request).report);
          }};
}

Query detail_query(const Source& source, uint64_t work) {
  return inspect("detail", source.whole(), {std::to_string(work)},
                 [work](const Capture& capture) { return report::detail_report(capture, work); });
}

Query messages_query(const Source& source) {
  return inspect("messages", source.whole(), {},
                 [](const Capture& capture) { return report::messages_report(capture); });
}

Query lint_query(const Source& source, const std::string& pipeline) {
  Words words = with_frames({"wr-lint", source.path, "--top", "0"}, source.whole());
  analysis::LintOptions options{.frame_boundary = source.frame_boundary};
  if (!pipeline.empty()) {
    words.insert(words.end(), {"--pipeline", pipeline});
    options.pipelines.push_back(pipeline);
  }
  return {words, [path = source.path, options](const Progress&, const UseReport& use) {
            const analysis::Lint lint = analysis::lint({path}, options);
            use(report::lint_report(lint, {.top = 0}));
          }};
}

Query shader_query(const std::string& path, const std::string& shader, const std::string& language) {
  return inspect("shader", {path}, {shader, "--as", language}, [shader, language](const Capture& capture) {
    return Report{.document = analysis::export_shader(capture, shader, shader::parse_language(language))};
  });
}

Query lines_query(const std::string& path, const std::string& shader) {
  return inspect("lines", {path}, {"--pipeline", shader}, [shader](const Capture& capture) {
    return report::lines_report(capture, report::LinesOptions{.pipelines = {shader}});
  });
}

Query dump_query(const std::string& path, const DumpChoice& choice) {
  Words words{std::to_string(choice.work), "--when", choice.when};
  if (!choice.binding.empty()) words.insert(words.end(), {"--binding", choice.binding});
  if (!choice.type.empty()) words.insert(words.end(), {"--as", choice.type});
  return inspect("dump", {path}, words, [choice](const Capture& capture) {
    const report::DumpRequest request = request_of(choice);
    return request.slot ? report::dump_report(capture, request) : report::dumps_report(capture, request);
  });
}

std::optional<uint64_t> longest_work(const Source& source, bool scope, const std::string& name,
                                     const Progress& progress) {
  const Capture capture = analysis::open_capture(source.path, source.frame_boundary, progress);
  report::WorkOptions options{.frames = {source.frames}, .top = 1};
  (scope ? options.scopes : options.pipelines).push_back(name);
  std::optional<uint64_t> longest;
  report::work_report(capture, options).document["work"].for_each([&](const report::Value& row) {
    longest = *row["id"].get<uint64_t>();
  });
  return longest;
}

DumpPicture dump_picture(const std::string& path, const DumpChoice& choice) {
  analysis::Picture picture = report::dumped_picture(Capture(path), request_of(choice));
  return {
      picture.width, picture.height, std::move(picture.rgba),
      fmt::format("Black is {:g}, white is {:g}, NaN is magenta and infinity is cyan.", picture.black, picture.white)};
}

}  // namespace wr::viewer
