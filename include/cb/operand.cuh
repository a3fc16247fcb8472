// Operands say where values come from: views of memory, lazy expressions, and outputs.
#pragma once

#include <cb/runtime/hide_macros.cuh>

#include <cb/operand/checked.cuh>
#include <cb/operand/expression.cuh>
#include <cb/operand/index_limit.cuh>
#include <cb/operand/integer_operators.cuh>
#include <cb/operand/map.cuh>
#include <cb/operand/masks.cuh>
#include <cb/operand/output.cuh>
#include <cb/operand/print.cuh>
#include <cb/operand/random.cuh>
#include <cb/operand/reshape.cuh>
#include <cb/operand/take.cuh>
#include <cb/operand/view.cuh>
#include <cb/operand/windows.cuh>

#include <cb/runtime/restore_macros.cuh>
