#pragma once

// The one list of instruments. A new device gets those that the user asked for, and owns them from then on.

#include "layer/record/instrument.hpp"

namespace wr::layer {

// Each NAME has a file here that defines make_NAME_instrument, which returns null if the settings don't ask for it.
// Before work they act from first to last, and after it from last to first. So the commands of an instrument that comes
// before `timestamps` lie outside the work's interval, and those of a later one inside it.
#define WR_INSTRUMENTS(X) \
  X(indirect) X(dump) X(breadcrumbs) X(counts) X(clock) X(timestamps) X(statistics) X(validation)

#define WR_DECLARE(name) std::unique_ptr<Instrument> make_##name##_instrument(const trace::Settings& settings);
WR_INSTRUMENTS(WR_DECLARE)
#undef WR_DECLARE

inline bool asks_for_clock(const trace::Settings& settings) {
  return settings.timing == trace::TimingMode::clock || settings.timing == trace::TimingMode::automatic;
}

inline Instruments make_instruments(const trace::Settings& settings) {
  Instruments all;
#define WR_MAKE(name) all.push_back(make_##name##_instrument(settings));
  WR_INSTRUMENTS(WR_MAKE)
#undef WR_MAKE
  std::erase(all, nullptr);
  return all;
}

/// For an instrument that keeps nothing for the device: every recording gets a new Kind, made from its context.
template <class Kind>
class EveryRecording : public Instrument {
 public:
  std::unique_ptr<Measurement> begin(CommandContext& context) override { return std::make_unique<Kind>(context); }
};

}  // namespace wr::layer
