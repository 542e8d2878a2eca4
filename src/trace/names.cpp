#include <array>

#include "trace/capture.hpp"

namespace wr::trace {
namespace {

template <class Enum, size_t N>
std::string_view pick(Enum value, const std::array<const char*, N>& names) {
  return static_cast<size_t>(value) < N ? names[static_cast<size_t>(value)] : "unknown";
}

}  // namespace

std::string_view name_of(TimingMode mode) {
  return pick(mode, std::array{"work", "batch", "submit", "isolated", "clock", "auto"});
}

std::string_view name_of(Boundary boundary) {
  return pick(boundary, std::array{"auto", "present", "wait", "submit", "scope", "extension", "end"});
}

std::string_view name_of(SelectorKind kind) { return pick(kind, std::array{"scope", "pipeline"}); }

std::string to_string(const Selector& selector) { return std::string(name_of(selector.kind)) + ':' + selector.pattern; }

std::string_view name_of(PipelineKind kind) { return pick(kind, std::array{"compute", "graphics", "ray_tracing"}); }

std::string_view name_of(WorkKind kind) {
  return pick(kind, std::array{"dispatch", "draw", "trace", "transfer", "pass", "batch", "other"});
}

std::string_view name_of(HostCall call) {
  return pick(call, std::array{"submit", "wait", "present", "poll", "acquire", "present_wait", "record", "compile",
                               "allocate", "free", "map", "bind", "signal", "wayrender"});
}

}  // namespace wr::trace
