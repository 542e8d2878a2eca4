#pragma once

// Counts repeats of validation messages, and ties each to its work once that has an id. Only the worker uses it.
// It owns the first of each message.

#include "layer/worker/catalog.hpp"

namespace wr::layer {

class MessageTable {
 public:
  struct Work {
    uint64_t id = 0;
    uint64_t frame = 0;
    uint32_t pipeline = trace::kNone;
  };

  MessageTable(trace::Writer& writer, Catalog& catalog, Budget& budget)
      : writer_(writer), catalog_(catalog), places_{{}, Charge(budget)}, older_places_{{}, Charge(budget)} {}

  void add(event::Message& message);
  /// The key is that of a message which came while the work was being recorded, or of the work's place.
  void tie(uint64_t key, const Work& work);
  void flush();

 private:
  struct Entry {
    trace::Message record;
    Charge charge;
  };
  /// What last ran at each.
  struct Places {
    std::unordered_map<uint64_t, Work> work;
    Charge charge;
  };

  const Work* last_run_at(uint64_t place) const;
  void remember(uint64_t place, const Work& work);
  void tie(Entry& entry, const Work& work);

  trace::Writer& writer_;
  Catalog& catalog_;
  std::unordered_map<uint64_t, Entry> entries_;
  std::map<uint64_t, const Entry*> changed_;
  std::unordered_multimap<uint64_t, Entry*> awaiting_places_;
  Places places_;
  Places older_places_;
};

}  // namespace wr::layer
