#pragma once

// What --dump kept. Each function throws Error, naming what the capture does hold, if the request matches nothing.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/dump.hpp"
#include "report/report.hpp"
#include "trace/capture.hpp"

namespace wr::report {

struct BindingSlot {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t element = 0;

  /// Reads `SET.BINDING`, `SET.BINDING.ELEMENT` or `address.N`.
  static BindingSlot parse(std::string_view text);
  std::string text() const;
  auto operator<=>(const BindingSlot&) const = default;
};

struct DumpRequest {
  std::optional<uint64_t> work;
  std::optional<BindingSlot> slot;
  bool after = true;
  std::optional<analysis::ElementLayout> as;  ///< By default the resource's format, or float32 if it has none.
};

/// Every dumped resource that the request leaves open.
Report dumps_report(const trace::Capture& capture, const DumpRequest& request = {});

// For these the request must leave only one.
Report dump_report(const trace::Capture& capture, const DumpRequest& request);
std::string dumped_bytes(const trace::Capture& capture, const DumpRequest& request);
/// An image's slices lie one below the other. With no width, a buffer is drawn as a square.
analysis::Picture dumped_picture(const trace::Capture& capture, const DumpRequest& request, uint32_t width = 0);

}  // namespace wr::report
