#include "report/range/range_table.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <map>

#include "report/range/range_document.hpp"
#include "report/text.hpp"

namespace wr::report {
namespace {

using analysis::Group;
using analysis::Range;
using SharedRange = std::shared_ptr<const Range>;

/// By how much a group's share of all the time may exceed its share of the medians before that is pointed out.
constexpr double kHiddenShare = 0.1;

Tone tone_of_row(const Value& row) { return row["kind"].text() == "total" ? Tone::strong : Tone::plain; }

auto if_known(const char* field) {
  return [field](const Value& row) { return row[field].is_null() ? Value() : row[field]; };
}

/// The total, and then the groups, with each scope's children under it.
Stream rows_for_people(const SharedRange& range) {
  return {[range](const Emit& emit) {
    std::map<std::optional<std::string>, std::vector<const Group*>> children;
    for (const Group* group : groups_for_people(*range)) children[group->parent].push_back(group);
    const std::function<void(const Group&, size_t)> add = [&](const Group& group, size_t depth) {
      const bool nested = group.parent && group.kind != analysis::GroupKind::batch;
      const std::string name = nested ? group.name.substr(group.parent->size() + 1) : group.name;
      emit(group_object(*range, group)
               .set("label", std::string(depth * 2, ' ') + name)
               .set("traits", traits_of_unnamed(*range, group)));
      if (group.kind != analysis::GroupKind::scope || !group.selection.empty()) return;
      for (const Group* child : children[group.name]) add(*child, depth + 1);
    };
    for (const Group* root : children[std::nullopt]) add(*root, 0);
    emit(group_object(*range, range->total).set("label", "total"));
  }};
}

Value frames_cell(const Value& row) {
  std::string text = format_cell(row["frames"], Unit::count);
  for (const std::string kind : {"absent", "incomplete", "shared", "untimed"}) {
    const Value& count = row[kind + "_frames"];
    if (count.number() > 0) text += fmt::format(", {} {}", format_cell(count, Unit::count), kind);
  }
  if (row["content.untimed_calls"].number() > 0 && !row["median_ns"].is_null()) text += ", partly timed";
  return text;
}

std::vector<Column> columns_of(const Range& range) {
  const auto course = [first = range.frames.span.first, step = range.frames_per_point](const Value& row) -> Value {
    const auto* start = row["course.first_frame"].get<uint64_t>();
    if (start == nullptr) return {};
    List points((*start - first) / step);
    row["course.mean_ns"].for_each([&](const Value& point) { points.push_back(point); });
    return points;
  };
  const auto by = range.selection.breakdown();
  std::vector<Column> columns{csv_column("kind"),
                              {by ? std::string(name_of(*by)) : "selection",
                               "name",
                               Unit::text,
                               {},
                               [](const Value& row) { return row["label"]; },
                               tone_of_row},
                              traits_column(),
                              csv_column("id"),
                              leading_time_column(range)};
  const bool by_means = leads_with_means(range);
  // Beside means, a quantile is of the frames in which the group runs. The total has no such frames of its own.
  const auto quantile = [by_means](const std::string& title, const char* field) -> Column {
    if (!by_means) return {title, field, Unit::duration, {}, if_known(field)};
    return {title + " if run", field, Unit::duration, {}, [field](const Value& row) {
              return row["kind"].text() == "total" ? Value() : if_known(field)(row);
            }};
  };
  if (by_means) columns.push_back(quantile("median", "median_ns"));
  if (range.total.clocked_calls > 0) {
    columns.push_back(quantile("span", "span_median_ns"));
    columns.back().shown = Shown::people_only;
  }
  if (by == analysis::GroupBy::scope) {
    columns.push_back(quantile("self", "self_median_ns"));
    columns.push_back(csv_column("parent"));
  }
  columns.push_back(quantile("p95", "p95_ns"));
  columns.push_back({"calls", "calls_per_frame", Unit::count, {}, if_known("calls_per_frame")});
  if (by == analysis::GroupBy::shape) {
    const auto of_shapes = [](const char* field) {
      return [field](const Value& row) { return row["kind"].text() == "total" ? Value() : if_known(field)(row); };
    };
    columns.push_back({"per call", "per_call_median_ns", Unit::duration, {}, of_shapes("per_call_median_ns")});
    columns.push_back({"its span", "per_call_span_ns", Unit::duration, {}, of_shapes("per_call_span_ns")});
    columns.push_back({"GB/s", "gbps", Unit::count, {}, if_known("gbps")});
    columns.push_back(csv_column("shape"));
  }
  columns.push_back(leading_share_column(range));
  columns.push_back({"course", "", Unit::sparkline, Shown::people_only, course});
  columns.push_back({"frames", "frames", Unit::text, {}, frames_cell});
  for (const char* field : {"absent_frames", "incomplete_frames", "shared_frames", "untimed_frames", "min_ns", "max_ns",
                            "mean_ns", "total_ns", "per_frame_ns", "median_share", "span_median_ns"}) {
    columns.push_back(csv_column(field));
  }
  return columns;
}

}  // namespace

std::string traits_of_unnamed(const Range& range, const Group& group) {
  constexpr size_t kMostConstants = 4;
  const auto& launches = group.content.launches;
  if (!group.unnamed || group.name.find('@') == std::string::npos || launches.size() != 1) return {};
  const auto code = range.codes.find(launches.front().code);
  if (code == range.codes.end() || code->second.stages.empty()) return {};
  const analysis::StageContent& stage = code->second.stages.back();

  // Where the same shader runs with other constants, those that differ say the most.
  constexpr size_t kMostCompared = 1024;
  std::vector<bool> differs(stage.constants.size());
  auto other = range.codes.begin();
  for (size_t compared = 0; other != range.codes.end() && compared < kMostCompared; ++other, ++compared) {
    const auto& stages = other->second.stages;
    if (stages.empty() || stages.back().code != stage.code || stages.back().constants.size() != differs.size())
      continue;
    for (size_t index = 0; index < differs.size(); ++index)
      differs[index] = differs[index] || stages.back().constants[index].value != stage.constants[index].value;
  }
  const bool any_differs = std::ranges::count(differs, true) > 0;
  std::vector<std::string> parts;
  for (size_t index = 0; index < differs.size() && parts.size() <= kMostConstants; ++index) {
    const analysis::ConstantContent& constant = stage.constants[index];
    if (any_differs && !differs[index]) continue;
    parts.push_back((constant.name.empty() ? fmt::format("#{}", constant.id) : constant.name) + '=' + constant.value);
  }
  if (parts.size() > kMostConstants) parts.back() = "…";
  if (stage.local_size) parts.insert(parts.begin(), format_cell(*stage.local_size, Unit::size));
  return join(parts, " ");
}

Column traits_column() {
  return {.title = "local size, constants",
          .value = [](const Value& row) { return row["traits"]; },
          .tone = [](const Value&) { return Tone::dim; }};
}

bool leads_with_means(const Range& range) {
  const auto median = [](const Group& group) {
    return group.statistics ? group.statistics->metrics[analysis::Metric::median] : 0;
  };
  return range.total.statistics &&
         std::ranges::any_of(range.groups, [&](const Group& group) { return median(group) > median(range.total); });
}

std::vector<const Group*> groups_for_people(const Range& range) {
  std::vector<const Group*> groups;
  groups.reserve(range.groups.size());
  for (const Group& group : range.groups) groups.push_back(&group);
  if (!leads_with_means(range)) {
    std::ranges::stable_sort(groups, std::greater{}, [](const Group* group) { return group->median_share; });
  }
  return groups;
}

Column leading_time_column(const Range& range) {
  if (leads_with_means(range)) return {"mean", "per_frame_ns", Unit::duration, Shown::people_only, {}, tone_of_row};
  return {"median", "median_ns", Unit::duration, Shown::everywhere, {}, tone_of_row};
}

Column leading_share_column(const Range& range) {
  return {"share", "share", Unit::share, Shown::everywhere,
          if_known(leads_with_means(range) ? "share" : "median_share")};
}

std::vector<Note> notes_on_figures(const Range& range) {
  if (leads_with_means(range)) {
    return {
        {"The costliest work skips most frames, so no frame is typical. The mean is over all frames, and adds up to "
         "the total."}};
  }
  std::vector<Note> notes;
  for (const Group& group : range.groups) {
    if (!group.share || !group.median_share || *group.share < *group.median_share + kHiddenShare) continue;
    notes.push_back(
        {fmt::format("Shares are of the medians. With its slow frames, of up to {}, {} takes {:.1f}% of all "
                     "the time.",
                     format_duration(static_cast<double>(group.statistics->max_ns)), group.name, 100 * *group.share)});
  }
  return notes;
}

Section range_section(const SharedRange& range) {
  return {.field = "groups", .columns = columns_of(*range), .rows = rows_for_people(range)};
}

}  // namespace wr::report
