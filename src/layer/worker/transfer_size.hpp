#pragma once

// The size of a transfer's region of an image. It is pure arithmetic, runs on the worker, and owns nothing.

#include <optional>

#include "layer/events/command_log.hpp"

namespace wr::layer {

/// As if tightly packed. Nothing if the format is newer than the headers.
std::optional<uint64_t> region_bytes(const trace::Image& image, const op::TransferTexels& region);

}  // namespace wr::layer
