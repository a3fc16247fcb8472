// A beginner's mistakes. Usage: mistakes NAME. It ends by printing the error that it is given,
// unless the name is followed by `unchecked`. `test_mistakes.py` finds each one's line by the
// comment there.
#include <cooperative_groups.h>

#include <map>
#include <string>

constexpr int count = 100;

namespace host {
int values[count];
}

namespace {

__constant__ int weights[4];
__device__ int total;
int on_host[count];

struct list {
  int* values;
};

__global__ void fill(int* x, int last) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i <= last) x[i] = 1;  // fill
}

__global__ void fill_list(const list* x) { x->values[0] = 1; }  // fill_list

__global__ void peek(const int* x, int* out, int at) { *out = x[at]; }  // peek

__global__ void fill_shared(int last) {
  __shared__ int tile[1024];
  tile[last] = 1;  // fill_shared
  total = tile[0];
}

__global__ void fill_dynamic(int last) {
  extern __shared__ int staged[];
  staged[last] = 1;  // fill_dynamic
}

__global__ void load_vector(const int* x, int4* out) {
  *out = *reinterpret_cast<const int4*>(x + 1);  // load_vector
}

__global__ void insist(int value) { assert(value == 0); }  // insist

__global__ void __launch_bounds__(1 << 6, 2) bounded() {}

__global__ void meet_grid() { cooperative_groups::this_grid().sync(); }  // meet_grid

__global__ void wait_apart(int* x) {
  if (threadIdx.x == 0) {
    __syncthreads();  // wait_apart
  } else {
    *x = 1;
    __syncthreads();
  }
}

int* allocated() {
  int* x = nullptr;
  cudaMalloc(&x, count * sizeof(int));
  return x;
}

template <class T>
int* address_of(const T& variable) {
  void* address = nullptr;
  cudaGetSymbolAddress(&address, variable);
  return static_cast<int*>(address);
}

int* managed() {
  int* x = nullptr;
  cudaMallocManaged(&x, count * sizeof(int));
  return x;
}

// NOLINTBEGIN(bugprone-unused-return-value): as beginners do
const std::map<std::string, void (*)()> mistakes = {
    {"none", [] { fill<<<2, 64>>>(allocated(), count - 1); }},
    {"heap_pointer", [] { fill<<<1, 1>>>(new int[count], 0); }},
    {"global_pointer", [] { fill<<<1, 1>>>(on_host, 0); }},
    {"namespace_pointer", [] { fill<<<1, 1>>>(host::values, 0); }},
    {"stack_pointer",
     [] {
       int local[count];
       fill<<<1, 1>>>(local, 0);
     }},
    {"pointer_in_struct",
     [] {
       const list x{new int[count]};
       int* const copy = allocated();
       cudaMemcpy(copy, &x, sizeof(x), cudaMemcpyHostToDevice);
       fill_list<<<1, 1>>>(reinterpret_cast<list*>(copy));
     }},
    {"null_pointer", [] { fill<<<1, 1>>>(nullptr, 0); }},
    {"host_reads", [] { printf("%d\n", allocated()[3]); }},                  // host_reads
    {"host_copies", [] { memcpy(on_host, allocated(), sizeof(on_host)); }},  // host_copies
    {"host_writes_variable", [] { *address_of(total) = 1; }},                // host_writes_variable
    {"host_overruns", [] { managed()[count] = 1; }},                         // host_overruns
    {"host_frees", [] { free(allocated()); }},                               // host_frees
    {"wrong_direction",
     [] { cudaMemcpy(on_host, allocated(), 4, cudaMemcpyHostToDevice); }},  // wrong_direction
    {"forgiven_direction",
     [] { cudaMemcpy(allocated(), managed(), 4, cudaMemcpyDeviceToHost); }},  // forgiven_direction
    {"copy_too_long",
     [] { cudaMemcpy(allocated() + 1, on_host, 400, cudaMemcpyDefault); }},      // copy_too_long
    {"empty_grid", [] { fill<<<count / 256, 256>>>(allocated(), count - 1); }},  // empty_grid
    {"huge_block", [] { fill<<<1, 2048>>>(allocated(), count - 1); }},           // huge_block
    {"over_bound", [] { bounded<<<1, 65>>>(); }},                                // over_bound
    {"no_shared_bytes", [] { fill_dynamic<<<1, 1>>>(0); }},
    {"one_too_far", [] { fill<<<2, 64>>>(allocated(), count); }},
    {"one_too_early", [] { fill<<<1, 1>>>(allocated() - 1, 0); }},
    {"read_too_far", [] { peek<<<1, 1>>>(allocated(), allocated(), count); }},
    {"pointer_after_warning",
     [] {
       peek<<<1, 1>>>(allocated(), allocated(), count);
       peek<<<1, 1>>>(on_host, allocated(), 0);
     }},
    {"after_free",
     [] {
       int* const x = allocated();
       cudaFree(x);
       fill<<<1, 1>>>(x, 0);
     }},
    {"second_free",
     [] {
       int* const x = allocated();
       cudaFree(x);
       cudaFree(x);  // second_free
     }},
    {"shared_too_far", [] { fill_shared<<<1, 1>>>(1024); }},
    {"dynamic_too_far", [] { fill_dynamic<<<1, 1, 40>>>(10); }},
    {"constant_written", [] { fill<<<1, 1>>>(address_of(weights), 0); }},
    {"misaligned",
     [] { load_vector<<<1, 1>>>(allocated(), reinterpret_cast<int4*>(allocated())); }},
    {"assertion", [] { insist<<<1, 1>>>(1); }},
    {"plain_grid_sync", [] { meet_grid<<<2, 1>>>(); }},
    {"barriers_apart", [] { wait_apart<<<1, 2>>>(allocated()); }},
};
// NOLINTEND(bugprone-unused-return-value)

}  // namespace

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || argc < 2) return skipped;
  mistakes.at(argv[1])();
  cudaDeviceSynchronize();
  if (argc == 2) puts(cudaGetErrorName(cudaGetLastError()));
}
