#pragma once

// How people read a range: which figure leads, and in which order the rows come.

#include <memory>
#include <string>
#include <vector>

#include "analysis/range/range.hpp"
#include "report/report.hpp"

namespace wr::report {

/// Whether some group's median is above the total's. The group then skips most frames, no frame is typical, and a
/// table must lead with means over all frames, which add up.
bool leads_with_means(const analysis::Range& range);
/// The groups, largest first by the figure that leads.
std::vector<const analysis::Group*> groups_for_people(const analysis::Range& range);
/// The figure that leads and the share that belongs to it, for the objects of `group_object`.
Column leading_time_column(const analysis::Range& range);
Column leading_share_column(const analysis::Range& range);
/// What the leading figure hides or means.
std::vector<Note> notes_on_figures(const analysis::Range& range);

Section range_section(const std::shared_ptr<const analysis::Range>& range);

/// For a pipeline that has only a hash for a name: its local size, and the constants that set it apart.
std::string traits_of_unnamed(const analysis::Range& range, const analysis::Group& group);
/// Shows a row's `traits`.
Column traits_column();

}  // namespace wr::report
