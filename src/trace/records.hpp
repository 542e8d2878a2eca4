#pragma once

// Reads what Writer::add_record wrote.

#include "trace/capture.hpp"
#include "trace/codec.hpp"
#include "trace/container.hpp"

namespace wr::trace {

inline constexpr Keys kAllKeys{0, UINT64_MAX};

/// Visits, in the order of writing, every record of the chunks that overlap `keys`, so also some with other keys.
/// `visit` may read other parts of the capture, and may call `require` to report the chunk as damaged.
template <class Record, class Visit>
void for_each_record(const Capture& capture, const Keys& keys, Visit&& visit) {
  capture.for_each_payload(Record::kChunk, keys, [&visit](std::string_view payload) {
    for (Record& record : decode<std::vector<Record>>(payload)) visit(record);
  });
}

}  // namespace wr::trace
