#pragma once

// Reads what the tracing pass recorded as source lines and named values.

#include <string>
#include <string_view>
#include <vector>

#include "shader/program.hpp"
#include "spirv/trace.hpp"

namespace wr::analysis {

struct TracedValue {
  enum class Kind { computed, loaded, stored, condition, returned };

  Kind kind = Kind::computed;
  std::string name;  ///< Where it was stored or loaded, as in `out[37].x`, or else the operation.
  std::string type;
  Measured<std::vector<shader::Literal>> numbers;  ///< `unsupported` for a type that can't be recorded.
};

/// One pass over one source line. Without debug information, the instructions up to a store or a branch.
struct TraceStep {
  std::string function;
  std::string file;
  std::optional<uint32_t> line;
  std::string text;
  uint32_t word = 0;  ///< Where its first instruction starts in the module.
  std::vector<TracedValue> values;
};

struct InvocationTrace {
  shader::Extent invocation{};
  std::vector<TraceStep> steps;
  bool truncated = false;
};

/// `program` is the module before the pass, and `record` the buffer after the run. Throws Error if they do not agree.
InvocationTrace read_invocation_trace(const shader::Program& program, const std::vector<spirv::TraceSite>& sites,
                                      std::string_view record, size_t most_steps);

}  // namespace wr::analysis
