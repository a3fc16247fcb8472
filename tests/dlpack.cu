#include <cb/dlpack.cuh>
#include <cb/reduce.cuh>

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("dlpack");

TEST_CASE("a DLPack tensor keeps its strides and its offset, and a misfit is refused") {
  const mirrored<float> x{0, 1, 2, 3, 4, 5, 6};
  std::int64_t shape[] = {2, 3}, strides[] = {1, 2};
  const DLTensor dense_tensor{
      x.device.data(), {cb::on_gpu ? kDLCUDA : kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, nullptr,
      sizeof(float)};
  const auto changed = [&](const auto& change) {
    DLTensor tensor = dense_tensor;
    change(tensor);
    return cb::from_dlpack<float, 2>(tensor);
  };
  CHECK(cb::sum(cb::select(cb::from_dlpack<const float, 2>(dense_tensor), 0, 1)) == 4 + 5 + 6);
  CHECK(cb::sum(cb::select(changed([&](DLTensor& t) { t.strides = strides; }), 0, 1)) == 2 + 4 + 6);

  const auto refuses = [&](const char* words, const auto& change) {
    CHECK_THROWS_WITH_AS(changed(change), doctest::Contains(words), cb::argument_error);
  };
  refuses("holds int32, but the view is of float32", [](DLTensor& t) { t.dtype.code = kDLInt; });
  refuses("holds float64", [](DLTensor& t) { t.dtype.bits = 64; });
  refuses("holds float32x4", [](DLTensor& t) { t.dtype.lanes = 4; });
  refuses("holds type 99", [](DLTensor& t) { t.dtype.code = 99; });
  refuses("has rank 1", [](DLTensor& t) { t.ndim = 1; });
  refuses("is on", [](DLTensor& t) { t.device.device_type = cb::on_gpu ? kDLCPU : kDLCUDA; });
  refuses("is on GPU 99", [](DLTensor& t) { t.device = {kDLCUDA, 99}; });
  refuses("aligned", [](DLTensor& t) { t.byte_offset = 1; });
  refuses("null", [](DLTensor& t) { t.data = nullptr; });
  refuses("null", [](DLTensor& t) { t.shape = nullptr; });
  refuses("negative", [](DLTensor& t) { t.shape[0] = -1; });
}
