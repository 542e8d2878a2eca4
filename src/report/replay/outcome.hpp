#pragma once

// The parts that the reports of a replay and of a search share.

#include "analysis/replay/results.hpp"
#include "report/report.hpp"

namespace wr::report {

std::string_view name_of(analysis::VariantStatus status);
Object kernel_object(const analysis::KernelFacts& facts);
/// `device`, `cache`, `timed_by`, `why_no_clock` and `tolerance`.
Object conditions_object(const analysis::ReplayConditions& conditions);
/// `status`, `message`, the launch, `output` and `driver_statistics`.
Object outcome_object(const analysis::Outcome& outcome);
/// Null, with the outcome's status as the reason, without rounds.
Value median_value(const analysis::Outcome& outcome, const std::vector<analysis::Round>& rounds,
                   double analysis::Round::*side);
Value speedup_value(const analysis::Outcome& outcome, const std::vector<analysis::Round>& rounds);

/// As in "1.52× (1.48 to 1.56)". Blank for null.
std::string describe_speedup(const Value& speedup);
/// As in "on llvmpipe, with warm caches, timed by the shader clock".
std::string describe_conditions(const analysis::ReplayConditions& conditions);
/// As in "out[37] is 3 in place of 2". The output must have a resource.
std::string describe_first_difference(const Value& output);
/// The driver's own count, from an outcome's object. Null if it names none.
Value registers_of(const Value& outcome);
/// What is wrong with an original's output, as a sentence, or nothing.
std::string describe_wrong_original(const analysis::KernelFacts& facts, const analysis::Outcome& original,
                                    const analysis::ReplayConditions& conditions);

}  // namespace wr::report
