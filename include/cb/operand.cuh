// Operands say where values come from: views of memory, lazy expressions, and outputs.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/core/operand/checked.cuh>
#include <cb/core/operand/expression.cuh>
#include <cb/core/operand/index_limit.cuh>
#include <cb/core/operand/integer_operators.cuh>
#include <cb/core/operand/map.cuh>
#include <cb/core/operand/masks.cuh>
#include <cb/core/operand/output.cuh>
#include <cb/core/operand/padded.cuh>
#include <cb/core/operand/print.cuh>
#include <cb/core/operand/random.cuh>
#include <cb/core/operand/reshape.cuh>
#include <cb/core/operand/slices.cuh>
#include <cb/core/operand/take.cuh>
#include <cb/core/operand/view.cuh>
#include <cb/core/operand/windows.cuh>

#include <cb/core/runtime/restore_macros.cuh>
