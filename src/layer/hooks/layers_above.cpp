#include "layer/hooks/layers_above.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <array>
#include <cstring>
#include <span>

namespace wr::layer {
namespace {

Dl_info library_of(const void* function) {
  Dl_info library{};
  return dladdr(function, &library) != 0 ? library : Dl_info{};
}

}  // namespace

// The loader tells a layer only what lies beneath it. Each layer above has called the next, so all are on the stack.
std::optional<std::vector<std::string>> layers_above(const void* loader_function) {
  std::array<void*, 64> frames{};
  const auto count = static_cast<size_t>(backtrace(frames.data(), frames.size()));
  const void* const loader = library_of(loader_function).dli_fbase;
  const void* const own = library_of(reinterpret_cast<const void*>(&layers_above)).dli_fbase;
  const void* previous = nullptr;
  std::vector<std::string> names;
  for (const void* frame : std::span(frames).first(count)) {
    const Dl_info library = library_of(frame);
    // A sanitizer's own frame comes before the layer's.
    if (library.dli_fname == nullptr || (previous == nullptr && library.dli_fbase != own)) continue;
    if (library.dli_fbase == loader) return names;
    if (library.dli_fbase != own && library.dli_fbase != previous) names.emplace_back(basename(library.dli_fname));
    previous = library.dli_fbase;
  }
  return std::nullopt;
}

}  // namespace wr::layer
