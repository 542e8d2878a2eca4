#include "stage.hpp"

#include <cstdlib>

namespace strict {
namespace {

std::string text(const std::string& name, const char* fallback = "") {
  const char* value = std::getenv(("WAYRENDER_STRICT_" + name).c_str());
  return value ? value : fallback;
}

uint64_t number(const std::string& name, const char* fallback = "0") { return std::stoull(text(name, fallback)); }

}  // namespace

const Stage& stage() {
  static const Stage& settings = *new Stage{.account = text("ACCOUNT"),
                                            .clock = text("CLOCK"),
                                            .clock_start = number("CLOCK_START", "1000000"),
                                            .barrier_ticks = number("BARRIER_TICKS"),
                                            .step_back_at = number("STEP_BACK_AT"),
                                            .valid_bits = static_cast<uint32_t>(number("VALID_BITS", "64")),
                                            .period = std::stof(text("PERIOD", "1")),
                                            .queues = text("QUEUES"),
                                            .signals = text("SIGNALS"),
                                            .driver_id = static_cast<uint32_t>(number("DRIVER_ID")),
                                            .statistics = text("STATISTICS"),
                                            .extensions = text("EXTENSIONS"),
                                            .fail = text("FAIL"),
                                            .fail_after = number("FAIL_AFTER"),
                                            .fail_count = number("FAIL_COUNT", "1000000000"),
                                            .fatal_groups = number("FATAL_GROUPS")};
  return settings;
}

}  // namespace strict
