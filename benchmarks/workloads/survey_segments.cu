// The survey's segments, runs of keys and sparse products.
#include <cb/segments.cuh>
#include <cb/transform.cuh>

#include <cusparse.h>

#include "survey.cuh"

namespace bench {
namespace {

constexpr index_t gibibyte_of_floats = 4 * survey_size<float>;

struct lengths_of_segments {
  std::string name;
  std::function<index_t(double)> from_uniform;  // on (0, 1]

  static lengths_of_segments around(index_t mean) {
    return {"mean " + std::to_string(mean),
            [=](double u) { return std::llround(2 * u * double(mean)); }};
  }
  static lengths_of_segments all(index_t length) {
    return {"all " + std::to_string(length), [=](double /*u*/) { return length; }};
  }
  static lengths_of_segments power_law(double exponent) {
    return {"power law " + cb::detail::fixed(exponent, 2),
            [=](double u) { return std::llround(std::min(std::pow(u, -1 / exponent), 1e7)); }};
  }
  static lengths_of_segments one_in(index_t rarity) {
    return {"1 in " + std::to_string(rarity) + " not empty", [=](double u) {
              return u * double(rarity) < 1 ? std::llround(40 * u * double(rarity)) : 0;
            }};
  }

  /// The elements and twice the segments come to about `words`.
  std::vector<int> offsets(index_t words) const {
    const random_values<double> uniform{7, 0};
    std::vector<int> all{0};
    while (all.back() + 2 * std::ssize(all) < words)
      all.push_back(static_cast<int>(
          std::min(all.back() + from_uniform(1 - uniform(std::ssize(all))), words)));
    return all;
  }
};

void race_segments(family_races& races) {
  const array<float> x(gibibyte_of_floats, random_values<float>{1, 0});
  races.tolerance = 1e-4;
  std::vector<lengths_of_segments> all{
      lengths_of_segments::around(4),
      lengths_of_segments::power_law(1 + 0.01 * races.draw.one_of(50)),
      lengths_of_segments::one_in(races.draw.between(10, 100))};
  while (all.size() < 9) all.push_back(lengths_of_segments::around(races.draw.between(4, 1e6)));
  for (const lengths_of_segments& lengths : all) {
    const std::vector<int> on_host = lengths.offsets(gibibyte_of_floats);
    const array<int> offsets(on_host);
    const index_t n = on_host.back(), count = std::ssize(on_host) - 1;
    races.beside_copy<float>(lengths.name, 4.0 * double(n + 2 * count), count, cb::via::cub,
                             [&](auto via, const auto& out) {
                               cb::reduce_segments(via, x.as(n), offsets.all, out, cb::sum);
                             });
  }
}

/// Each stretch of `mean` elements has one change of key, at a random place.
struct run_number {
  index_t mean;
  __device__ index_t operator()(index_t i) const {
    return (i + random_index{mean}(i / mean)) / mean;
  }
};

/// cb's call returns the count, so CUB's is made to as well.
void race_runs(family_races& races) {
  constexpr index_t n = gibibyte_of_floats / 2;
  const array<float> x(n, random_values<float>{1, 0}), out(n + 1), expected(n + 1);
  const array<int> keys(n), keys_out(n + 1), count(1, memory::pinned);
  const array<char> storage(index_t{8} << 20);
  for (int i = 0; i < 8; ++i) {
    const index_t mean = races.draw.between(1, i < 4 ? 100 : 1e6);
    cb::copy(cb::via::naive, cb::generate(run_number{mean}, n), keys.all);
    const index_t runs =
        cb::reduce_by_key(cb::via::cub, keys.all, x.all, keys_out.all, expected.all, cb::sum);
    heat race = races.start("mean " + std::to_string(mean), 8.0 * double(n + runs));
    race.expect(out.as(runs), expected.as(runs), 1e-4);
    race.add("cub", [&](cb::stream_view stream) {
      std::size_t bytes = storage.bytes();
      cub::DeviceReduce::ReduceByKey(
          storage.all.data(), bytes, keys.all.data(), keys_out.all.data(), x.all.data(),
          out.all.data(), count.all.data(), cuda::std::plus<>{}, static_cast<int>(n), stream);
      cudaStreamSynchronize(stream);
    });
    race.add("best", [&](cb::stream_view stream) {
      cb::reduce_by_key(cb::on(stream), keys.all, x.all, keys_out.all, out.all, cb::sum);
    });
    race.finish({"cub"});
  }
}

/// `y = a x`, for a square matrix in CSR form.
class cusparse_product {
 public:
  cusparse_product(const array<int>& offsets, const array<int>& columns, float* values, float* x,
                   float* y) {
    const index_t rows = offsets.all.size() - 1;
    check(cusparseCreate(&handle_));
    check(cusparseCreateCsr(&a_, rows, rows, columns.all.size(), offsets.all.data(),
                            columns.all.data(), values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    check(cusparseCreateDnVec(&x_, rows, x, CUDA_R_32F));
    check(cusparseCreateDnVec(&y_, rows, y, CUDA_R_32F));
    std::size_t bytes = 0;
    check(with_operands(cusparseSpMV_bufferSize, &bytes));
    buffer_.resize(bytes);
    // A program that multiplies by one matrix many times does this once, so it isn't timed.
    check(with_operands(cusparseSpMV_preprocess, buffer_.data().get()));
  }
  cusparse_product(const cusparse_product&) = delete;
  cusparse_product& operator=(const cusparse_product&) = delete;
  ~cusparse_product() {
    cusparseDestroyDnVec(y_);
    cusparseDestroyDnVec(x_);
    cusparseDestroySpMat(a_);
    cusparseDestroy(handle_);
  }

  void operator()(cb::stream_view stream) {
    check(cusparseSetStream(handle_, stream));
    check(with_operands(cusparseSpMV, buffer_.data().get()));
  }

 private:
  static void check(cusparseStatus_t status) {
    if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
  }
  cusparseStatus_t with_operands(auto call, auto last) const {
    const float one = 1, zero = 0;
    return call(handle_, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a_, x_, &zero, y_, CUDA_R_32F,
                CUSPARSE_SPMV_ALG_DEFAULT, last);
  }

  cusparseHandle_t handle_ = nullptr;
  cusparseSpMatDescr_t a_ = nullptr;
  cusparseDnVecDescr_t x_ = nullptr, y_ = nullptr;
  cb::uninitialized_vector<char> buffer_;
};

void race_sparse_products(family_races& races) {
  constexpr index_t words = gibibyte_of_floats / 2;
  const array<float> values(words, random_values<float>{1, 0});
  for (int i = 0; i < 6; ++i) {
    const auto lengths = i < 4 ? lengths_of_segments::all(races.draw.between(4, 1000))
                               : lengths_of_segments::power_law(1 + 0.01 * races.draw.one_of(50));
    const std::vector<int> on_host = lengths.offsets(words);
    const index_t n = on_host.back(), rows = std::ssize(on_host) - 1;
    const array<int> offsets(on_host), columns(n);
    const array<float> x(rows, random_values<float>{2, 0}), y(rows), expected(rows);
    cb::copy(cb::via::naive, cb::generate(random_index{rows}, n), columns.all);
    const auto terms = values.as(n) * cb::take(x.all, 0, columns.all);
    cb::reduce_segments(cb::via::cub, terms, offsets.all, expected.all, cb::sum);

    cusparse_product vendor(offsets, columns, values.all.data(), x.all.data(), y.all.data());
    heat race = races.start(lengths.name, 8.0 * double(n) + 12.0 * double(rows));
    race.expect(y.all, expected.all, 1e-3);
    race.add("cusparse", std::ref(vendor));
    race.add("best", [&](cb::stream_view stream) {
      cb::reduce_segments(cb::on(stream), terms, offsets.all, y.all, cb::sum);
    });
    race.finish({"cusparse"});
  }
}

}  // namespace

void survey_segments(const request& s) {
  run_family(s, "f32-segments", race_segments);
  run_family(s, "f32-by-key", race_runs);
  run_family(s, "f32-csr", race_sparse_products);
}

}  // namespace bench
