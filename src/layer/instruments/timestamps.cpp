// Timestamps inside the program's command buffers, placed as --timing says.

#include "layer/instruments/instruments.hpp"
#include "layer/instruments/timestamp_placement.hpp"

namespace wr::layer {
namespace {

template <class Placement>
class TimestampInstrument : public Instrument {
 public:
  std::unique_ptr<Measurement> begin(CommandContext& context) override {
    return context.no_stamps == Unavailable::none ? std::make_unique<Placement>(context) : nullptr;
  }
};

}  // namespace

std::unique_ptr<Instrument> make_timestamps_instrument(const trace::Settings& settings) {
  switch (settings.timing) {
    case trace::TimingMode::batch: return std::make_unique<TimestampInstrument<BatchPlacement>>();
    case trace::TimingMode::isolated: return std::make_unique<TimestampInstrument<IsolatedPlacement>>();
    case trace::TimingMode::work: return std::make_unique<TimestampInstrument<EachWorkPlacement>>();
    // The clock instrument places its own timestamps, and those of `submit` lie outside the program's command buffers.
    default: return nullptr;
  }
}

}  // namespace wr::layer
