// Functors say what is computed: arithmetic, combinators, reducers and semirings.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/core/functor/combinators.cuh>
#include <cb/core/functor/elementwise.cuh>
#include <cb/core/functor/indexed.cuh>
#include <cb/core/functor/reducer.cuh>
#include <cb/core/functor/semiring.cuh>

#include <cb/core/runtime/restore_macros.cuh>
