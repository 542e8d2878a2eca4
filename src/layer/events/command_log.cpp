#include "layer/events/command_log.hpp"

#include <algorithm>

namespace wr::layer {

void CommandLog::reallocate(size_t capacity) {
  auto larger = std::make_unique_for_overwrite<std::byte[]>(capacity);
  std::copy_n(bytes_.get(), size_, larger.get());
  bytes_ = std::move(larger);
  charge_.resize(capacity_ = capacity);
}

void CommandLog::restart(size_t expected_bytes) {
  constexpr size_t kSmallest = 256;
  size_ = 0;
  unlisted = {};
  least_need_ = Need::details;
  const size_t wanted = std::max(expected_bytes + kSpareBytes, kSmallest);
  if (wanted <= capacity_ && capacity_ / 8 <= wanted) return;
  const size_t roomy = wanted + wanted / 4;
  reallocate(charge_.budget().allows(Need::details, roomy) ? roomy : kSmallest);
}

void CommandLog::drop_details(Unavailable why) {
  if (!keeps(Need::details)) return;
  put(op::DropDetails{why}, kMarkerBytes);
  least_need_ = Need::work_times;
}

bool CommandLog::grow(Need need, size_t more) {
  const size_t capacity = std::max(2 * capacity_, size_ + more + kSpareBytes);
  // The old block and the new one exist together for a moment.
  const auto fits = [&](Need of) { return charge_.budget().allows(of, capacity); };
  if (!fits(Need::details)) drop_details(Unavailable::budget);
  if (!fits(Need::work_times) && keeps(Need::work_times)) least_need_ = Need::work_list;
  if (!fits(Need::work_list)) {
    put(op::Overflow{}, kMarkerBytes);
    least_need_ = Need::totals;
  }
  if (keeps(Need::work_list)) reallocate(capacity);
  return keeps(need);
}

}  // namespace wr::layer
