#pragma once

// A pipeline's stages and their constants, as documents show them.

#include <string>
#include <string_view>
#include <vector>

#include "report/document.hpp"
#include "shader/reflection.hpp"

namespace wr::report {

using Reflections = std::vector<shader::Reflection>;

/// `{stage, shader, entry_point}`.
Object stage_identity(const trace::Stage& stage);
/// The identity, with the stage's specialization and whatever kept its shader from being read.
Object stage_detail(const trace::Stage& stage, const shader::Reflection& reflection);
/// The members are those of all the stages.
Value push_constants_of(const trace::WorkState& state, const Reflections& stages);

/// `{name, block, used}`: what the shaders call a binding.
Object variable_of(const Reflections& stages, uint32_t set, uint32_t binding);

Value literal_value(const shader::Literal& literal);
/// Two lower-case digits for each byte.
std::string hex_bytes(std::string_view bytes);

/// An integer that JSON can't hold exactly is a string.
Value statistic_value(const trace::DriverStatistic& statistic);
/// In the driver's own words, or the reason why there are none.
Value driver_statistics(const trace::Pipeline& pipeline);

}  // namespace wr::report
