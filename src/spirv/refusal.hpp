#pragma once

#include <string_view>

namespace wr::spirv {

/// Why a module is left alone.
enum class Refusal {
  malformed,
  unknown_version,
  unknown_extension,
  unknown_instruction,
  not_a_shader,
  decoration_group,
  no_entry_point,
  unusual_built_in,
  set_in_use,
  push_offset_in_use,
  unusual_push_constants,
  too_large,
};

/// The cause, for a user.
constexpr std::string_view describe(Refusal refusal) {
  switch (refusal) {
    case Refusal::malformed: return "it is not well-formed SPIR-V in the host's byte order";
    case Refusal::unknown_version: return "its SPIR-V version is not one of 1.0 to 1.6";
    case Refusal::unknown_extension: return "it uses an extension that the rewriter does not know";
    case Refusal::unknown_instruction: return "it has an instruction that the rewriter does not know";
    case Refusal::not_a_shader: return "it is an OpenCL kernel or a library";
    case Refusal::decoration_group: return "it uses decoration groups";
    case Refusal::no_entry_point: return "it has no entry point of that name for the stage";
    case Refusal::unusual_built_in:
      return "it declares a built-in that the rewriter needs in a form that it can't read";
    case Refusal::set_in_use: return "it uses the descriptor set that the record needs";
    case Refusal::push_offset_in_use: return "the record's address has no aligned room in its push constants";
    case Refusal::unusual_push_constants: return "its push constant block can't be extended";
    case Refusal::too_large: return "the rewritten module would be beyond a limit of SPIR-V";
  }
  return "";
}

/// Thrown inside the library. Each pass catches it and returns the reason.
struct Refused {
  Refusal reason;
};

inline void require(bool condition, Refusal otherwise) {
  if (!condition) throw Refused{otherwise};
}

}  // namespace wr::spirv
