#pragma once

// How a capture was taken, as every report tells it.

#include <string>
#include <vector>

#include "report/document.hpp"
#include "trace/capture.hpp"

namespace wr::report {

/// What really happened, with what was asked for under `requested`.
Object instrumentation_of(const trace::Capture& capture);
/// One line about an `instrumentation` object.
std::string describe_instrumentation(const Value& instrumentation);

Object device_of(const trace::Device& device);
/// A sentence for each device that had work and was asked in vain to use its clock.
std::vector<std::string> why_no_clock(const trace::Capture& capture);
Object tags_of(const trace::Settings& settings);

/// A sentence for each thing that is missing from the capture, or that could mislead whoever reads its times.
std::vector<std::string> capture_warnings(const trace::Capture& capture);
/// Only those about what is missing from it, for reports that show no times.
std::vector<std::string> loss_warnings(const trace::Capture& capture);

/// How the warning about them begins.
inline constexpr std::string_view kDisturbedTimes = "times are disturbed by";
/// The options that made the times longer than the program's own.
std::vector<std::string> disturbances(const trace::Capture& capture);
/// A sentence about them, if there are any.
std::string disturbance_warning(const trace::Capture& capture);

}  // namespace wr::report
