// The public face of the library. It keeps the types inside free to change.

#include "wayrender/wayrender.hpp"

#include "analysis/frame_boundary.hpp"
#include "analysis/frames.hpp"
#include "report/inspect.hpp"
#include "report/instrumentation.hpp"
#include "report/lines.hpp"
#include "report/range/range_report.hpp"
#include "report/render.hpp"
#include "trace/gaps.hpp"
#include "trace/scope_paths.hpp"
#include "trace/version.hpp"

namespace wayrender {
namespace {

Time time_of(const wr::Measured<int64_t>& measured) {
  if (const auto* ns = std::get_if<int64_t>(&measured)) return {*ns};
  return {std::nullopt, name_of(std::get<wr::Unavailable>(measured))};
}

std::optional<wr::analysis::FrameSelection> selection_of(Frames frames) {
  const wr::FrameRange range{frames.first, frames.last};
  return range == wr::FrameRange{} ? std::nullopt : std::optional(wr::analysis::FrameSelection{range});
}

std::string json_of(const wr::report::Report& report) { return render(report, wr::report::Format::json); }

}  // namespace

std::string_view version() { return wr::version(); }

struct Capture::Source {
  wr::analysis::FrameBoundary frame_boundary;
  wr::trace::Capture capture;

  Source(const std::string& path, wr::analysis::FrameBoundary boundary)
      : frame_boundary(std::move(boundary)), capture(wr::analysis::open_capture(path, frame_boundary)) {}
};

Capture::Capture(const std::string& path) : source_(std::make_unique<Source>(path, std::nullopt)) {}
Capture::Capture(const std::string& path, std::string_view frame_boundary)
    : source_(std::make_unique<Source>(path, wr::analysis::parse_frame_boundary(frame_boundary))) {}
Capture::Capture(Capture&&) noexcept = default;
Capture& Capture::operator=(Capture&&) noexcept = default;
Capture::~Capture() = default;

bool Capture::complete() const { return source_->capture.complete(); }

std::vector<std::string> Capture::warnings() const { return wr::report::capture_warnings(source_->capture); }

void Capture::for_each_frame(const std::function<void(const Frame&)>& visit, Frames frames) const {
  wr::analysis::for_each_frame(source_->capture, {frames.first, frames.last}, [&](const wr::analysis::Frame& frame) {
    visit({frame.index, frame.settled, frame.work, time_of(frame.gpu_ns), time_of(frame.wall_ns)});
  });
}

void Capture::for_each_work(const std::function<void(const Work&)>& visit, Frames frames) const {
  using namespace wr::trace;
  const wr::FrameRange range{frames.first, frames.last};
  std::vector<std::string> pipelines;
  for (const Pipeline& pipeline : source_->capture.pipelines()) pipelines.push_back(pipeline.name());
  Gaps gaps(source_->capture);
  source_->capture.for_each_block(range, [&](const WorkBlock& block) {
    ScopePaths paths(block.scopes);
    for (const BlockPart& part : block.parts) {
      if (!range.contains(part.frame)) continue;
      for (size_t item = part.first_item; item < size_t{part.first_item} + part.items; ++item) {
        const Site& site = block.site(item);
        Work work{.id = block.first_work + item,
                  .frame = part.frame,
                  .submission = part.submission,
                  .queue = part.queue,
                  .kind = name_of(site.kind),
                  .duration = time_of(block.duration(item)),
                  .span = time_of(block.span(item)),
                  .gap = time_of(gaps.before(block, item))};
        if (work.duration.ns) work.timed_by = std::get<std::string_view>(block.timed_by(item));
        if (site.kind != WorkKind::batch) work.command = block.strings[site.command];
        if (site.scope != kNone) work.scope = paths.of(site.scope);
        if (site.pipeline != kNone) work.pipeline = pipelines[site.pipeline];
        visit(work);
      }
    }
  });
}

std::string Capture::summary_json() const { return json_of(wr::report::summary_report(source_->capture)); }

std::string Capture::detail_json(uint64_t work) const {
  return json_of(wr::report::detail_report(source_->capture, work));
}

std::string Capture::range_json(Frames frames) const { return range_by_json("", frames); }

std::string Capture::range_by_json(const std::string& by, Frames frames) const {
  wr::report::RangeRequest request;
  request.frame_boundary = source_->frame_boundary;
  request.selection.frames = selection_of(frames);
  if (!by.empty()) request.selection.set_by(by);
  return json_of(wr::report::range_report({source_->capture.path()}, request));
}

std::string Capture::pipelines_json() const { return json_of(wr::report::pipelines_report(source_->capture)); }

std::string Capture::breakdown_json(Frames frames) const {
  return json_of(wr::report::breakdown_report(source_->capture, selection_of(frames)));
}

std::string Capture::memory_json(Frames frames) const {
  return json_of(wr::report::memory_report(source_->capture, selection_of(frames)));
}

std::string Capture::lines_json(const std::string& pipeline, Frames frames) const {
  return json_of(wr::report::lines_report(source_->capture, {{{frames.first, frames.last}}, {pipeline}}));
}

}  // namespace wayrender
