// The survey's products of a sparse matrix, in CSR form, with a vector and with a dense matrix.
#include <cb/segments.cuh>
#include <cb/transform.cuh>

#include <cusparse.h>

#include "segment_lengths.cuh"

namespace bench {
namespace {

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
}

template <class Pointer, auto Destroy>
using owned = std::unique_ptr<std::remove_pointer_t<Pointer>,
                              std::integral_constant<decltype(Destroy), Destroy>>;

/// What `create(&pointer, arguments...)` makes.
template <class Owned>
Owned created(auto create, auto... arguments) {
  typename Owned::pointer made = nullptr;
  check(create(&made, arguments...));
  return Owned(made);
}

/// A matrix in CSR form, with what cuSPARSE needs to multiply by it.
struct cusparse_matrix {
  cusparse_matrix(const array<int>& offsets, const array<int>& columns, float* values,
                  index_t depth)
      : a(created<decltype(a)>(cusparseCreateCsr, offsets.all.size() - 1, depth, columns.all.size(),
                               offsets.all.data(), columns.all.data(), values, CUSPARSE_INDEX_32I,
                               CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F)) {}

  /// A program that multiplies by one matrix many times does this once, so it isn't timed.
  void prepare(auto with_operands, auto find_buffer_size, auto preprocess) {
    std::size_t bytes = 0;
    check(with_operands(find_buffer_size, &bytes));
    buffer.resize(bytes);
    check(with_operands(preprocess, buffer.data().get()));
  }

  static constexpr float one = 1, zero = 0;
  owned<cusparseHandle_t, cusparseDestroy> handle = created<decltype(handle)>(cusparseCreate);
  owned<cusparseSpMatDescr_t, cusparseDestroySpMat> a;
  cb::uninitialized_vector<char> buffer;
};

/// `y = a x`, for a square matrix.
class cusparse_product : cusparse_matrix {
  using vector = owned<cusparseDnVecDescr_t, cusparseDestroyDnVec>;

  auto with_operands() const {
    return [this](auto call, auto last) {
      return call(handle.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a.get(), x_.get(), &zero,
                  y_.get(), CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, last);
    };
  }

 public:
  cusparse_product(const array<int>& offsets, const array<int>& columns, float* values,
                   const array<float>& x, const array<float>& y)
      : cusparse_matrix(offsets, columns, values, x.all.size()),
        x_(created<vector>(cusparseCreateDnVec, x.all.size(), x.all.data(), CUDA_R_32F)),
        y_(created<vector>(cusparseCreateDnVec, y.all.size(), y.all.data(), CUDA_R_32F)) {
    prepare(with_operands(), cusparseSpMV_bufferSize, cusparseSpMV_preprocess);
  }

  void operator()(cb::stream_view stream) {
    check(cusparseSetStream(handle.get(), stream));
    check(with_operands()(cusparseSpMV, buffer.data().get()));
  }

 private:
  vector x_, y_;
};

void race_sparse_products(family_races& races) {
  constexpr index_t words = 2 * survey_size<float>;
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

    cusparse_product vendor(offsets, columns, values.all.data(), x, y);
    heat race = races.start(lengths.name, 8.0 * double(n) + 12.0 * double(rows));
    race.expect(y.all, expected.all, 1e-3);
    race.add("cusparse", std::ref(vendor));
    race.add("best", [&](cb::stream_view stream) {
      cb::reduce_segments(cb::on(stream), terms, offsets.all, y.all, cb::sum);
    });
    race.finish({"cusparse"});
  }
}

/// `c = a b`, where b and c are row-major.
class cusparse_matrix_product : cusparse_matrix {
  using matrix = owned<cusparseDnMatDescr_t, cusparseDestroyDnMat>;

  static matrix described(cb::tensor_view<float, 2> x) {
    return created<matrix>(cusparseCreateDnMat, x.extent(0), x.extent(1), x.stride(0), x.data(),
                           CUDA_R_32F, CUSPARSE_ORDER_ROW);
  }

  auto with_operands() const {
    return [this](auto call, auto last) {
      return call(handle.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE,
                  &one, a.get(), b_.get(), &zero, c_.get(), CUDA_R_32F, algorithm_, last);
    };
  }

 public:
  cusparse_matrix_product(const array<int>& offsets, const array<int>& columns, float* values,
                          cb::tensor_view<float, 2> b, cb::tensor_view<float, 2> c,
                          cusparseSpMMAlg_t algorithm)
      : cusparse_matrix(offsets, columns, values, b.extent(0)),
        algorithm_(algorithm),
        b_(described(b)),
        c_(described(c)) {
    prepare(with_operands(), cusparseSpMM_bufferSize, cusparseSpMM_preprocess);
  }

