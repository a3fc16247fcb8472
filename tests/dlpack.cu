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

namespace {

#ifdef DLPACK_MAJOR_VERSION
using versioned = DLManagedTensorVersioned;
#else
/// The fields that cb reads of `DLManagedTensorVersioned`, which this header is too old to have.
struct versioned {
  struct {
    std::uint32_t major, minor;
  } version;
  std::uint64_t flags;
  DLTensor dl_tensor;
};
#endif

template <class T>
concept viewable = requires(const DLTensor& tensor) { cb::from_dlpack<T, 1>(tensor); };

}  // namespace

static_assert(viewable<const double> && !viewable<long double> && !viewable<const long double>);

TEST_CASE("a versioned tensor may be read-only, and one with no axes is one element") {
  const mirrored<float> x{5};
  versioned managed{};  // NOLINT(bugprone-invalid-enum-default-initialization): it is set below
  managed.version.major = 1;
  managed.dl_tensor = {x.device.data(),
                       {cb::on_gpu ? kDLCUDA : kDLCPU, 0},
                       0,
                       {kDLFloat, 32, 1},
                       nullptr,
                       nullptr,
                       0};
  CHECK(cb::from_dlpack<float, 1>(managed).size() == 1);
  CHECK_THROWS_AS((cb::from_dlpack<float, 2>(managed)), cb::argument_error);

  managed.flags = 1;
  CHECK(cb::sum(cb::from_dlpack<const float, 1>(managed)) == 5);
  CHECK_THROWS_WITH_AS((cb::from_dlpack<float, 1>(managed)), doctest::Contains("read-only"),
                       cb::argument_error);
  managed.version.major = 2;
  CHECK_THROWS_WITH_AS((cb::from_dlpack<const float, 1>(managed)), doctest::Contains("DLPack 2"),
                       cb::argument_error);
}
