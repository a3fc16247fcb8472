// The steps of docs/tensor_cores.md, in order.
#pragma once

#include <array>

#include "1_one_warp.cuh"
#include "2_warpgroup.cuh"
#include "3_pipelined.cuh"
#include "4_specialised.cuh"
#include "5_persistent.cuh"

namespace steps {

template <class T>
struct step {
  const char* name;
  void (*multiply)(strategy via, matrix<T> a, matrix<T> b, matrix<T> c);
};

template <class T>
std::array<step<T>, 5> all() {
  return {{{"one_warp", one_warp::multiply<T>},
           {"warpgroup", warpgroup::multiply<T>},
           {"pipelined", pipelined::multiply<T>},
           {"specialised", specialised::multiply<T>},
           {"persistent", persistent::multiply<T>}}};
}

}  // namespace steps
