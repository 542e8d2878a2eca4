#include "report/inspect/unfinished.hpp"

#include <fmt/core.h>
#include <map>
#include <set>

#include "report/inspect/work_rows.hpp"
#include "report/text.hpp"
#include "report/vulkan_names.hpp"

namespace wr::report {
namespace {

using trace::BlockPart;
using trace::Capture;
using trace::WorkBlock;

/// The oldest of each queue are kept, since that is where a hang begins.
constexpr size_t kMostSubmissionsPerQueue = 32;
constexpr size_t kMostLaunches = 64;
constexpr size_t kMostNames = 1024;

/// Items of one submission that are alike but for their ids.
struct AlikeWork {
  Value first;
  uint64_t count = 0;
};

struct Submission {
  BlockPart first_part;
  std::optional<uint64_t> finished_below;
  uint64_t finished = 0;
  uint64_t unfinished = 0;
  std::set<std::string> scopes;
  std::set<uint32_t> pipelines;
  std::vector<AlikeWork> launches;
};

std::optional<uint64_t> finished_below(const Capture& capture, uint64_t submission) {
  for (const trace::Progress& progress : capture.totals().progress) {
    if (progress.submission == submission) return progress.finished_below;
  }
  return std::nullopt;
}

void add_part(Submission& submission, const WorkBlock& block, const BlockPart& part, WorkRows& rows) {
  std::map<uint32_t, size_t> launch_of_site;
  submission.unfinished += part.unlisted;
  for (size_t item = part.first_item; item < size_t{part.first_item} + part.items; ++item) {
    const trace::Site& site = block.site(item);
    if (site.kind == trace::WorkKind::batch) continue;
    if (block.first_work + item < submission.finished_below.value_or(0)) {
      ++submission.finished;
      continue;
    }
    ++submission.unfinished;
    const auto [entry, added] = launch_of_site.try_emplace(block.site_of[item], submission.launches.size());
    if (added) {
      if (site.scope != trace::kNone && submission.scopes.size() < kMostNames) {
        submission.scopes.insert(block.scope_path(site.scope));
      }
      if (site.pipeline != trace::kNone && submission.pipelines.size() < kMostNames) {
        submission.pipelines.insert(site.pipeline);
      }
      if (entry->second < kMostLaunches) submission.launches.push_back({rows.row(block, item)});
    }
    if (entry->second < kMostLaunches) ++submission.launches[entry->second].count;
  }
}

Object submission_row(const Capture& capture, const Submission& submission) {
  const BlockPart& part = submission.first_part;
  const Unavailable breadcrumbs = capture.devices()[capture.queues()[part.queue].device].breadcrumbs;
  const Unavailable not_narrowed = breadcrumbs != Unavailable::none ? breadcrumbs : part.lost;
  return Object()
      .set("submission", part.submission)
      .set("queue", part.queue)
      .set("frame", part.frame)
      .set("reason", name_of(part.lost))
      .set("finished_work", submission.finished_below ? Value(submission.finished) : Value(not_narrowed))
      .set("unfinished_work", submission.unfinished)
      .set("scopes", list_of(submission.scopes, [](const std::string& path) { return path; }))
      .set("pipelines",
           list_of(submission.pipelines, [&](uint32_t index) { return pipeline_reference(capture, index); }))
      .set("work", list_of(submission.launches, [](const AlikeWork& alike) {
             return Object(*alike.first.get<Object>()).set("count", alike.count);
           }));
}

Value fault_of(const trace::DeviceLoss& loss) {
  if (loss.no_fault != Unavailable::none) return loss.no_fault;
  const auto address = [](const trace::FaultAddress& at) {
    return Object()
        .set("type", vulkan_name(Vulkan::fault_address_type, at.type))
        .set("address", hex_number(at.address))
        .set("precision", hex_number(at.precision));
  };
  const auto vendor_fault = [](const trace::VendorFault& fault) {
    return Object()
        .set("description", fault.description)
        .set("code", hex_number(fault.code))
        .set("data", hex_number(fault.data));
  };
  return Object()
      .set("description", loss.fault)
      .set("addresses", list_of(loss.addresses, address))
      .set("vendor_faults", list_of(loss.vendor_faults, vendor_fault));
}

Value vendor_faults(const Value& loss) { return loss["fault"].is_null() ? Value() : loss["fault.vendor_faults"]; }

Value fault_addresses(const Value& loss) {
  std::vector<std::string> texts;
  loss["fault.addresses"].for_each([&](const Value& at) {
    texts.push_back(fmt::format("{} at {} (precision {})", brief_name(at["type"].text()), at["address"].text(),
                                at["precision"].text()));
  });
  return texts;
}

}  // namespace

void set_unfinished(Object& summary, const Capture& capture) {
  const trace::Checkpoint& totals = capture.totals();
  std::map<uint64_t, Submission> submissions;
  std::map<uint32_t, size_t> seen_on_queue;
  std::optional<uint64_t> previous;
  uint64_t seen = 0;
  WorkRows rows(capture);
  const auto read_block = [&](const WorkBlock& block) {
    for (const BlockPart& part : block.parts) {
      if (part.finished()) continue;
      if (previous != part.submission) {
        previous = part.submission;
        ++seen;
        if (seen_on_queue[part.queue]++ < kMostSubmissionsPerQueue) {
          submissions.try_emplace(part.submission, Submission{part, finished_below(capture, part.submission)});
        }
      }
      const auto found = submissions.find(part.submission);
      if (found != submissions.end()) add_part(found->second, block, part, rows);
    }
  };
  if (totals.first_unfinished_frame) capture.for_each_block({.first = *totals.first_unfinished_frame}, read_block);

  const auto& last = totals.last_finished_submission;
  summary.set("last_finished_submission", last ? Value(*last) : Value(Missing{"none_finished"}));
  summary.set("unfinished",
              list_of(submissions, [&](const auto& entry) { return submission_row(capture, entry.second); }));
  summary.set("unfinished_omitted", seen - submissions.size());
  summary.set("device_losses", list_of(capture.device_losses(), [](const trace::DeviceLoss& loss) {
                return Object()
                    .set("device", loss.device)
                    .set("host_ns", loss.host_ns)
                    .set("command", loss.command)
                    .set("fault", fault_of(loss));
              }));
}

void show_unfinished(Report& report, size_t most_rows) {
  const Value& summary = report.document;
  report.sections.push_back({"Device lost",
                             "device_losses",
                             Layout::items,
                             {{"reported by", "command"},
                              {"after", "host_ns", Unit::duration},
                              {"driver's account", "fault.description"},
                              {.title = "addresses", .value = fault_addresses},
                              {.title = "vendor faults", .value = vendor_faults}}});
  List work;
  double unshown = 0;
  bool narrowed = false;
  summary["unfinished"].for_each([&](const Value& submission) {
    narrowed |= !submission["finished_work"].is_null();
    unshown += submission["unfinished_work"].number().value_or(0);
    submission["work"].for_each([&](const Value& row) {
      if (work.size() == most_rows) return;
      work.push_back(row);
      unshown -= row["count"].number().value_or(0);
    });
  });
  if (summary["unfinished.0"].is_null() && summary["state"].text() == "complete") return;
  const Value& last = summary["last_finished_submission"];
  report.sections.push_back({.title = last.is_null() ? "Unfinished work (no submission finished)"
                                                     : "Unfinished work (the last finished submission is " +
                                                           format_cell(last, Unit::id) + ")",
                             .columns = {{"submission", "submission", Unit::id},
                                         {"queue", "queue", Unit::id},
                                         {"frame", "frame", Unit::id},
                                         {"first id", "id", Unit::id},
                                         {"calls", "count", Unit::count},
                                         {"scope", "scope", Unit::path},
                                         {.title = "pipeline or command", .value = work_name},
                                         {.title = "launch", .value = work_launch}},
                             .if_empty = "The capture lists no work that was in flight.",
                             .rows = std::move(work)});
  if (unshown > 0) report.notes.push_back({"Not shown: " + format_count(unshown) + " more of their work items."});
  if (summary["unfinished_omitted"].number() > 0) {
    report.notes.push_back(
        {"Not shown: " + format_cell(summary["unfinished_omitted"], Unit::count) + " later submissions."});
  }
  if (narrowed) {
    report.notes.push_back({"Work that breadcrumbs show as finished is left out: suspect the first row."});
  } else if (!summary["unfinished.0"].is_null() && !summary["instrumentation.requested.breadcrumbs"].is_true()) {
    report.notes.push_back(
        {"If the GPU hung or faulted, capture with --breadcrumbs to narrow it down within a submission."});
  }
}

}  // namespace wr::report
