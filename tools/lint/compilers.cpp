#include "lint/compilers.hpp"

#include <fmt/core.h>

#include "compile/radv.hpp"
#include "shader/contain.hpp"
#include "trace/codec.hpp"

namespace wr::lint {
namespace {

template <class Call>
auto in_child(const char* compiler, Call call) {
  return trace::decode<decltype(call())>(shader::contain(compiler, [&] { return trace::encode(call()); }));
}

}  // namespace

trace::CompiledSource compile_source(const std::string& path, compile::EntryPointOptions options,
                                     const analysis::Assignments& overrides) {
  for (const auto& [name, value] : overrides) options.overrides.push_back({name, value});
  try {
    return in_child("the compiler", [&] { return compile::compile_entry_points(path, options); });
  } catch (const Error& error) {
    const compile::Language language = compile::language_of(path, "");
    return {.language = language == compile::Language::wgsl   ? "wgsl"
                        : language == compile::Language::hlsl ? "hlsl"
                                                              : "glsl",
            .entry_points = {{.errors = {{error.what(), path}}}}};
  }
}

analysis::LintTarget open_target(const std::string& gpu) {
  const compile::Radv radv;
  for (const std::string& name : compile::radv_names_for(gpu)) {
    try {
      const auto compile = [radv, name, is_proven = false](const trace::TargetRequest& request) mutable {
        if (is_proven) radv.keep_device(name);
        trace::TargetCode code = in_child("RADV", [&] { return radv.compile(name, request); });
        is_proven = true;
        return code;
      };
      return {in_child("RADV", [&] { return radv.describe(name); }), compile};
    } catch (const Error&) {
      continue;
    }
  }
  throw Error(fmt::format(
      "--target: the installed RADV can't stand for '{}'. Name an AMD GPU, such as polaris10, vega10, navi10, navi21 "
      "or gfx1100. If it takes none, it lacks RADV_FORCE_FAMILY: set WAYRENDER_RADV to the libvulkan_radeon.so of an "
      "earlier mesa-vulkan-drivers",
      gpu));
}

}  // namespace wr::lint
