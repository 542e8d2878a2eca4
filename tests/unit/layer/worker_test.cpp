// The worker, stepped by hand on logs and results that no device made.

#include "catch.hpp"
#include "layer/worker/capture_writer.hpp"
#include "support/scratch.hpp"
#include "trace/capture.hpp"

namespace wr::layer {
namespace {

class Worker : Sink {
 public:
  Worker() {
    capture_.events.post(event::DeviceCreated{1, std::make_unique<trace::Device>()});
    capture_.events.post(event::QueueCreated{2, 1, {.timestamp_valid_bits = 64}});
  }

  /// In `commands`, a "d" is a dispatch, a "u" is one that is sampled out, and each "|" is the next of `ticks`.
  void submit(std::string_view commands, const std::vector<uint64_t>& ticks) {
    auto recording = std::make_shared<Recording>(capture_.budget);
    recording->log.restart(0);
    for (const char command : commands) {
      if (command == '|') {
        recording->log.add(op::Stamp{0, recording->stamps++});
      } else {
        recording->log.add(op::Work{.command = "vkCmdDispatch",
                                    .unstamped = command == 'u' ? Unavailable::sampled_out : Unavailable::none});
      }
    }
    auto submission = std::make_unique<Submission>(Submission{.queue = 2,
                                                              .executions = {{recording}},
                                                              .layout = {{{.words = ticks.size(), .first_word = 1}}},
                                                              .results = std::make_shared<Results>(),
                                                              .charge = Charge(capture_.budget)});
    std::vector<uint64_t>& mapped = memory_.emplace_back(1);
    mapped.insert(mapped.end(), ticks.begin(), ticks.end());
    submission->results->expect(mapped);
    submission->results->fate = Results::Fate::accepted;
    mapped[0] = 1;
    capture_.frames.submit({}, std::move(submission));
    writer_.step(false);
  }

  /// Each work item's duration, or the reason why it has none.
  std::string durations();

 private:
  void append(std::string bytes) override { file_ += bytes; }
  void reach(uint64_t, uint64_t) override {}
  bool is_behind() override { return false; }

  std::string file_;
  std::deque<std::vector<uint64_t>> memory_;
  CaptureState capture_{{}};
  CaptureWriter writer_{capture_, *this};
};

std::string Worker::durations() {
  writer_.close();
  const test::Scratch scratch;
  const trace::Capture capture(scratch.write("worker.wrtrace", file_));
  std::string all;
  capture.for_each_block({}, [&all](const trace::WorkBlock& block) {
    for (size_t item = 0; item < block.site_of.size(); ++item) {
      const Measured<int64_t> time = block.duration(item);
      all += (all.empty() ? "" : " ") +
             (time.index() == 0 ? std::to_string(std::get<0>(time)) : std::string(name_of(std::get<1>(time))));
    }
  });
  return all;
}

TEST_CASE_METHOD(Worker, "neighbours share a timestamp, and the time between two timestamps in a row is nobody's") {
  submit("|d|d||d|", {1000, 1010, 1030, 5000, 5007});
  CHECK(durations() == "10 20 7");
}

TEST_CASE_METHOD(Worker, "work between the same two timestamps shares one interval, as a batch") {
  submit("|dd|d|", {0, 50, 60});
  CHECK(durations() == "50 secondary_contents secondary_contents 10");
}

TEST_CASE_METHOD(Worker, "an interval that holds untimed work is given to nobody") {
  submit("|du|d|", {0, 50, 60});
  CHECK(durations() == "sampled_out sampled_out 10");
}

TEST_CASE_METHOD(Worker, "a timestamp that is missing or far out of order loses its own submission's times") {
  submit("|d|", {100, Results::kUnwritten});
  submit("|d|", {90000, 200});
  submit("|d|", {300, 305});
  CHECK(durations() == "bad_timestamps bad_timestamps 5");
}

}  // namespace
}  // namespace wr::layer
