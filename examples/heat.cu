// The heat equation on a plate whose opposite edges are joined. A step moves each temperature
// towards its neighbours', and adds what a heater gives.
#include <cb/reduce.cuh>
#include <cb/stencil.cuh>
#include <cb/tensor.cuh>
#include <cb/transform.cuh>

#include <numbers>

#include "example.cuh"

constexpr int side = 48, steps = 100;
constexpr double rate = 0.2;  // over a quarter, ripples would grow
constexpr double angle = 2 * std::numbers::pi / side;

struct diffuse {
  __device__ double operator()(auto at, double heater) const {
    const double laplacian = at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1) - 4 * at(0, 0);
    return at(0, 0) + rate * laplacian + heater;
  }
};

/// A stencil can't work in place, so two plates take turns.
void advance(cb::tensor<double, 2>& plate, const auto& heater) {
  cb::tensor<double, 2> next(side, side);
  for (int step = 0; step < steps; ++step) {
    cb::stencil(plate, cb::radius<1, 1>, cb::border::wrap, heater, next, diffuse{});
    std::swap(plate, next);
  }
}

bool heat() {
  // With no heater, a wave keeps its shape, and fades by the same factor in each step.
  const auto wave = cb::map(cb::cos{}, cb::iota(side) * angle);
  const double fading = std::pow(1 - 2 * rate * (1 - std::cos(angle)), steps);
  cb::tensor<double, 2> plate(side, side);
  cb::copy(wave, plate);
  advance(plate, 0.0);
  const double error = cb::max(cb::map(cb::absolute{}, plate - fading * wave));

  // No heat leaves the plate, so it gains all that a heater gives.
  const auto along_one_column = cb::where(cb::iota(side) == side / 2, 1.0, 0.0);
  advance(plate, along_one_column);
  return error < 1e-12 && std::abs(cb::sum(plate) - side * steps) < 1e-8;
}

int main() { return run(heat); }
