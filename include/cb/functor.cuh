// Functors say what is computed: arithmetic, combinators, reducers and semirings.
#pragma once

#include <cb/runtime/hide_macros.cuh>

#include <cb/functor/combinators.cuh>
#include <cb/functor/elementwise.cuh>
#include <cb/functor/indexed.cuh>
#include <cb/functor/reducer.cuh>
#include <cb/functor/semiring.cuh>

#include <cb/runtime/restore_macros.cuh>