  void operator()(cb::stream_view stream) {
    check(cusparseSetStream(handle.get(), stream));
    check(with_operands()(cusparseSpMM, buffer.data().get()));
  }

  /// Roughly, for three calls after a first.
  std::chrono::steady_clock::duration time() {
    const auto after = [&](int calls) {
      for (int call = 0; call < calls; ++call) (*this)({});
      if (cudaDeviceSynchronize() != cudaSuccess)
        throw std::runtime_error("cuSPARSE failed with its algorithm " +
                                 std::to_string(algorithm_));
      return std::chrono::steady_clock::now();
    };
    const auto start = after(1);
    return after(3) - start;
  }

 private:
  cusparseSpMMAlg_t algorithm_;
  matrix b_, c_;
};

/// Offsets and columns for rows of those lengths, or as many as there are columns. A row's are
/// random, but distinct and in order, as cuSPARSE needs.
std::pair<std::vector<int>, std::vector<int>> sparse_pattern(const std::vector<int>& wanted,
                                                             index_t depth) {
  constexpr index_t longest = 100000;  // or cuSPARSE's sums would drift too far to be checked
  const random_values<double> uniform{8, 0};
  std::vector<int> offsets{0}, columns;
  for (std::size_t row = 1; row < wanted.size(); ++row) {
    const index_t length = std::min({index_t{wanted[row] - wanted[row - 1]}, depth, longest});
    for (index_t i = 0; i < length; ++i) {
      const index_t first = i * depth / length, choices = (i + 1) * depth / length - first;
      columns.push_back(static_cast<int>(
          first + static_cast<index_t>(uniform(std::ssize(columns)) * double(choices))));
    }
    offsets.push_back(static_cast<int>(columns.size()));
  }
  return {offsets, columns};
}

/// The peer is the quicker of cuSPARSE's two algorithms for row-major matrices. A quarter of the
/// widths needn't be multiples of 8.
void race_sparse_times_dense(family_races& races) {
  constexpr index_t terms = index_t{1} << 29;
  for (int i = 0; i < 30; ++i) {
    const index_t width = races.draw.between(8, 512, races.draw.one_of(4) == 0 ? 1 : 8),
                  depth = races.draw.between(1e4, double(survey_size<float>) * 2 / double(width));
    const auto lengths = i % 2 == 0
                             ? lengths_of_segments::around(races.draw.between(4, 500))
                             : lengths_of_segments::power_law(1 + 0.01 * races.draw.one_of(50));
    const auto [cuts, places] =
        sparse_pattern(lengths.offsets(terms / std::max<index_t>(width, 32)), depth);
    const index_t n = std::ssize(places), rows = std::ssize(cuts) - 1;
    const array<int> offsets(cuts), columns(places);
    const array<float> values(n, random_values<float>{1, 0}),
        b(depth * width, random_values<float>{2, 0}), c(rows * width), expected(rows * width);
    const auto products = cb::take(b.as(depth, width), 0, columns.all) * values.as(n, 1);

    const auto vendor = [&](cusparseSpMMAlg_t algorithm) {
      return cusparse_matrix_product(offsets, columns, values.all.data(), b.as(depth, width),
                                     c.as(rows, width), algorithm);
    };
    cusparse_matrix_product second = vendor(CUSPARSE_SPMM_CSR_ALG2),
                            third = vendor(CUSPARSE_SPMM_CSR_ALG3);
    cusparse_matrix_product& quicker = second.time() < third.time() ? second : third;
    cb::reduce_segments(cb::via::naive, products, offsets.all, expected.as(rows, width), cb::sum);

    heat race = races.start(cb::detail::concatenate(lengths.name, " by ", depth, "x", width),
                            8.0 * double(n) + double(b.bytes() + c.bytes()));
    race.expect(c.all, expected.all, 1e-3);
    race.add("cusparse", std::ref(quicker));
    race.add("best", [&](cb::stream_view stream) {
      cb::reduce_segments(cb::on(stream), products, offsets.all, c.as(rows, width), cb::sum);
    });
    race.finish({"cusparse"});
  }
}

}  // namespace

void survey_sparse(const request& s) {
  run_family(s, "f32-csr", race_sparse_products);
  run_family(s, "f32-csr-times-dense", race_sparse_times_dense);
}

}  // namespace bench
