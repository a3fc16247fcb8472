// Three kernels on `cb::tile`, each checked against cb's own calls on an awkward layout.
#include <cb/cb.cuh>

#include "../example.cuh"
#include "quantize.cuh"
#include "segmented_scan.cuh"
#include "transposing_cast.cuh"

constexpr cb::index_t rows = 70, columns = 601;

bool quantizes() {
  cb::tensor wide = cb::evaluate(cb::random_normal<float>(1, rows, columns + 2));
  cb::tensor turned = cb::evaluate(cb::random_normal<float>(2, columns, rows));
  cb::tensor weights = cb::evaluate(cb::random_normal<float>(3, columns));
  const auto x = cb::slice(wide, 1, 1, -1), residual = cb::transposed(turned);
  cb::tensor<std::int8_t, 2> bytes(rows, columns);
  cb::tensor<float, 1> scales(rows);
  quantize({}, x, residual, cb::view(weights), 1e-5F, cb::view(bytes), scales);

  cb::tensor<float, 2> exact(rows, columns);
  cb::rms_norm(x + residual, weights, exact, 1e-5F);
  const auto steps_off = cb::map(cb::absolute{}, exact / cb::view(scales, rows, 1) - bytes);
  return cb::max(steps_off) < 0.501F && cb::max(cb::map(cb::absolute{}, bytes)) == 127;
}

bool transposes() {
  cb::tensor in = cb::evaluate(cb::random_normal<float>(4, rows, columns) * 1000.0F);
  cb::tensor<std::int16_t, 2> out(columns, rows);
  transposing_cast({}, cb::reversed(in, 1), cb::view(out));
  return cb::all(out == cb::map(cb::cast<std::int16_t>{}, cb::transposed(cb::reversed(in, 1))));
}

bool scans() {
  constexpr cb::index_t n = 30000, length = 9001;
  cb::tensor<float, 1> ones(n + 1), out(n);
  cb::fill(ones, 1);
  cb::tensor starts = cb::evaluate(cb::iota(n) % length == 0);
  segmented_scan({}, cb::slice(ones, 0, 1, n + 1), cb::view(starts), cb::view(out));
  return cb::all(out == cb::iota(n) % length + 1);
}

int main() {
  return run([] { return quantizes() && transposes() && scans(); });
}
