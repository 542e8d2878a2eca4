#include "layer/worker/message_table.hpp"

namespace wr::layer {

const MessageTable::Work* MessageTable::last_run_at(uint64_t place) const {
  for (const Places* places : {&places_, &older_places_}) {
    if (const auto found = places->work.find(place); found != places->work.end()) return &found->second;
  }
  return nullptr;
}

void MessageTable::remember(uint64_t place, const Work& work) {
  constexpr size_t kMostPlaces = size_t{1} << 16;
  constexpr size_t kBytesPerPlace = 64;
  if (!places_.work.contains(place)) {
    if (places_.work.size() == kMostPlaces)
      older_places_ = std::exchange(places_, {{}, Charge(places_.charge.budget())});
    older_places_.work.erase(place);
    if (!places_.charge.try_add(Need::details, kBytesPerPlace)) return;
  }
  places_.work[place] = work;
}

void MessageTable::add(event::Message& message) {
  trace::Message& record = message.record;
  if (const Catalog::Pipeline* pipeline = catalog_.pipeline(message.pipeline)) record.pipeline = pipeline->index;
  const Work* work = message.place && !message.before_submission ? last_run_at(*message.place) : nullptr;
  // The validation layer may count places otherwise than this one does.
  if (work != nullptr && record.pipeline.value_or(work->pipeline) != work->pipeline) work = nullptr;
  if (work != nullptr && !record.pipeline) message.key += work->pipeline;

  record.serial = entries_.size();
  const auto [found, added] = entries_.try_emplace(message.key);
  Entry& entry = found->second;
  if (added) {
    entry = {std::move(record), std::move(message.charge)};
    if (message.place && message.before_submission) awaiting_places_.emplace(*message.place, &entry);
  } else {
    ++entry.record.count;
  }
  if (work != nullptr) tie(entry, *work);
  changed_[entry.record.serial] = &entry;
}

void MessageTable::tie(Entry& entry, const Work& work) {
  trace::Message& record = entry.record;
  if (record.work) return;
  record.work = work.id;
  record.frame = work.frame;
  if (work.pipeline != trace::kNone) record.pipeline = work.pipeline;
  changed_[record.serial] = &entry;
}

void MessageTable::tie(uint64_t key, const Work& work) {
  if (const auto found = entries_.find(key); found != entries_.end()) return tie(found->second, work);
  const auto [first, end] = awaiting_places_.equal_range(key);
  for (auto at = first; at != end; ++at) tie(*at->second, work);
  awaiting_places_.erase(first, end);
  remember(key, work);
}

void MessageTable::flush() {
  for (const auto& [serial, entry] : std::exchange(changed_, {})) writer_.add_message(entry->record);
}

}  // namespace wr::layer
