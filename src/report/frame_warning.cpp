#include "report/frame_warning.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "analysis/capture_sample.hpp"
#include "analysis/frame_regularity.hpp"
#include "analysis/repetition.hpp"
#include "report/text.hpp"

namespace wr::report {
namespace {

using analysis::Repetition;
using trace::Boundary;
using trace::Capture;

/// With fewer, a program that is one frame is simply short.
constexpr uint64_t kSubmissionsWorthSplitting = 10;

uint64_t frames_ended_by(const Capture& capture, Boundary boundary) {
  const auto& all = capture.totals().instrumentation.boundaries;
  const auto found = std::ranges::find(all, boundary, &trace::BoundaryCount::boundary);
  return found == all.end() ? 0 : found->frames;
}

std::string boundary_advice(const Capture& capture, const Repetition& repetition) {
  // The layer sampled its own frames, so few of the new ones would have all their times.
  const char* action = capture.settings().sample > 1 ? "capture without --sample and read that" : "read this capture";
  return fmt::format("for {}, {} with --frame-boundary {}", counted(repetition.frames, "like frame"), action,
                     shell_word(to_string(repetition.boundary)));
}

/// For a capture whose frames each hold many repetitions.
std::string how_to_part(const Capture& capture) {
  std::vector<std::string> cures;
  if (const auto repetition = analysis::find_repetition(capture))
    cures.push_back(boundary_advice(capture, *repetition));
  if (analysis::submissions_are_alike(capture)) {
    cures.emplace_back("since the submissions are alike, capture with --frame-boundary submit");
  }
  return cures.empty() ? "no scope or pipeline comes once per repetition, so gate it with --per run"
                       : join(cures, " ; or, ");
}

std::optional<std::string> one_frame_warning(const Capture& capture) {
  const trace::Settings& settings = capture.settings();
  const bool as_captured = capture.division() == nullptr;
  if (as_captured && settings.boundary == Boundary::present && frames_ended_by(capture, Boundary::present) == 0) {
    return "the program never presented, so all its work is one frame; " + how_to_part(capture);
  }
  if (as_captured && settings.boundary == Boundary::scope && frames_ended_by(capture, Boundary::scope) == 0) {
    const std::vector<std::string> scopes = analysis::sampled_scopes(capture);
    if (std::ranges::none_of(scopes, [&](const std::string& name) { return matches(settings.boundary_scope, name); })) {
      return fmt::format("--frame-boundary {} matched no scope, so all work is one frame; {}",
                         shell_word("scope:" + settings.boundary_scope),
                         analysis::describe_nearest(settings.boundary_scope, scopes));
    }
  }
  const uint64_t submissions = capture.totals().counts.submissions;
  if (as_captured && submissions < kSubmissionsWorthSplitting) return std::nullopt;
  return fmt::format("all the work of {} is one frame; {}", counted(submissions, "submission"), how_to_part(capture));
}

std::optional<std::string> irregularity_warning(const Capture& capture) {
  const analysis::FrameRegularity regularity = analysis::frame_regularity(capture);
  if (!regularity.irregular && !(regularity.inferred && regularity.has_stray_frames)) return std::nullopt;
  const uint64_t frames = capture.totals().counts.frames;
  std::optional<Repetition> repetition = analysis::find_repetition(capture);
  // A program's own frames give way only to a boundary that joins them into repetitions throughout, and not in one
  // scene.
  if (repetition && !regularity.inferred && (repetition->frames >= frames || repetition->coverage < 0.95))
    repetition.reset();
  // A few stray frames may be rare work, unless a boundary shows them to be parts of repetitions.
  const bool few_are_split =
      repetition && repetition->exact && repetition->frames < frames && repetition->frames * 2 > frames;
  if (!regularity.irregular && !few_are_split) return std::nullopt;

  const std::string how = regularity.least_work == regularity.most_work
                              ? "different pipelines or launch sizes from one to the next"
                              : fmt::format("{} to {} each", format_count(static_cast<double>(regularity.least_work)),
                                            counted(regularity.most_work, "work item"));
  return fmt::format("frames are irregular, with {}, so times per frame mislead; {}", how,
                     repetition ? boundary_advice(capture, *repetition)
                                : "no scope or pipeline gives like frames, so report on a range of like ones with "
                                  "--frames, or gate with --per run");
}

}  // namespace

std::optional<std::string> frame_warning(const Capture& capture) {
  const trace::Checkpoint& totals = capture.totals();
  const trace::DivisionFacts* division = capture.division();
  if (division != nullptr && division->possible_reopenings > 0) {
    const std::string boundary = shell_word(to_string(division->boundary));
    const auto repetition = analysis::find_repetition(capture);
    return fmt::format(
        "--frame-boundary {0} may have missed {1}: the capture can't show whether the scope closed between submissions "
        "that begin alike; capture with --frame-boundary {0} to be sure{2}",
        boundary, counted(division->possible_reopenings, "frame"),
        repetition ? " ; or, " + boundary_advice(capture, *repetition) : "");
  }
  const uint64_t waits = frames_ended_by(capture, Boundary::wait);
  if (waits > 0 && frames_ended_by(capture, Boundary::extension) > 0) {
    return fmt::format(
        "frames are irregular: {} ended at a wait, before the program first marked one; report on --frames {}..",
        counted(waits, "frame"), totals.first_frame + waits);
  }
  if (waits > 0 && frames_ended_by(capture, Boundary::present) > 0) {
    return fmt::format(
        "frames are irregular: {} ended at a wait, before the first present; report on --frames {}.., or capture with "
        "--frame-boundary present",
        counted(waits, "frame"), totals.first_frame + waits);
  }
  const bool one_was_asked = division == nullptr && capture.settings().frames.first == capture.settings().frames.last;
  return totals.counts.frames == 1 && !one_was_asked ? one_frame_warning(capture) : irregularity_warning(capture);
}

}  // namespace wr::report
