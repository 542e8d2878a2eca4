#pragma once

// The families of hooks that work_hooks() includes. Hooks run on the program's threads, and own nothing.

#include "layer/hooks/hook.hpp"

namespace wr::layer {

Hooks address_command_hooks();
Hooks generated_command_hooks();

}  // namespace wr::layer
