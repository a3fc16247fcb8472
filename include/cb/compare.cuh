// Check and time any kernels side by side.
//
//   cb::race race({.name = "add", .bytes = 3.0 * n * sizeof(float)});
//   race.expect(z, cb::view(x) + cb::view(y));
//   race.add("mine", cb::config{blocks, 256}, my_add, cb::view(x), cb::view(y), cb::view(z));
//   race.add(cb::transform_strategies, [&](auto via) { cb::add(via, x, y, z); });
//   std::cout << race.run();
#pragma once

#include <cb/runtime/hide_macros.cuh>

#include <cb/compare/csv.cuh>
#include <cb/compare/html.cuh>
#include <cb/compare/json.cuh>
#include <cb/compare/race.cuh>
#include <cb/compare/regression.cuh>
#include <cb/compare/table.cuh>
#include <cb/kernel.cuh>

#include <cb/runtime/restore_macros.cuh>
