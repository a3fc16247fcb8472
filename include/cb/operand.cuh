// Operands say where values come from: views of memory, lazy expressions, and outputs.
#pragma once

#include <cb/operand/expression.cuh>
#include <cb/operand/map.cuh>
#include <cb/operand/output.cuh>
#include <cb/operand/view.cuh>
#include <cb/operand/windows.cuh>
