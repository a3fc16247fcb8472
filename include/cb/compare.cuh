// Check and time any kernels side by side.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/compare/csv.cuh>
#include <cb/compare/html.cuh>
#include <cb/compare/json.cuh>
#include <cb/compare/race.cuh>
#include <cb/compare/regression.cuh>
#include <cb/compare/table.cuh>
#include <cb/kernel.cuh>

#include <cb/core/runtime/restore_macros.cuh>
