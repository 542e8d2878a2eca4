#pragma once

// Khronos's enumerations, and the instructions that are newer than the oldest supported headers.

#include <cstdint>

#include <spirv/unified1/spirv.hpp>

namespace wr::shader {

/// Families of instructions have consecutive opcodes.
constexpr bool within(uint32_t op, uint32_t first, uint32_t last) { return first <= op && op <= last; }

namespace newer {

inline constexpr uint32_t OpTypeUntypedPointer = 4417;
inline constexpr uint32_t OpUntypedVariable = 4418;
inline constexpr uint32_t OpFma = 4427;
inline constexpr uint32_t OpExtInstWithForwardRefs = 4433;
inline constexpr uint32_t OpTypeCooperativeMatrix = 4456;
inline constexpr uint32_t OpCooperativeMatrixLoad = 4457;
inline constexpr uint32_t OpCooperativeMatrixStore = 4458;
inline constexpr uint32_t OpCooperativeMatrixMulAdd = 4459;
inline constexpr uint32_t OpCooperativeMatrixLength = 4460;
inline constexpr uint32_t OpConstantCompositeReplicate = 4461;
inline constexpr uint32_t OpSpecConstantCompositeReplicate = 4462;
inline constexpr uint32_t OpCompositeConstructReplicate = 4463;
inline constexpr uint32_t OpMemberDecorateId = 5127;

inline constexpr uint32_t FPEncodingBFloat16 = 0;
inline constexpr uint32_t FPEncodingFloat8E4M3 = 4214;
inline constexpr uint32_t FPEncodingFloat8E5M2 = 4215;

}  // namespace newer
}  // namespace wr::shader
