#include "report/range/runs.hpp"

#include <fmt/core.h>

#include "report/instrumentation.hpp"
#include "report/render.hpp"
#include "report/text.hpp"
#include "trace/error.hpp"

namespace wr::report {
namespace {

std::string method_of(const Value& instrumentation) {
  std::string text = fmt::format("--timing {} --frame-boundary {}", instrumentation["timing"].text(),
                                 instrumentation["frame_boundary"].text());
  std::set<std::string> options;
  instrumentation["disturbed_by"].for_each([&](const Value& option) { options.emplace(option.text()); });
  instrumentation["selectors"].for_each([&](const Value& selector) {
    options.insert(fmt::format("{} '{}'", selector["kind"].text(), selector["pattern"].text()));
  });
  if (instrumentation["sample"].number() > 1) options.insert("sample " + to_json(instrumentation["sample"]));
  for (const std::string& option : options) text += " --" + option;
  return text;
}

std::string hardware_of(const trace::Capture& capture) {
  std::set<std::string> devices;
  for (const trace::Device& device : capture.devices()) {
    devices.insert(fmt::format("{} {:04x}:{:04x}, driver {} {:#x}", device.name, device.vendor_id, device.device_id,
                               device.driver_info, device.driver_version));
  }
  return join({devices.begin(), devices.end()}, " and ");
}

}  // namespace

void Runs::add(const trace::Capture& capture) {
  const trace::Program& program = capture.program();
  const Object instrumentation = instrumentation_of(capture);
  if (origin_.complete.empty()) {
    first_path_ = capture.path();
    first_program_ = program;
    first_devices_ = hardware_of(capture);
    // Arguments may hold tokens, and a range is made to be committed.
    origin_ = {.program = Object().set("path", program.path).set("arguments", Missing{"withheld"}),
               .tags = tags_of(program.settings),
               .instrumentation = instrumentation};
  }
  require_own_run(capture.path());
  require_same_measurement(capture, instrumentation);
  if (program.started_unix_ns != 0 && !starts_.emplace(program.started_unix_ns, program.pid).second) {
    warn("a run is given twice, which makes the noise between runs look smaller than it is");
  }
  for (const trace::Device& device : capture.devices()) {
    // The clock's step is measured anew in each run, and makes no other device.
    const std::string key = to_json(device_of(device).set("clock_step_ticks", nullptr));
    if (devices_.insert(key).second) origin_.devices.emplace_back(device_of(device));
  }
  for (const std::string& warning : capture_warnings(capture)) warn(warning);
  origin_.complete.push_back(capture.complete());
}

void Runs::warn(const std::string& warning) {
  if (warned_.insert(warning).second) origin_.warnings.push_back(warning);
}

/// Only its name tells the file of a second process from that of a second run.
void Runs::require_own_run(const std::string& path) {
  const bool is_child = matches("*.pid[0-9]*.wrtrace", path.substr(path.rfind('/') + 1));
  if (origin_.complete.empty()) first_is_child_ = is_child;
  const bool has_sibling = is_child && !parents_.insert(path.substr(0, path.rfind(".pid"))).second;
  if (!has_sibling && is_child == first_is_child_) return;
  throw Error(
      fmt::format("{} holds another process of a run, and is no run of its own: give one capture for each run, and "
                  "report on each process by itself",
                  is_child ? path : first_path_));
}

void Runs::require_same_measurement(const trace::Capture& capture, const Value& instrumentation) const {
  const auto require_same = [&](const std::string& first, const std::string& other, std::string_view problem) {
    if (first != other)
      throw Error(fmt::format("{} ({}) and {} ({}) {}", first_path_, first, capture.path(), other, problem));
  };
  const trace::Program& program = capture.program();
  require_same(first_program_.path, program.path,
               "are of different programs: give the runs of one, and compare two with wr-compare");
  require_same(first_devices_, hardware_of(capture),
               "ran on different devices or drivers: give the runs of one, and compare two with wr-compare");
  require_same(method_of(origin_.instrumentation), method_of(instrumentation),
               "are not runs of one measurement: capture all with the same options");
  if (program.arguments != first_program_.arguments && !allow_other_arguments_) {
    throw Error(
        fmt::format("{} and {} are of different commands, since their arguments differ: give the runs of one, or pass "
                    "--allow-other-arguments if the work is the same",
                    first_path_, capture.path()));
  }
}

}  // namespace wr::report
