#include "analysis/lint/roofline.hpp"

namespace wr::analysis {
namespace {

using shader::Count;

template <class Number>
Measured<double> real(const Measured<Number>& number) {
  if (const auto* reason = std::get_if<Unavailable>(&number)) return *reason;
  return static_cast<double>(std::get<Number>(number));
}

Measured<double> given(std::optional<double> peak) {
  return peak ? Measured<double>(*peak) : Unavailable::not_requested;
}

Measured<double> ratio(const Measured<double>& a, const Measured<double>& b) {
  if (std::holds_alternative<Unavailable>(a)) return a;
  if (std::holds_alternative<Unavailable>(b)) return b;
  if (std::get<double>(b) == 0) return Unavailable::undefined_result;
  return std::get<double>(a) / std::get<double>(b);
}

}  // namespace

Roofline roofline_of(const Measured<shader::Operations>& operations, const Measured<uint64_t>& invocations,
                     const Measured<int64_t>& ns, const LintOptions& options) {
  Measured<double> flops;
  Measured<double> bytes;
  if (const auto* known = std::get_if<shader::Operations>(&operations)) {
    const shader::Counts& counts = known->counts;
    flops = static_cast<double>(counts[Count::flops]);
    bytes = static_cast<double>(counts[Count::bytes_read]) + static_cast<double>(counts[Count::bytes_written]);
    if (counts[Count::unsized_texels] != 0) bytes = Unavailable::unsupported;
  } else {
    flops = bytes = std::get<Unavailable>(operations);
  }

  // So many for each nanosecond are so many billions for each second.
  const Measured<double> ns_each = ratio(real(ns), real(invocations));
  Roofline roofline{ratio(flops, bytes), ratio(flops, ns_each), ratio(bytes, ns_each)};
  // Where there is no time, that is the first reason for having no rate.
  if (std::holds_alternative<Unavailable>(roofline.gflops)) roofline.gbps = roofline.gflops;
  roofline.share_of_peak_gflops = ratio(roofline.gflops, given(options.peak_gflops));
  roofline.share_of_peak_gbps = ratio(roofline.gbps, given(options.peak_gbps));

  // The time cancels out of this comparison, so it needs no capture.
  const Measured<double> computing = ratio(flops, given(options.peak_gflops));
  const Measured<double> moving = ratio(bytes, given(options.peak_gbps));
  if (const auto* reason = std::get_if<Unavailable>(std::holds_alternative<double>(computing) ? &moving : &computing)) {
    roofline.nearer_roof = *reason;
  } else if (std::get<double>(computing) == 0 && std::get<double>(moving) == 0) {
    roofline.nearer_roof = Unavailable::not_applicable;
  } else {
    roofline.nearer_roof = std::get<double>(computing) > std::get<double>(moving) ? "compute" : "memory";
  }
  return roofline;
}

}  // namespace wr::analysis
