// Matrix products, over any semiring and with any epilogue. Each call takes an optional strategy
// first.
//
//   cb::matmul(cb::view(a, m, k), cb::view(b, k, n), cb::view(c, m, n));
//   cb::matmul(cb::on(stream), edges, edges, paths, cb::min_plus{});
//   cb::matmul(x, w, y, cb::epilogue([=] __device__(float sum, auto, auto j) { return sum +
//   bias(j); }));
#pragma once

#include <cb/runtime/hide_macros.cuh>

#include <cb/functor.cuh>
#include <cb/matmul/best.cuh>
#include <cb/matmul/host.cuh>
#include <cb/matmul/matrix_vector.cuh>
#include <cb/matmul/mma.cuh>
#include <cb/matmul/naive.cuh>
#include <cb/matmul/register_tiled.cuh>
#include <cb/matmul/single_thread.cuh>
#include <cb/matmul/split_precision.cuh>
#include <cb/matmul/tensor_core.cuh>
#include <cb/matmul/thread_tiled.cuh>
#include <cb/matmul/tiled.cuh>
#include <cb/operand.cuh>
#include <cb/operand/overlap.cuh>

namespace CB_LOCAL cb {

inline constexpr std::tuple matmul_strategies{
    via::single_thread,  via::naive,  via::tiled,       via::thread_tiled,
    via::register_tiled, via::mma,    via::tensor_core, via::split_precision,
    via::tf32,           via::cublas, via::best};

namespace detail {

/// The three operands, checked, and all of rank 3.
template <class A, class B, class C>
auto checked_operands(const char* call, const A& a, const B& b, const C& c) {
  static_assert(
      (A::rank == 2 && B::rank == 1 && C::rank == 1) ||
          (lesser(A::rank, B::rank) >= 2 && greater(A::rank, B::rank) <= C::rank && C::rank <= 3),
      "cb: a product takes matrices, batches of them (rank 3), or a matrix and two vectors: try "
      "cb::view(storage, rows, cols)");
  const auto as_matrices = []<class X>(const X& x) {
    return detail::as_batch(detail::with_rank<greater(X::rank, 2)>(x, 1));
  };
  const auto left = as_matrices(a);
  const auto right = as_matrices(b);
  const auto out = as_matrices(c);
  const index_t batches = out.extent(0), m = left.extent(1), k = left.extent(2),
                n = right.extent(2);
  const auto serves_batch = [&](const auto& x) {
    return x.extent(0) == batches || x.extent(0) == 1;
  };
  require(right.extent(1) == k, call, "a is ", a.shape(), " but b is ", b.shape());
  require(out.extent(1) == m && out.extent(2) == n && serves_batch(left) && serves_batch(right),
          call, "a is ", a.shape(), " and b is ", b.shape(), " but c is ", c.shape());
  detail::check_overlap(call, in_place::forbidden, c, a, b);
  return std::tuple(detail::broadcast(call, left, coords<3>{batches, m, k}),
                    detail::broadcast(call, right, coords<3>{batches, k, n}), out);
}

/// `make_epilogue(c)` is given the output as it is after `checked_operands`.
template <strategy_like S, class Semiring, class MakeEpilogue>
void multiply(const S& via, const char* call, operand_like auto& left, operand_like auto& right,
              writable_operand auto& output, const Semiring& semiring, MakeEpilogue make_epilogue) {
  const auto operands = detail::checked_operands(call, detail::as_input(left),
                                                 detail::as_input(right), detail::as_node(output));
  const auto& [a, b, c] = operands;
  using math = arithmetic_for<Semiring, element_t<decltype(a)>, element_t<decltype(b)>,
                              element_t<decltype(c)>>;
  const product_output<typename math::accumulator, std::decay_t<decltype(c)>,
                       decltype(make_epilogue(c))>
      out{c, make_epilogue(c)};
  using product_type = product<std::decay_t<decltype(a)>, std::decay_t<decltype(b)>, Semiring,
                               std::decay_t<decltype(out)>>;
  const product_type p{a, b, {semiring}, out};

  detail::perform(via, call, [&](const context& ctx) {
    if (out.c.size() == 0) return;
    if (p.k() == 0)
      return detail::reduce_split_k_slices(
          ctx, semiring, static_cast<const typename product_type::accumulator*>(nullptr), 0, out);
    if constexpr (node_t<decltype(right)>::rank == 1 && std::same_as<typename S::tag, tag::best>) {
      detail::multiply_by_vector(ctx, p);
    } else {
      detail::run_rung<algorithm::matmul>(via, ctx, p);
    }
  });
}

template <class S, class A, class B>
concept semiring_of = semiring_like<S, compute_t<S, element_t<A>>, compute_t<S, element_t<B>>>;

struct matmul_call {
  template <operand_like A, operand_like B, writable_operand C,
            semiring_of<A, B> Semiring = plus_times>
  static void run(const strategy_like auto& via, A& a, B& b, C& c, const Semiring& semiring = {}) {
    detail::multiply(via, "matmul", a, b, c, semiring,
                     [](const auto& /*c*/) { return no_epilogue{}; });
  }

  template <operand_like A, operand_like B, writable_operand C, semiring_of<A, B> Semiring, class F>
  static void run(const strategy_like auto& via, A& a, B& b, C& c, const Semiring& semiring,
                  const user_epilogue<F>& epilogue) {
    detail::multiply(via, "matmul", a, b, c, semiring, [&](const auto& /*c*/) {
      return indexed_epilogue<element_t<C>, node_t<C>::rank == 3, F>{epilogue.f};
    });
  }

  template <class F>
  static void run(const strategy_like auto& via, operand_like auto& a, operand_like auto& b,
                  writable_operand auto& c, const user_epilogue<F>& epilogue) {
    run(via, a, b, c, plus_times{}, epilogue);
  }
};

struct gemm_call {
  template <scalar_like Alpha, scalar_like Beta>
  static void run(const strategy_like auto& via, const Alpha& alpha, operand_like auto& a,
                  operand_like auto& b, const Beta& beta, writable_operand auto& c) {
    detail::multiply(via, "gemm", a, b, c, plus_times{}, [&]<class C>(const C& old) {
      const auto weight = detail::convert<single_t<Beta>>(beta);
      return scaled_epilogue<Alpha, single_t<Beta>, C>{alpha, weight, !(weight == single_t<Beta>{}),
                                                       old};
    });
  }
};

}  // namespace detail

/// `matmul([via,] a, b, c [, semiring] [, cb::epilogue(f)])` stores the product of a and b in c.
/// Rank 3 is a batch, across which a matrix broadcasts. With vectors for b and c, it is a
/// matrix-vector product.
inline constexpr detail::front_door<detail::matmul_call> matmul;

/// `gemm([via,] alpha, a, b, beta, c)` stores `alpha * a * b + beta * c`. If beta is 0, c isn't
/// read.
inline constexpr detail::front_door<detail::gemm_call> gemm;

}  // namespace cb

#include <cb/runtime/restore_macros.cuh>
