#include "layer/events/command_log.hpp"

namespace wr::layer {

CommandLog::CommandLog(Budget& budget, const Sizes& expected) : charge_(budget) {
  const size_t expected_bytes = expected.ops * sizeof(Op) + expected.words * sizeof(uint32_t) +
                                expected.pushed * sizeof(PushedDescriptor) + expected.text;
  if (budget.allows(Need::details, expected_bytes)) {
    ops.reserve(expected.ops);
    words.reserve(expected.words);
    text.reserve(expected.text);
    sets.reserve(expected.sets);
    pushed.reserve(expected.pushed);
    attachments.reserve(expected.attachments);
  }
  recharge();
}

void CommandLog::drop_details(Unavailable why) {
  if (!keeps(Need::details)) return;
  add(op::DropDetails{why});
  least_need_ = Need::work_times;
}

void CommandLog::recharge() {
  charge_.add(bytes() - charge_.bytes());
  // The room that was just made gets used, but the next growth doubles it, so that has to fit.
  const auto fits = [this](Need need) { return charge_.budget().allows(need, bytes()); };
  if (!fits(Need::details)) drop_details(Unavailable::budget);
  if (!fits(Need::work_times) && keeps(Need::work_times)) least_need_ = Need::work_list;
  if (!fits(Need::work_list)) {
    add(op::Overflow{});
    least_need_ = Need::totals;
  }
}

Span CommandLog::add_words(const void* data, size_t count) {
  const size_t first = words.size();
  for (size_t at = 0; at < count; ++at) {
    uint32_t word = 0;  // The data need not be aligned.
    std::memcpy(&word, static_cast<const char*>(data) + at * sizeof word, sizeof word);
    words.push_back(word);
  }
  return {static_cast<uint32_t>(first), static_cast<uint32_t>(count)};
}

Span CommandLog::add_text(std::string_view name) {
  const Span span{static_cast<uint32_t>(text.size()), static_cast<uint32_t>(name.size())};
  if (keeps(Need::work_list)) text += name;
  return span;
}

uint32_t CommandLog::add_set(VkDescriptorSet set) {
  // Programs bind the same few sets again and again, and each entry costs a snapshot at every submission.
  constexpr size_t kRecent = 4;
  for (size_t at = sets.size(); at > 0 && sets.size() - at < kRecent; --at) {
    if (sets[at - 1] == set) return static_cast<uint32_t>(at - 1);
  }
  sets.push_back(set);
  return static_cast<uint32_t>(sets.size() - 1);
}

}  // namespace wr::layer
