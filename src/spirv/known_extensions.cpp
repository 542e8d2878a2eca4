#include "spirv/known_extensions.hpp"

#include <string>

namespace wr::spirv {
namespace {

// Each follows "SPV_", and has a space on both sides.
constexpr std::string_view kKnownExtensions =
    " AMD_gcn_shader AMD_gpu_shader_half_float AMD_gpu_shader_half_float_fetch AMD_gpu_shader_int16 AMD_shader_ballot "
    "AMD_shader_fragment_mask AMD_shader_image_load_store_lod AMD_shader_trinary_minmax AMD_texture_gather_bias_lod "
    "EXT_demote_to_helper_invocation EXT_descriptor_indexing EXT_float8 EXT_mesh_shader EXT_physical_storage_buffer "
    "EXT_replicated_composites EXT_shader_atomic_float16_add EXT_shader_atomic_float_add "
    "EXT_shader_atomic_float_min_max EXT_shader_image_int64 EXT_shader_viewport_index_layer GOOGLE_decorate_string "
    "GOOGLE_hlsl_functionality1 GOOGLE_user_type INTEL_shader_integer_functions2 KHR_16bit_storage KHR_8bit_storage "
    "KHR_bfloat16 KHR_compute_shader_derivatives KHR_cooperative_matrix KHR_device_group KHR_expect_assume "
    "KHR_float_controls KHR_float_controls2 KHR_fma KHR_integer_dot_product KHR_maximal_reconvergence KHR_multiview "
    "KHR_no_integer_wrap_decoration KHR_non_semantic_info KHR_physical_storage_buffer KHR_quad_control KHR_ray_query "
    "KHR_ray_tracing KHR_ray_tracing_position_fetch KHR_relaxed_extended_instruction KHR_shader_atomic_counter_ops "
    "KHR_shader_ballot KHR_shader_clock KHR_shader_draw_parameters KHR_storage_buffer_storage_class "
    "KHR_subgroup_rotate KHR_subgroup_uniform_control_flow KHR_subgroup_vote KHR_terminate_invocation "
    "KHR_untyped_pointers KHR_variable_pointers KHR_vulkan_memory_model KHR_workgroup_memory_explicit_layout "
    "NV_compute_shader_derivatives NV_cooperative_matrix NV_cooperative_matrix2 NV_cooperative_vector "
    "NV_raw_access_chains NV_shader_atomic_fp16_vector NV_shader_image_footprint NV_shader_sm_builtins "
    "NV_shader_subgroup_partitioned NV_tensor_addressing VALVE_mixed_float_dot_product "
    "ARM_core_builtins EXT_shader_subgroup_partitioned KHR_ray_cull_mask NV_cooperative_matrix_decode_vector "
    // Those of the graphics stages.
    "AMD_shader_explicit_vertex_parameter EXT_fragment_fully_covered EXT_fragment_invocation_density "
    "EXT_shader_stencil_export KHR_fragment_shader_barycentric KHR_fragment_shading_rate KHR_post_depth_coverage "
    "NV_fragment_shader_barycentric NV_mesh_shader NV_viewport_array2 ";

}  // namespace

bool is_known_extension(std::string_view name) {
  constexpr std::string_view kPrefix = "SPV_";
  return name.starts_with(kPrefix) && name.find(' ') == std::string_view::npos &&
         kKnownExtensions.find(' ' + std::string(name.substr(kPrefix.size())) + ' ') != std::string_view::npos;
}

bool is_known_instruction_set(std::string_view name) {
  // clspv's reflection names the function of each entry point, and a wrapper takes that function's place.
  if (name.starts_with("NonSemantic.")) return !name.starts_with("NonSemantic.ClspvReflection");
  return name == "GLSL.std.450" || name == "OpenCL.DebugInfo.100" || name == "DebugInfo" || is_known_extension(name);
}

}  // namespace wr::spirv
